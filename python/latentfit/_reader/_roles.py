"""Which columns of a table are the IDs, which the variables, and which neither."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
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
_X_NAME = re.compile(r"x\d*|X\d+")
_THOUSANDS = re.compile(r"\D*\d{1,2}[.,]\d{3}\D*")


def find_ids(table: Table, taken: Collection[int]) -> int | None:
    """The column that names the samples.

    Rows that share an ID count as replicates, so a column with repeats is taken only if its
    label calls it an ID of samples, or suggests so and its groups are many and small.
    """
    labels = enumerate(table.labels or ())
    ranks = {j: _labels.id_rank(label) for j, label in labels if not label[-3:].isdigit()}
    named = sorted((j for j, rank in ranks.items() if rank), key=lambda j: -ranks[j])
    unnamed = [0] if _is_row_names(table) else []
    worded = [j for j in range(min(3, table.width)) if _is_text(table, j)]
    for j in (j for j in named + unnamed + worded if j not in taken):
        groups = Counter(cell for cell in table.text(j) if cell not in MISSING)
        largest = max(groups.values(), default=0)
        if largest == 1 or (ranks.get(j) == 2 and (len(groups) > 1 or 0 < largest < 10)):
            return j
        if _are_small_and_many(groups) and (j in named or (j in unnamed and j in worded)):
            return j
    return None


def _are_small_and_many(groups: Counter[str]) -> bool:
    return len(groups) > 1 and max(groups.values()) <= min(_MOST_REPLICATES, 2 * len(groups))


def find_samples(
    scans: Sequence[str], columns: Mapping[str, NDArray[Any]]
) -> tuple[str, list[str]] | None:
    """A column of IDs that gathers the `scans` into samples: its name, and its entries."""
    for name in sorted(filter(_labels.id_rank, columns), key=_labels.id_rank, reverse=True):
        cells = [v if isinstance(v, str) else f"{v:.16g}" for v in columns[name].tolist()]
        groups = Counter(cell for cell in cells if cell not in MISSING)
        ids = [f"{name} #{i + 1}" if cell in MISSING else cell for i, cell in enumerate(cells)]
        gathers = len(set(ids)) < len(set(scans)) == len(set(zip(scans, ids, strict=True)))
        is_sure = _labels.id_rank(name) == 2 and len(groups) > 1
        if gathers and (is_sure or _are_small_and_many(groups)):
            return name, ids
    return None


def _is_text(table: Table, j: int) -> bool:
    return bool(np.isinf(table.values[:, j]).all()) and not _has_formatted_numbers(table, j)


def _is_row_names(table: Table) -> bool:
    """Whether the first column stands beside the table, with no label to say what it is."""
    if isinstance(table, Turned):
        return table.names is not None
    if table.labels:
        return _labels.is_unnamed(table.labels[0])
    if table.width == 1:
        return False
    first, rest = table.values[:, 0], table.values[:20, 1:]
    counts = len(table) >= 4 and _labels.is_counter(first)
    # Whole numbers are not a channel of a long spectrum that has none.
    whole = table.width > 30 and len(table) > 2 and first.any() and _share_whole(first) == 1
    return counts or not table.is_numeric(0) or bool(whole and _share_whole(rest) < 0.1)


def _share_whole(values: Floats) -> float:
    return float((values == np.floor(values)).mean())


def read_ids(table: Table, j: int) -> list[str]:
    """A sample without an ID gets one of its own, so that it is no replicate of the others."""
    ids = table.text(j)
    blank = [i for i, name in enumerate(ids) if name in MISSING]
    for i in blank:
        ids[i] = f"{table.path.stem} #{i + 1}"
    if blank:
        table.notes.append(f"samples without an ID are named by position, as {ids[blank[0]]!r}")
    return ids


def is_row_numbers(table: Table, j: int) -> bool:
    """Whether a column only counts the rows, and so names nothing outside its own file."""
    return _labels.is_unnamed(table.label(j)) and _labels.is_counter(table.values[:, j])


def find_variables(table: Table, taken: Collection[int]) -> tuple[list[int], Floats | None]:
    """The columns of X, and their wavelengths if the labels give them."""
    free = ["" if j in taken else label for j, label in enumerate(table.labels or ())]
    runs = _labels.find_channels(free)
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
    stem = re.split(r"\d", table.label(columns[0]))[0]
    indexed = not any(free[: columns[0]])  # unlabelled columns at the start are coordinates
    span = range(columns[0] - (not indexed), min(table.width, columns[-1] + 2))
    for j in sorted(set(span).difference(runs[0], taken)):
        alike = columns[0] < j < columns[-1] and re.match(re.escape(stem) + r"\d", table.label(j))
        unlabelled = table.label(j) in ("", "NaN", "nan")
        if (alike or unlabelled or _continues(table, j, columns)) and table.is_numeric(j):
            raise ValueError(
                f"{table.place(0, j)}: the column adjoins the spectrum, but its label is not "
                "like the others; correct it, or pick the columns with variables="
            )
    return columns, _axis(table, run)


def _continues(table: Table, j: int, columns: Sequence[int]) -> bool:
    """Whether in every row a column follows on from the spectrum, as only a channel would."""
    step = 1 if j < columns[-3:][0] else -1
    if len(columns) < 8 or len(table) < 3 or not 0 <= j + 3 * step < table.width:
        return False
    four = table.values[:, [j + k * step for k in range(4)]]
    with np.errstate(all="ignore"):
        own_bend, next_bend = abs(np.diff(four, 2)).max(axis=0)
    return bool(own_bend < min(10 * next_bend, abs(four[:, 1]).max() / 20))


def check_no_second_header(table: Table, X: Floats, axis: Floats | None) -> None:
    """Where tables were pasted together, another line of wavelengths would pass for a sample."""
    if axis is None or len(axis) < 4 or axis.min() < 100:
        return
    for i in np.flatnonzero(np.isclose(X[:, 0], axis[0], rtol=0.02)):
        if np.allclose(np.diff(X[i]), np.diff(axis), rtol=0.05, atol=0):
            raise ValueError(
                f"{table.place(int(i), 0)}: this looks like a second line of wavelengths; "
                "give each table its own file, or pass skip_lines="
            )


def replicate_ids(columns: Mapping[str, NDArray[Any]], y: Floats) -> str | None:
    """The column, whatever its name, that marks many small groups with one reference value each."""
    for name, values in columns.items():
        if keys := as_keys(values):
            groups = Counter(keys)
            few_each = 2 * len(groups) <= len(keys) and max(groups.values()) <= _MOST_REPLICATES
            pairs = set(zip(keys, map(bytes, y), strict=True)) if few_each else set()
            if len(pairs) == len(groups) and len({value for _, value in pairs}) >= 5:
                return name
    return None


def as_keys(values: NDArray[Any]) -> list[str]:
    """One of `other_columns` as text, if it could name samples: all words or whole numbers."""
    if values.dtype == object:
        return values.tolist() if MISSING.isdisjoint(values) else []
    return [f"{value:.0f}" for value in values] if _labels.is_whole(values) else []


def axis_of(table: Table, columns: Sequence[int]) -> Floats | None:
    """The wavelengths of columns that the user picked."""
    runs = _labels.find_channels([table.label(j) for j in columns])
    if not runs or len(runs[0]) < len(columns):
        return None
    return _axis(table, dict(zip(columns, runs[0].values(), strict=True)))


def _axis(table: Table, run: dict[int, float]) -> Floats | None:
    axis = _labels.numbers_of(run)
    named = not table.label(min(run))[0].isdigit()
    if not np.isfinite(axis).all() or (named and _labels.is_counter(axis)):
        return None  # V1, V2, ... are names
    other_mark = "." if table.dialect.decimal == "," else ","
    for label in (table.label(j) for j in run if run[j] < 100):
        grouped = other_mark in label and _THOUSANDS.fullmatch(label)
        if grouped and (axis.max() >= 100 or other_mark == ","):
            raise ValueError(
                f"{table.path}: the label {label!r} seems to have a thousands separator; "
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
            year = len(rest) >= 8 and numbers[end] in range(1990, 2050)
            if far and (detached or breaks_order or year):
                run = {j: number for j, number in run.items() if j != columns[end]}
    return run


def _other_numbers(table: Table, taken: Collection[int]) -> list[int]:
    """The variables of a table without an axis: the numeric columns that measure something."""
    free = [j for j in range(table.width) if j not in taken]
    if table.labels:
        numeric = [j for j in free if table.is_numeric(j) or _has_formatted_numbers(table, j)]
    else:  # nothing says that an empty or spoilt column is not part of a spectrum
        words = set(np.flatnonzero(np.isinf(table.values).all(0)))
        numeric = [j for j in free if j not in words or _has_formatted_numbers(table, j)]
    columns = [j for j in numeric if not (table.labels and _labels.is_bookkeeping(table.label(j)))]
    if len(columns) > 1:
        label, values = table.label(columns[0]), table.values[:, columns[0]]
        counts = len(table) >= 4 and _labels.is_counter(values)
        if (columns[0] == 0 and _is_row_names(table)) or (counts and not _X_NAME.fullmatch(label)):
            del columns[0]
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
        name, values = table.name(j), table.values[:, j].copy()
        if name in columns:
            name += f" (column {j + 1})"
        columns[name] = np.array(table.text(j), dtype=object) if np.isinf(values).any() else values
    return columns
