"""A file as a grid of cells that remembers where each one came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import numpy as np

from .._dataset import abridge, find_name
from .._result import Floats
from . import _labels
from ._dialect import AmbiguousDialect, Dialect, detect_dialect, spread
from ._header import AmbiguousHeader
from ._layout import Layout, LayoutFinder
from ._lines import read_lines
from ._rows import Line

MAX_COLUMNS = 1_000_000
_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}


class NoHeader(ValueError):
    """A column was asked for by name, in a file that names none."""


@dataclass(frozen=True)
class Format:
    """What the user said about how a file is written; None is left to be detected."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | int | None = None
    skip_lines: Iterable[int] | Literal[False] = ()


@dataclass(frozen=True)
class Table:
    """Rows of cells, under labels or not.

    `values` holds NaN for a missing cell, and infinity for one that is not a finite number.
    """

    path: Path
    dialect: Dialect
    lines: list[str]
    header: int | None  # the index in `lines` of the labels,
    rows: list[int]  # and of each row
    labels: list[str] | None
    values: Floats
    notes: list[str]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def label(self, j: int) -> str:
        return self.labels[j] if self.labels else ""

    def name(self, j: int) -> str:
        return self.label(j) or f"column {j + 1}"

    def cell(self, i: int, j: int) -> str:
        return _tidy(self.dialect.split(self.lines[self.rows[i]], j + 1)[j])

    def text(self, j: int) -> list[str]:
        return [self.cell(i, j) for i in range(len(self))]

    def is_numeric(self, j: int) -> bool:
        """Whether a column holds numbers, and no more text than numbers."""
        column = self.values[:, j]
        return bool(np.isfinite(column).sum() >= max(1, np.isinf(column).sum()))

    def place(self, i: int, j: int) -> str:
        label = f" ({self.label(j)!r})" if self.label(j) else ""
        return f"{self.path}, line {self.rows[i] + 1}, column {j + 1}{label}"

    def find(self, key: str | int, argument: str) -> int:
        """The column with this name or position."""
        if not isinstance(key, str):
            if not _is_integer(key) or not -self.width <= key < self.width:
                raise ValueError(
                    f"{argument}={key!r} is not a column of {self.path}; give a name, "
                    f"or a position from 0 to {self.width - 1}"
                )
            return int(key) % self.width
        found = find_name(normalize("NFC", key), self.labels or ())
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"names {len(found)} columns of {self.path}; give a position: {found[:12]}"
        elif self.labels:
            # The channels of a spectrum come last, so that it is they that are left out.
            spectrum = next(iter(_labels.find_channels(self.labels)), {})
            order = sorted(range(self.width), key=lambda j: j in spectrum)
            choices = [repr(self.labels[j]) for j in order if self.labels[j]]
            limit = min(60, self.width - len(spectrum) + 3)
            problem = f"is not a column of {self.path}, which has {abridge(choices, limit)}"
            if not key.isascii():
                problem += "; if those are garbled, pass encoding="
        else:
            raise NoHeader(
                f"{argument}={key!r} needs a header, and {self.path} has none; give a position, "
                "or pass names="
            )
        raise ValueError(f"{argument}={key!r} {problem}")

    def with_labels(self, names: Sequence[object]) -> "Table":
        if len(names) != self.width:
            raise ValueError(
                f"names has {len(names)} entries, but {self.path} has {self.width} columns"
            )
        return replace(self, labels=[_tidy(str(name)) for name in names])

    def numbers(self, columns: Sequence[int], *, gaps: bool = False) -> Floats:
        """The values of some columns. Text is refused, and so are missing values unless `gaps`."""
        if list(columns) == list(range(columns[0], columns[-1] + 1)):
            values = self.values[:, columns[0] : columns[-1] + 1]
        else:
            values = self.values.take(columns, axis=1)
        sound = ~np.isinf(values) if gaps else np.isfinite(values)
        if sound.all():
            return values
        i, k = divmod(int(sound.argmin()), len(columns))
        cell = self.cell(i, columns[k])
        if np.isnan(values[i, k]):
            problem = (
                "a value is missing; fill it in, or leave it out with skip_lines= or variables="
            )
        elif set(cell) <= set("0123456789+-.,' \xa0\u202f"):
            problem = (
                f"{cell!r} is not a number with the decimal mark {self.dialect.decimal!r}; remove "
                "any thousands separators, and use one mark throughout (see decimal=)"
            )
        else:
            remedy = "leave it empty if it was not measured" if gaps else "pass skip_lines="
            problem = f"{cell[:40]!r} is not a number; correct it, or {remedy}"
        raise ValueError(f"{self.place(i, columns[k])}: {problem}")

    def turn(
        self, axis: int | None, samples: Sequence[int], names: Sequence[str] | None
    ) -> "Turned":
        """The table whose rows are the columns `samples`, labelled by the column `axis`."""
        values, labels = self.values.T[list(samples)], None if axis is None else self.text(axis)
        if names:
            values = np.column_stack([self.dialect.numbers(names), values])
            labels = labels and ["", *labels]
        same = {**vars(self), "values": values, "labels": labels}
        return Turned(**same, source=self, samples=samples, names=names)


@dataclass(frozen=True)
class Turned(Table):
    """A table whose samples ran down the columns of `source`. Their `names` are column 0."""

    source: Table
    samples: Sequence[int]
    names: Sequence[str] | None

    def cell(self, i: int, j: int) -> str:
        if self.names and j == 0:
            return self.names[i]
        return self.source.cell(j - bool(self.names), self.samples[i])

    def place(self, i: int, j: int) -> str:
        if self.names and j == 0:
            return f"{self.path}, header, column {self.samples[i] + 1}"
        return self.source.place(j - bool(self.names), self.samples[i])


def read_table(path: Path, format: Format, likely_decimal: str | None = None) -> Table:
    """The table in a file. `likely_decimal` counts only where the file leaves a doubt."""
    lines, encoding = read_lines(path, format.encoding)
    unwanted = _line_indices(format.skip_lines or (), len(lines), path)
    blank = ' \t\n,;"\xa0\x00\x1a' + (format.delimiter or "")
    filled = [i for i, line in enumerate(lines) if line.lstrip(blank) and i not in unwanted]
    if not filled:
        raise ValueError(f"{path} is empty")
    if any("(X++(Y..Y))" in lines[i] for i in filled[:200] if lines[i].startswith("##")):
        raise ValueError(f"{path} is a JCAMP-DX file, not a table; export it as CSV")
    dialect, layout = _understand(path, lines, filled, format, likely_decimal)
    values = dialect.parse([lines[i] for i in layout.rows], layout.width, layout.irregular)
    if isinstance(values, int):
        i = layout.rows[values]
        raise ValueError(f"{path}, {_describe_misfit(Line(i, lines[i], dialect), layout)}")

    separator = _DELIMITER_NAMES.get(dialect.delimiter, repr(dialect.delimiter))
    facts = [f"encoding {encoding}"] if not encoding.startswith(("ascii", "utf")) else []
    facts += [f"separated by {separator}"] if layout.width > 1 else []
    facts += ["decimal commas"] if dialect.decimal == "," else []
    facts += ["no header" if layout.header is None else f"header on line {layout.header + 1}"]
    if skipped := unwanted.union(filled).difference(layout.rows, [layout.header]):
        facts += [f"skipped {_describe_lines(sorted(skipped), lines)}"]
    labels = layout.labels and [_tidy(label) for label in layout.labels]
    notes = [f"{path.name}: {'; '.join(facts)}"]
    return Table(path, dialect, lines, layout.header, layout.rows, labels, values, notes)


def _understand(
    path: Path, lines: list[str], filled: list[int], format: Format, likely_decimal: str | None
) -> tuple[Dialect, Layout]:
    header = format.header
    if not (isinstance(header, bool | None) or (_is_integer(header) and header - 1 in filled)):
        raise ValueError(f"header={header!r} is no filled line of {path}; they count from 1")
    # Fewer lines are enough where they are long. The longest are seldom metadata.
    longest = sorted(spread(filled, 1000), key=lambda i: len(lines[i]))[-2:]
    count = min(60, max(5, 60_000 // len(lines[longest[-1]])))
    sample = sorted({*spread(filled, count), *longest})
    texts = [lines[i] for i in sample]
    try:
        try:
            dialect = detect_dialect(texts, format.delimiter, format.decimal)
        except AmbiguousDialect:
            dialect = detect_dialect(texts, format.delimiter, likely_decimal)
        if len(dialect.split(lines[longest[-1]], MAX_COLUMNS)) > MAX_COLUMNS:
            raise ValueError(f"{path} is over the limit of {MAX_COLUMNS:,} columns")
        finder = LayoutFinder(lines, filled, sample, dialect)
        layout = finder.find(header, skip=format.skip_lines is not False)
    except AmbiguousDialect as doubt:
        raise ValueError(f"{path}: {doubt}") from None
    except AmbiguousHeader as doubt:
        raise ValueError(
            f"{path}, line {doubt.args[0] + 1}: this may be a header or a sample; "
            "pass header=True or header=False"
        ) from None
    if not layout.rows or not layout.width:
        raise ValueError(f"{path} has no rows of numbers; check the file, or pass delimiter=")
    return dialect, layout


def _describe_misfit(row: Line, layout: Layout) -> str:
    short = len(row.cells) < layout.width
    size = len(row.cells) if short else row.length
    other = "other rows have"
    if layout.header is not None:
        other = f"the header (line {layout.header + 1}) has"
    return (
        f"line {row.index + 1}, column {min(size, layout.width) + 1}: the row is "
        f"{'cut off' if short else 'too long'}, with {size} cells where {other} {layout.width}. "
        "Each row must be whole and on one line; correct it, or leave it out with "
        f"skip_lines=[{row.index + 1}]"
    )


def _is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def _tidy(cell: str) -> str:
    return normalize("NFC", cell.strip().strip("\0"))


def _line_indices(numbers: Iterable[int], count: int, path: Path) -> set[int]:
    indices = set()
    for number in numbers:
        if not _is_integer(number) or not 1 <= abs(number) <= count:
            raise ValueError(f"skip_lines has {number!r}, but the lines of {path} are 1 to {count}")
        indices.add(number - 1 if number > 0 else count + number)
    return indices


def _describe_lines(indices: list[int], lines: list[str]) -> str:
    """Each run of lines, with the start of its first."""
    runs = []
    for _, pairs in groupby(enumerate(indices), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (i for _, i in pairs)
        span = f"lines {first + 1} to {rest[-1] + 1}" if rest else f"line {first + 1}"
        runs.append(f"{span} ({lines[first].strip()[:24]!r})")
    return abridge(runs, 6)
