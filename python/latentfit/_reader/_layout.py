"""Which lines of a file are its header and its rows, and which are neither.

A few lines from all over the file show what a row looks like. The rows run from the first such
line to the last. A doubtful line beside them counts as a row, so that it is refused when they
are parsed, and never dropped.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._result import Floats
from . import _labels
from ._dialect import Dialect

_COMMENT = re.compile(r"#|%|//|>>")
_SUMMARY = re.compile(
    r"(?:grand )?totals?|sum|summe|mean|average|avg|median|min|max|minimum|maximum|sd|std|stdev"
    r"|std\.? ?dev\.?|standard deviation|count|mittelwert|moyenne|合计|平均",
    re.I,
)


class Line:
    """One line, split into cells."""

    def __init__(self, index: int, text: str, dialect: Dialect) -> None:
        self.index = index
        self.cells = dialect.cells(text)
        self.values = np.array([dialect.number(cell) for cell in self.cells])
        self.numeric = np.isfinite(self.values)
        self.n_numbers = int(self.numeric.sum())
        self.filled = next((j for j in range(len(self.cells), 0, -1) if self.cells[j - 1]), 0)
        self.first = next((cell for cell in self.cells if cell), "")

    @cached_property
    def is_metadata(self) -> bool:
        keyed = any(cell.endswith((":", "=")) or ": " in cell for cell in self.cells[:6])
        return keyed or bool(_COMMENT.match(self.first))

    @cached_property
    def has_values(self) -> bool:
        """Whether it holds a number, or says in so many words that one is missing."""
        gaps = np.flatnonzero(np.isnan(self.values))
        return self.n_numbers > 0 or any(self.cells[j].strip("-.") for j in gaps)


@dataclass
class Layout:
    labels: list[str] | None
    header: int | None  # these three are indices of lines
    rows: list[int]
    skipped: list[int]
    width: int
    irregular: list[int]  # the columns that hold more than numbers


class Ambiguous(Exception):
    """The line at this index may be the header or a row."""


class LayoutFinder:
    """Finds the layout of the `candidates` among `lines`, given a `sample` of them."""

    def __init__(
        self, lines: Sequence[str], candidates: list[int], sample: list[int], dialect: Dialect
    ) -> None:
        self.lines, self.candidates, self.dialect = lines, candidates, dialect
        self._split = {i: Line(i, lines[i], dialect) for i in sample}
        seen = sorted(self._split.values(), key=lambda line: line.n_numbers)
        weight = np.cumsum([line.n_numbers for line in seen])
        # A median over the numbers, not the lines, so that a long preamble does not sway it.
        self.typical = seen[int(np.searchsorted(weight, weight[-1] / 2))].n_numbers
        rich = [line for line in self._split.values() if 2 * line.n_numbers > self.typical]
        rich = rich[1:] or rich or seen  # the first may be a header of wavelengths
        self.width = Counter(len(line.cells) for line in rich).most_common(1)[0][0]
        self.examples = [line for line in rich if len(line.cells) == self.width]
        self.values = np.array([line.values for line in self.examples])
        numbers, texts = np.isfinite(self.values).sum(0), np.isinf(self.values).sum(0)
        self.numeric = (numbers > 0) & (numbers >= texts)
        self.filled = max(line.filled for line in self.examples)

    def line(self, i: int) -> Line:
        return self._split.get(i) or Line(i, self.lines[i], self.dialect)

    def find(self, header: bool | int | None, skip: bool) -> Layout:
        """`header` is as in `read_csv`. Without `skip`, every other line is a row."""
        order = self.candidates
        if header is not None and not isinstance(header, bool):
            top, start = self.line(header - 1), int(np.searchsorted(order, header))
            found: Line | None = top
        else:
            first = next((k for k, i in enumerate(order) if self._is_row(self.line(i))), 0)
            above = self._lines_above(first)
            found = None if header is False else self._find_header(above, forced=bool(header))
            start = order.index(found.index) + 1 if found else first
            while not found and start and self._is_damaged_row(self.line(order[start - 1])):
                start -= 1
        end = len(order)
        if skip:
            while found and start < end and self._is_unit_line(self.line(order[start])):
                start += 1
            end = self._find_end(start)
            rows = order[start:end]
        else:
            rows = [i for i in order if not found or i != found.index]
        labels = None
        width = self.filled
        if found:
            repeat = self.lines[found.index].rstrip("\n")  # where files were pasted together
            rows = [i for i in rows if not skip or self.lines[i] not in (repeat, repeat + "\n")]
            labels = self._labels(found)
            width = len(labels)
        used = {*rows, found.index if found else -1}
        irregular = np.flatnonzero(~np.isfinite(self.values).all(0)).tolist()
        skipped = [i for i in order if i not in used]
        return Layout(labels, found.index if found else None, rows, skipped, width, irregular)

    def _n_words(self, line: Line, shift: int = 0) -> int:
        """How many cells hold text where the rows have numbers."""
        return sum(
            map(
                bool,
                np.isinf(line.values[: self.width - shift])
                & self.numeric[shift : shift + len(line.cells)],
            )
        )

    def _is_row(self, line: Line) -> bool:
        whole = line.filled == self.filled and all(row.is_metadata for row in self.examples[-2:])
        words = self._n_words(line) + np.isinf(line.values[self.width :]).sum()
        return 2 * line.n_numbers > self.typical and not words and (whole or not line.is_metadata)

    def _is_damaged_row(self, line: Line) -> bool:
        words = int(np.isinf(line.values).sum())
        if len(line.cells) >= self.width and 2 * line.n_numbers >= self.typical:
            words = 0
        return (
            line.has_values
            and line.n_numbers >= words + (words == 1)
            and not (line.is_metadata and self._n_words(line) + self.numeric[0] > 0)
        )

    def _is_unit_line(self, line: Line) -> bool:
        units = [cell for cell, numeric in zip(line.cells, self.numeric, strict=False) if numeric]
        if line.n_numbers or not all(map(_labels.is_unit, units)):
            return False
        return self._n_words(line) > 0 or all(map(_labels.is_unit, line.cells))

    def _lines_above(self, first: int) -> list[Line]:
        """The first sound row and, going up, the lines that may belong to the table."""
        above, strangers = [], 0
        for i in reversed(self.candidates[: first + 1]):
            above.append(line := self.line(i))
            strangers += not (line.has_values and not self._n_words(line) or line.filled == 1)
            if strangers > 3 or len(above) > 1000:
                break
        return above

    def _find_header(self, above: list[Line], forced: bool) -> Line | None:
        """The line with the most to say about the columns; of equals, the nearest to the rows."""
        scores = {line: self._score_names(self._uncommented(line)) for line in above[1:]}
        named = [line for line, score in scores.items() if score]
        if not any(line.cells[0] == "" or _labels.names_axis(line.first) for line in named):
            for line in above:
                if 2 * line.n_numbers > self.typical or line.first.startswith("#"):
                    verdict = self._is_axis(self._uncommented(line), under_names=bool(named))
                    if verdict is None and not forced:
                        raise Ambiguous(line.index)
                    if verdict:
                        scores[line] = self.width + 4
        best = max(above, key=lambda line: scores.get(line, 0))
        if scores.get(best):
            return best
        rich = [line for line in above if line.filled > self.filled / 2 and not line.is_metadata]
        return (rich or above)[-1] if forced else None

    def _uncommented(self, line: Line) -> Line:
        """The line without a leading `#`, as NumPy writes a header, and with units in place."""
        text = re.sub(r"^\s*[#%] *(?=[^\s,;])", "", self.lines[line.index])
        if self.dialect.delimiter == " " and len(text.split()) > self.width and '"' not in text:
            cells = re.split(r"\s{2,}|\t", text.strip())
            if len(cells) != self.width:
                cells = re.findall(r"\S+(?:\s+(?:[(\[].*?[)\]]|nm\b|cm-1))?", text)
            text = " ".join(f'"{cell}"' for cell in cells)
        return line if text == self.lines[line.index] else Line(line.index, text, self.dialect)

    def _has_row_names(self, line: Line) -> bool:
        """Whether the line is one cell short because, as in R, the row names have no label."""
        if len(line.cells) != self.width - 1 or _labels.id_rank(line.first):
            return False
        row = self.examples[-1]
        quoted = self.lines[row.index].startswith('"') and not self.lines[
            row.index
        ].rstrip().endswith('"')
        counted = all(
            0 <= row.values[0] <= row.index + 1 and row.cells[0].isdigit() for row in self.examples
        )
        return line.filled == self.filled - 1 and (quoted or counted or not self.numeric[0])

    def _score_names(self, line: Line) -> float:
        """How well a line of words would do as the header; 0 if it is none."""
        shift = self._has_row_names(line)
        words = self._n_words(line, shift)
        if line.is_metadata and (line.filled < 3 or line.first.endswith((":", "="))):
            return 0
        if not words or (2 * words < self.numeric.sum() and 2 * line.n_numbers > self.typical):
            return 0
        names = {cell for cell in line.cells if not _labels.is_unit(cell)}
        filled = sum(map(bool, line.cells))
        if not (line.filled + shift == self.filled or self.filled <= line.filled <= self.width):
            # A header of the wrong length is still one, to be refused, unless it may be a title.
            least = 8 if self.dialect.delimiter == " " else 3
            if not (
                min(filled, self.filled) >= least - 1
                and self.filled >= least
                and self.filled / 2 < filled < 2 * self.filled
            ):
                return 0
        elif 2 * (filled + shift + (line.cells[0] == "")) <= self.filled:
            return 0
        bonus = 3 * _labels.names_axis(line.first) + bool(_labels.id_rank(line.first))
        return (
            0.5 + len(names) - 0.6 * line.n_numbers * (2 * line.n_numbers >= self.typical) + bonus
        )

    def _is_axis(self, line: Line, under_names: bool) -> bool | None:
        """Whether a line of numbers is a header of wavelengths; None if nothing tells."""
        others = np.array([row.values for row in self.examples if row.index > line.index])
        if not others.size or line.n_numbers < 2 or line.first.endswith((":", "=")):
            return False
        shift = int(self._has_row_names(line))
        columns = np.flatnonzero(line.numeric[: self.width - shift])
        if (
            not (worded := self._n_words(line, shift) > 0)
            and not shift
            and line.cells[0]
            and len(columns) > 8
        ):
            columns = columns[1:]  # it may be the corner of the table
        numbers, below = line.values[columns], others[:, columns + shift]
        if len(numbers) < 2:
            return False
        named = bool(_labels.id_rank(line.first) == 2 or _labels.names_axis(line.first))
        cornered = bool(
            worded
            or shift
            or (line.cells[0] == "" and others[:, 0].size and not np.isnan(others[:, 0]).any())
        )
        ordered, regular = _labels.is_ordered(numbers), _labels.is_regular(numbers)
        unlike = not any(
            _labels.is_ordered(row) if ordered and not regular else _labels.is_regular(row)
            for row in below
        )
        apart = _stands_apart(numbers, below)
        long = len(numbers) >= 8
        if (ordered or regular) and ((long and unlike) or (apart and (long or cornered))):
            return True
        if under_names:
            return False
        if named or (
            cornered
            and (
                ordered
                or regular
                or apart
                or len(numbers) < line.filled - 1
                and self._n_words(line) > 1
            )
        ):
            return True
        if len(numbers) < 3 or len(set(numbers)) < len(numbers):
            return False
        if ordered and apart:
            return True
        return None if apart or cornered or (regular and ordered and unlike) else False

    def _labels(self, header: Line) -> list[str]:
        line = self._uncommented(header)
        labels = [""] * self._has_row_names(line) + line.cells
        if line.filled > self.width and sum(map(bool, labels)) == self.filled:
            return [label for label in labels if label]  # aligned by doubled tabs
        named = line.filled + self._has_row_names(line)
        usual = int(np.median([row.filled for row in self.examples]))
        labels = labels[: max(named, usual)]
        k = int(np.searchsorted(self.candidates, header.index))
        if k and line.n_numbers >= 2 and "" in labels:  # names on one line, wavelengths on the next
            upper = self.line(self.candidates[k - 1])
            if upper.filled > 1 and len(upper.cells) >= len(labels) and not upper.is_metadata:
                labels = [label or name for label, name in zip(labels, upper.cells, strict=False)]
        return labels

    def _find_end(self, start: int) -> int:
        """The position after the last row, whole or not."""
        order, end = self.candidates, len(self.candidates)
        while end > start and not self._is_last_row(self.line(order[end - 1])):
            end -= 1
        stem = re.sub(r"\d.*", "", self.line(order[end - 1]).first) if end > start else ""
        after_gap = False
        for k in range(end, len(order)):
            line = self.line(order[k])
            after_gap |= k > 0 and order[k] > order[k - 1] + 1
            if line.is_metadata or _SUMMARY.fullmatch(line.first):
                break
            like_id = re.fullmatch(re.escape(stem) + r"\d\S*", line.first) is not None
            if like_id or (line.has_values and not (after_gap and self._n_words(line))):
                end = k + 1
            elif self._n_words(line) or len(line.cells) < self.width:
                break
        return end

    def _is_last_row(self, line: Line) -> bool:
        if _SUMMARY.fullmatch(line.first.rstrip(":")):
            return False
        return self._is_row(line) or (2 * line.n_numbers > max(self.typical, 8))


def _stands_apart(numbers: Floats, below: Floats) -> bool:
    """Whether nearly all the numbers are many times larger than everything below them."""
    largest = np.abs(np.where(np.isfinite(below), below, 0)).max(0)
    return bool((np.abs(numbers) / 8 > largest).mean() >= 0.9 and numbers.min() > 1)
