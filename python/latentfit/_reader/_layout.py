"""Which lines of a file are its rows.

They run from the first line that looks like a row to the last. A doubtful line beside them
counts as a row, so that it is refused when they are parsed, and never dropped.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ._dialect import Dialect
from ._header import find_header, header_labels, judge_numbers, tidy_header
from ._rows import Line, RowPattern

_CLOSING = re.compile(
    r"(?:(?:grand )?totals?(?: \w+)?|sum|summe|mean|average|avg|median|mittelwert|moyenne|合计"
    r"|平均):?",
    re.I,
)
_END = re.compile(r"(?:end|eof):?", re.I)  # but with values, a sample: start, middle, end
# These may be the names of samples too, so one of them alone is not left out.
_STATISTIC = re.compile(r"(?:min|max|m..imum|sd|std\.? ?(?:dev\.?)?|stdev|count):?", re.I)


@dataclass(frozen=True)
class Layout:
    header: int | None  # the index of the header's line,
    rows: list[int]  # and of each row's
    labels: list[str] | None
    width: int
    irregular: list[int]  # the columns that are known to hold more than numbers


class LayoutFinder:
    """Finds the table among the lines at the indices `filled`, given a `sample` of those."""

    def __init__(
        self, lines: Sequence[str], filled: list[int], sample: list[int], dialect: Dialect
    ) -> None:
        self.lines, self.filled, self.dialect = lines, filled, dialect
        self.sample = {i: Line(i, lines[i], dialect) for i in sample}
        self.pattern = RowPattern(list(self.sample.values()))

    def line(self, position: int) -> Line:
        i = self.filled[position]
        return self.sample.get(i) or Line(i, self.lines[i], self.dialect)

    def find(self, header: bool | int | None, *, skip: bool) -> Layout:
        """`header` is as in `read_csv`. Without `skip`, every other line is a row."""
        pattern, positions = self.pattern, range(len(self.filled))
        irregular = [int(j) for j in np.flatnonzero(~np.isfinite(pattern.values).all(0))]
        if not pattern.n_numbers:
            return Layout(None, [], None, 0, [])
        start = next((k for k in positions if pattern.is_row(self.line(k))), None)
        if start is None:
            start = bisect_left(self.filled, pattern.examples[0].index)
        if header is None or header is True:
            upwards = map(self.line, range(start, -1, -1))
            top = find_header(upwards, pattern, forced=bool(header))
            if top and top.index == self.filled[start] != self.filled[-1]:
                second = self.line(start + 1)  # channel numbers may stand over the wavelengths
                top = second if judge_numbers(second, pattern) == "wavelengths" else top
        elif header:
            top = tidy_header(self.line(bisect_left(self.filled, header - 1)), pattern)
        else:
            top = None

        if top is None:
            start = self._start_without_header(start)
            rows = self.filled[start : self._end(start)] if skip else self.filled
            return Layout(None, rows, None, pattern.length, irregular)
        at = bisect_left(self.filled, top.index)
        labels = header_labels(top, self.line(at - 1) if at else None, pattern)
        rows = self.filled[:at] + self.filled[at + 1 :]
        if skip:
            start = next((k for k in positions[at + 1 :] if not self._is_under_header(k)), at + 1)
            again = self.lines[top.index]  # where files were pasted together
            rows = self.filled[start : self._end(start)]
            rows = [i for i in rows if self.lines[i].lstrip("\ufeff") != again]
        return Layout(top.index, rows, labels, len(labels), irregular)

    def _is_under_header(self, position: int) -> bool:
        line = self.line(position)
        return self.pattern.is_unit_line(line) or (line.is_metadata and line.length == 1)

    def _start_without_header(self, start: int) -> int:
        while start and self.pattern.is_damaged_row(line := self.line(start - 1)):
            if self.filled[start] > line.index + 1 and self.pattern.n_words(line):
                break
            start -= 1
        return start

    def _end(self, start: int) -> int:
        """The position after the last row, whole or not."""
        pattern, end = self.pattern, len(self.filled)
        last, before = self.line(end - 1), self.line(max(0, end - 2))
        alone = _STATISTIC.fullmatch(last.first) and not _is_summary(before)
        while end > start and not alone and not self._is_surely_row(self.line(end - 1)):
            end -= 1
        last_id = self.line(end - 1).first if end > start else ""
        like_id = re.compile(re.escape(re.split(r"\d", last_id)[0]) + r"\d\S*")
        detached = False
        for k in range(end, len(self.filled)):
            line = self.line(k)
            detached |= k > 0 and line.index > self.filled[k - 1] + 1
            if pattern.is_note(line) or _is_summary(line):
                break
            fits = len(line.cells) >= pattern.width and not pattern.n_words(line)
            only_id = fits and line.first.count(" ") <= last_id.count(" ")
            whole = len(line.cells) >= pattern.width > 2 and pattern.n_words(line) == 1
            alike = like_id.fullmatch(line.first) or (fits and line.has_values)
            alike = alike or (whole and line.n_numbers > 1)
            if alike or (not detached and (line.has_values or only_id)):
                end = k + 1
            elif not fits:
                break
        return end

    def _is_surely_row(self, line: Line) -> bool:
        sound = self.pattern.is_row(line) or (self.pattern.is_rich(line) and line.n_numbers > 4)
        return sound and not _is_summary(line)


def _is_summary(line: Line) -> bool:
    ends = _END.fullmatch(line.first) and not line.has_values
    return bool(ends or _CLOSING.fullmatch(line.first) or _STATISTIC.fullmatch(line.first))
