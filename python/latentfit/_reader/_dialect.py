"""How a line splits into cells, and how a cell spells a number."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .._result import Floats

Item = TypeVar("Item")

MISSING = {"", "-", "--", "?", ".", "None", "null", "NULL"}
MISSING |= {"NA", "na", "N/A", "n/a", "#N/A", "<NA>", "n.a.", "NaN", "nan"}
# A cell with a space in it is usual beside a tab or a semicolon, so those two count for more.
_DELIMITER_WEIGHTS = {",": 1, "\t": 4, ";": 4, "|": 1, " ": 1}
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_ONE_COMMA = re.compile(r"[-+]?\d+(?:,\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NOT_SPACED = re.compile(r"\d[;|]|\d,[^\s,]*,|\t\d+ \d{3}\b|^\d+ \d{3}\S*\t")
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Dialect:
    """A delimiter, where " " stands for any run of white space, and a decimal mark."""

    delimiter: str
    decimal: str = "."

    def split(self, line: str, limit: int = -1) -> list[str]:
        """The cells, still padded. Those past the first `limit` may be left as one."""
        delimiter = None if self.delimiter == " " else self.delimiter
        if '"' not in line:
            return line.split(delimiter, limit)
        if delimiter is None:
            line = line.strip().replace("\t", " ")
        # Quotes seldom reach past the first few cells, and `csv` is slow over a whole spectrum.
        end = line.find(self.delimiter, line.rindex('"'))
        head, rest = (
            (line, []) if end < 0 else (line[:end], line[end + 1 :].split(delimiter, limit))
        )
        try:
            return next(csv.reader([head], delimiter=self.delimiter, skipinitialspace=True)) + rest
        except csv.Error:  # a cell past the module's size limit
            return line.split(delimiter, limit)

    def cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in self.split(line)]

    def number(self, cell: str) -> float:
        """The value of a cell: NaN if it is missing, and infinity if it holds anything else."""
        spelled = cell if self.decimal == "." else _with_points(cell)
        try:
            return math.inf if "_" in cell else float(spelled.replace("−", "-"))
        except ValueError:
            return math.nan if cell.strip() in MISSING else math.inf

    def numbers(self, cells: Sequence[str]) -> list[float]:
        return list(map(self.number, cells))

    def parse(self, lines: Sequence[str], width: int, irregular: Sequence[int]) -> Floats | int:
        """The first `width` cells of each line as `number` reads them.

        NumPy does the work, but for the `irregular` columns, which hold more than numbers. A
        batch that it rejects is read cell by cell, and shows more such columns. If a line has
        too few cells, or too many that are filled, its position is returned instead.
        """
        if sum(map(len, lines)) < len(lines) * (width - 1):  # too short to be worth the memory
            return next(i for i, line in enumerate(lines) if len(line) < width - 1)
        values = np.empty((len(lines), width))
        step = max(1, _CELLS_AT_ONCE // width)
        for start in range(0, len(lines), step):
            batch = lines[start : start + step]
            block = self._parse_quickly(batch, irregular)
            whole = len(block) == len(batch) and block.shape[1] >= width
            if whole and np.isnan(block[:, width:]).all():
                values[start : start + step] = block[:, :width]
                continue
            for i, cells in enumerate(map(self.split, batch), start):
                if len(cells) < width or any(map(str.strip, cells[width:])):
                    return i
                values[i] = self.numbers(cells[:width])
            sound = np.isfinite(values[start : start + step]).all(0)
            irregular = sorted({*irregular, *np.flatnonzero(~sound).tolist()})
        return values

    def _parse_quickly(self, lines: Sequence[str], irregular: Sequence[int]) -> Floats:
        """Every cell of the lines, or no rows if NumPy rejects one."""
        delimiter = self.delimiter
        if self.decimal == ",":
            if delimiter == ",":
                lines, delimiter = ["\t".join(self.split(line)) for line in lines], "\t"
            lines = [_with_points(line) for line in lines]
        try:
            return np.loadtxt(
                lines,
                delimiter=None if delimiter == " " else delimiter,
                comments=None,
                quotechar='"',
                converters=dict.fromkeys(irregular, Dialect(delimiter).number),
                ndmin=2,
            )
        except ValueError:
            return np.empty((0, 0))


def _with_points(text: str) -> str:
    """Decimal commas as points. A point was no decimal mark, so it must not read as one."""
    return text.replace(".", "x").replace(",", ".")


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of the items, evenly spaced, with the first and the last."""
    if len(items) <= count:
        return list(items)
    return [items[k * (len(items) - 1) // (count - 1)] for k in range(count)]


class AmbiguousDialect(Exception):
    """A comma may mean two things; the message says which, and the remedy."""


def detect_dialect(sample: Sequence[str], delimiter: str | None, decimal: str | None) -> Dialect:
    """The dialect of some lines, as far as the user left it open."""
    if delimiter is None:
        delimiter = max(_DELIMITER_WEIGHTS, key=lambda candidate: _score(candidate, sample))
        if delimiter == "," and _is_one_column(sample, decimal):
            delimiter = ";"
    if decimal is None:
        rows = [Dialect(delimiter).split(line) for line in sample]
        cells = [cell for row in rows for cell in _numbers(row[:30] + spread(row[30:], 30))]
        commas = [cell for cell in cells if "," in cell]
        decimal = "," if len(commas) > sum("." in cell for cell in cells) else "."
        marked = [cell for cell in cells if decimal in cell]
        # Semicolons go with decimal commas, and points then group the digits of whole numbers.
        unusual = (delimiter == ";") == (decimal == ".")
        among_whole = decimal == "," or any(map(str.isdigit, cells[len(cells) // 2 :]))
        if marked and unusual and among_whole and all(map(_THOUSANDS.fullmatch, marked)):
            raise AmbiguousDialect(
                f"the {decimal!r} in {marked[0]!r} may mark decimals or thousands; pass "
                f"decimal={decimal!r}, or save the file without thousands separators"
            )
    return Dialect(delimiter, decimal)


def _numbers(cells: Sequence[str]) -> list[str]:
    """The cells that are numbers with either decimal mark."""
    return list(filter(_NUMBER.fullmatch, map(str.strip, cells)))


def _score(delimiter: str, sample: Sequence[str]) -> int:
    """How many digits end up in numbers, if the lines are split at the delimiter."""
    digits = 0
    for line in sample:
        cells = Dialect(delimiter).split(line[:1000])
        numbers = _numbers(cells)
        split_name = delimiter == " " and len(numbers) == line.count(",") == 1  # "sample 12,5"
        split_cell = delimiter == " " and _NOT_SPACED.search(line[:1000])
        if (len(cells) > 1 or delimiter == ",") and not (split_name or split_cell):
            digits += sum(map(str.isdigit, "".join(numbers)))
    return digits * _DELIMITER_WEIGHTS[delimiter]


def _is_one_column(sample: Sequence[str], decimal: str | None) -> bool:
    """Whether lines such as "85,3" hold one number each. A header, or a line "86", tells."""
    rows = [line.strip() for line in sample if line.lstrip(" +-")[:1].isdigit()]
    if not any("," in row for row in rows) or not all(map(_ONE_COMMA.fullmatch, rows)):
        return False
    if decimal is not None:
        return decimal == ","
    others = [line for line in sample if line.strip() not in rows]
    if others:
        return "," not in others[-1] and "," not in others[0]
    if all("," in row for row in rows):
        raise AmbiguousDialect(
            f"{rows[0]!r} may be one number or two; pass decimal=',' for one, or decimal='.'"
        )
    return True
