"""Which columns of a table are the IDs, which the variables, and which neither."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dataset import abridge
from .._result import Floats
from . import _labels
from ._dialect import MISSING
from ._table import Table, Turned

_MOST_REPLICATES = 20
_FORMATTED_NUMBER = re.compile(
    r"[-+$€£]?\d{1,3}(?:[.,' \xa0\u202f]\d{3})*(?:[.,]\d+)? ?[%€]?|-?\d+[.,]\d+"
)
_THOUSANDS = re.compile(r"\D*\d{1,2}[.,]\d{3}\D*")


def find_ids(table: Table, taken: Collection[int]) -> int | None:
    """The column that names the samples.

    Rows that share an ID count as replicates, so a column with repeats is taken only if its
    label calls it an ID of samples, or suggests so and its groups are many and small.
    """
    if isinstance(table, Turned) and table.names:
        return 0
    ranks = {
        j: _labels.id_rank(label)
        for j, label in enumerate(table.labels or ())
        if not label[:1].isdigit()
    }
    named = sorted((j for j, rank in ranks.items() if rank), key=lambda j: -ranks[j])
    unnamed = [0] if _is_row_names(table) else []
    worded = [j for j in range(min(3, table.width)) if np.isinf(table.values[:, j]).all()]
    for j in named + unnamed + worded:
        groups = Counter(cell for cell in table.text(j) if cell not in MISSING)
        if j in taken or not groups:
            continue
        largest = max(groups.values())
        if largest == 1 or (ranks.get(j) == 2 and len(groups) > 1):
            return j
        suggested = j in named or (j in unnamed and j in worded)
        if (
            suggested
            and largest <= _MOST_REPLICATES
            and 2 * len(groups) >= largest
            and len(groups) > 2
        ):
            return j
    return None


def _is_row_names(table: Table) -> bool:
    if table.labels:
        return _labels.is_unnamed(table.labels[0])
    counts = len(table) >= 4 and _labels.is_counter(table.values[:, 0])
    return table.width > 1 and (counts or not table.is_numeric(0))


def read_ids(table: Table, j: int) -> list[str]:
    """A sample without an ID gets one of its own, so that it is no replicate of the others."""
    ids = table.text(j)
    if blank := [
        i for i, name in enumerate(ids) if not name or name in ("NA", "NaN", "nan", "#N/A")
    ]:
        table.notes.append(
            f"{table.path.name}: {len(blank)} samples have no ID; they are named by position"
        )
        for i in blank:
            ids[i] = f"{table.path.stem} #{i + 1}"
    return ids


def is_row_numbers(table: Table, j: int) -> bool:
    """Whether a column only counts the rows, and so names nothing outside its own file."""
    return _labels.is_unnamed(table.label(j)) and _labels.is_counter(table.values[:, j])


def find_variables(table: Table, taken: Collection[int]) -> tuple[list[int], Floats | None]:
    """The columns of X, and their wavelengths if the labels give them."""
    runs = _labels.find_channels(
        ["" if j in taken else label for j, label in enumerate(table.labels or ())]
    )
    axes = [run for run in runs if not _labels.is_counter(_labels.numbers_of(run))]
    if len(axes) > 1 and min(axes[1].values()) >= 100:
        spans = [f"{table.label(min(run))!r} to {table.label(max(run))!r}" for run in axes]
        raise ValueError(
            f"{table.path} has several runs of wavelengths ({abridge(spans, 4)}); "
            "pick the columns with variables="
        )
    if not runs:
        return _other_numbers(table, taken), None
    run = _without_stray(runs[0])
    columns = list(run)
    for j in range(columns[0], columns[-1]):
        if (
            j not in run
            and j not in taken
            and table.is_numeric(j)
            and (
                not table.label(j)
                or table.label(j)[0].isdigit()
                or re.match(r"\D*", table.label(j))[0]
                == re.match(r"\D*", table.label(columns[0]))[0]
            )
        ):
            raise ValueError(
                f"{table.place(0, j)}: the column lies inside the spectrum, but its label is not "
                "like the others; correct it, or pick the columns with variables="
            )
    return columns, _axis(table, run)


def axis_of(table: Table, columns: Sequence[int]) -> Floats | None:
    """The wavelengths of columns that the user picked."""
    runs = _labels.find_channels([table.label(j) for j in columns])
    if not runs or len(runs[0]) < len(columns):
        return None
    return _axis(table, dict(zip(columns, runs[0].values(), strict=True)))


def _axis(table: Table, run: dict[int, float]) -> Floats | None:
    axis = _labels.numbers_of(run)
    if (
        not np.isfinite(axis).all()
        or _labels.is_counter(axis)
        and not table.label(min(run))[0].isdigit()
    ):
        return None  # V1, V2, ... are names
    for j in (
        j for j, number in run.items() if number < 100 and _THOUSANDS.fullmatch(table.label(j))
    ):
        mark = "," if "," in table.label(j) else "."
        if mark != table.dialect.decimal and (axis.max() >= 100 or mark == ","):
            raise ValueError(
                f"{table.path}: the label {table.label(j)!r} seems to have a thousands separator; "
                "save the file without them"
            )
    return axis


def _without_stray(run: dict[int, float]) -> dict[int, float]:
    """Leave out a label such as 2019 or 0 that stands at one end, far from an orderly axis."""
    for end, beside in (0, 1), (-1, -2):
        columns, numbers = list(run), _labels.numbers_of(run)
        rest = np.delete(numbers, end)
        if len(rest) >= 3 and np.isfinite(numbers).all() and _labels.is_ordered(rest):
            far = np.abs(rest - numbers[end]).min() > 10 * np.abs(np.diff(rest)).max()
            detached = abs(columns[end] - columns[beside]) > 1
            breaks_order = (numbers[end] > numbers[beside]) != (rest[end] > rest[beside])
            if far and (detached or breaks_order):
                run = {j: number for j, number in run.items() if j != columns[end]}
    return run


def _other_numbers(table: Table, taken: Collection[int]) -> list[int]:
    """The variables of a table without an axis: the numeric columns that measure something."""
    free = [j for j in range(table.width) if j not in taken]
    numeric = [j for j in free if table.is_numeric(j) or _has_formatted_numbers(table, j)]
    if not table.labels:  # nothing says that an empty or spoilt column is not part of a spectrum
        return [
            j
            for j in free
            if numeric
            and numeric[0] <= j <= numeric[-1]
            and (j in numeric or not np.isinf(table.values[:, j]).all())
        ]
    columns = [
        j
        for j in numeric
        if not (_labels.is_bookkeeping(table.label(j)) and (table.label(j) or j == 0))
    ]
    if len(columns) > 1 and len(table) >= 4 and _labels.is_counter(table.values[:, columns[0]]):
        if not re.fullmatch(r"x\d*|X\d+", table.label(columns[0])):
            columns.pop(0)
    if left := [repr(table.name(j)) for j in numeric if j not in columns]:
        table.notes.append(f"not taken as variables (see variables=): {abridge(left)}")
    return columns


def _has_formatted_numbers(table: Table, j: int) -> bool:
    """Whether a column is like "1,234.5" or "12%". It is then refused, not passed over."""
    return all(_FORMATTED_NUMBER.fullmatch(table.cell(i, j)) for i in range(min(len(table), 20)))


def other_columns(table: Table, taken: Collection[int]) -> dict[str, NDArray[Any]]:
    """The columns that have no other role, as numbers if they hold no text."""
    columns: dict[str, NDArray[Any]] = {}
    for j in range(table.width):
        if j in taken or (not table.label(j) and np.isnan(table.values[:, j]).all()):
            continue
        name = (
            table.name(j) if table.name(j) not in columns else f"{table.name(j)} (column {j + 1})"
        )
        values = table.values[:, j]
        columns[name] = (
            np.array(table.text(j), dtype=object) if np.isinf(values).any() else values.copy()
        )
    return columns
