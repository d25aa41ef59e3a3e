"""Reference values that come in files of their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dataset import Dataset, abridge, find_name
from .._result import Floats
from . import _labels, _roles
from ._table import Table


@dataclass(frozen=True)
class _Column:
    table: Table
    position: int
    name: str
    rows: list[int]  # the row of each sample; -1 where it has none
    is_measured: bool

    def values(self) -> Floats:
        return np.append(self.table.numbers([self.position], gaps=True), np.nan)[self.rows]


def with_targets(
    data: Dataset,
    tables: Sequence[Table],
    targets: Sequence[str | int] | None,
    *,
    numbered: bool,
    by_id: bool,
) -> Dataset:
    """Add reference values, as a 2-D `y`. Without `targets`, every numeric column is one.

    `numbered` says that the IDs of `data` only count its rows.
    """
    columns: list[_Column] = []
    others: dict[str, NDArray[Any]] = {}
    ids, notes = data.ids, list(data.notes)
    for table in (_upright(table, data) for table in tables):
        key = _find_key(table, None if numbered else data.ids)
        theirs = [] if key is None else _read_keys(table, key, ids or ())
        counted = key is not None and _roles.is_row_numbers(table, key)
        # Row numbers are no match for real IDs, nor for row numbers that start elsewhere.
        comparable = set(ids or ()) <= set(theirs) or not (numbered or counted)
        named = ids and theirs and not (numbered or counted)
        if by_id and not named and (shared := _shared_key(table, data)):
            key, ours, theirs = shared
            rows = _match_ids(ours, theirs, table)
            if ids is None or numbered:
                ids, numbered = tuple(ours), False
        elif by_id and ids and theirs and comparable:
            rows = _match_ids(ids, theirs, table)
        else:
            if by_id:
                _refuse_another_order(table, data)
            rows = _match_order(table, data)
            if theirs and not counted and (ids is None or numbered):
                ids, numbered = tuple(theirs), False
        columns += _describe_columns(table, key, rows)
        if table.labels and -1 not in rows:
            rest = _roles.other_columns(table, () if key is None else [key])
            others |= {name: values[rows] for name, values in rest.items()}
        notes += table.notes

    picked = _pick(columns, targets)
    names = tuple(column.name for column in picked)
    others = {name: values for name, values in others.items() if name not in names}
    return replace(
        data,
        y=np.column_stack([column.values() for column in picked]),
        target_names=names,
        ids=ids,
        columns=others | dict(data.columns),
        notes=tuple(notes),
    )


def _describe_columns(table: Table, key: int | None, rows: list[int]) -> list[_Column]:
    """A column without a label is named after its file."""
    indexed = (
        _labels.is_unnamed(table.label(0)) if table.labels else _roles.is_row_numbers(table, 0)
    )
    keys = {key, 0 if indexed and table.width > 1 else None} - {None}
    alone = table.width == 1 + len(keys)
    return [
        _Column(
            table,
            j,
            table.label(j) or table.path.stem + ("" if alone and j not in keys else f" {j}"),
            rows,
            j not in keys and table.is_numeric(j) and not _labels.is_bookkeeping(table.label(j)),
        )
        for j in range(table.width)
    ]


def _pick(columns: list[_Column], targets: Sequence[str | int] | None) -> list[_Column]:
    measured = [column for column in columns if column.is_measured]
    files = ", ".join(dict.fromkeys(str(column.table.path) for column in columns))
    if targets is None and not measured:
        raise ValueError(f"targets_from: {files} has no column of reference values")
    picked, names = [], [column.name for column in columns]
    for target in targets or ():
        found = find_name(target, names) if isinstance(target, str) else [target]
        if len(found) != 1 or found[0] not in range(-len(names), len(names)):
            choices = abridge([repr(column.name) for column in measured], 60)
            raise ValueError(f"target={target!r} does not pick one column of {files}: {choices}")
        picked.append(columns[found[0]])
    return picked or measured


def _upright(table: Table, data: Dataset) -> Table:
    """The table with a sample in each row, if it came with a target in each row."""
    named = bool(np.isinf(table.values[:, 0]).all())
    samples, ids = range(named, table.width), set(data.ids or ())
    labels = table.labels and table.labels[named:]
    ids_across = 2 * len(ids.intersection(labels or ())) > len(samples)
    ids_down = named and not ids.isdisjoint(table.text(0))
    fits_across = len(table) < len(data) == len(samples) and (named or not labels)
    if ids_across or (fits_across and not ids_down):
        return table.turn(0 if named else None, samples, labels)
    return table


def _find_key(table: Table, ids: Sequence[str] | None) -> int | None:
    """The column of IDs: the one that holds the spectra's, or else one that looks the part."""
    if table.width == 1:
        return None
    own, known = _roles.find_ids(table, ()), set(ids or ())
    shared = {
        j: len(known.intersection(table.text(j)))
        for j in range(table.width)
        if j in (0, own) or not table.is_numeric(j) or _labels.id_rank(table.label(j))
    }
    best = max(shared, key=lambda j: (shared[j], j == own))
    return best if 2 * shared[best] > len(known) else own


def _shared_key(table: Table, data: Dataset) -> tuple[int, list[str], list[str]] | None:
    """A column of sample numbers that both files have under one name, with each side's entries."""
    for name, values in data.columns.items():
        for j in find_name(name, table.labels or ()):
            ours = _roles.as_keys(values)
            theirs = table.text(j)
            if values.dtype != object:  # 007 is 7, and so is 7.0
                theirs = [f"{value:.17g}" for value in table.values[:, j]]
            distinct = 10 * len(set(theirs)) >= 9 * len(theirs)
            if distinct and 2 * len(set(ours) & set(theirs)) > len(set(ours)):
                return j, ours, theirs
    return None


def _read_keys(table: Table, key: int, ids: Sequence[str]) -> list[str]:
    """The IDs of a table, where "oil.txt" stands for the spectrum named after that file."""
    known = set(ids)
    pairs = ((name, re.sub(r"\.[A-Za-z]{3}$", "", name)) for name in _roles.read_ids(table, key))
    return [stem if stem in known and name not in known else name for name, stem in pairs]


def _match_ids(ids: Sequence[str], theirs: list[str], table: Table) -> list[int]:
    table.notes.append(f"{table.path.name}: matched by ID")
    if list(ids) == theirs:
        return list(range(len(ids)))
    row_of: dict[str, int] = {}
    for i, name in enumerate(theirs):
        first = row_of.setdefault(name, i)
        if first != i and not np.array_equal(table.values[first], table.values[i], equal_nan=True):
            raise ValueError(
                f"{table.place(i, 0)}: {name!r} is listed again with other values; keep one row "
                "for each ID, or pass ids=False to match rows by their order"
            )
    known = set(ids)
    unused = abridge([repr(name) for name in row_of if name not in known])
    if absent := abridge([repr(name) for name in dict.fromkeys(ids) if name not in row_of]):
        raise ValueError(
            f"targets_from: {table.path} has no row for {absent}"
            + (f", and its {unused} match no spectrum" if unused else "")
            + "; correct the IDs, add rows with empty values, or pass ids=False to match by order"
        )
    if unused:
        table.notes[-1] += f"; no spectrum for {unused}"
    return [row_of[name] for name in ids]


def _refuse_another_order(table: Table, data: Dataset) -> None:
    """Whatever their labels, two columns with the same entries may be the samples' names."""
    ours = [list(data.ids or ()), *map(_roles.as_keys, data.columns.values())]
    ours = [keys for keys in ours if len(set(keys)) == len(data) == len(table) >= 4]
    for name, values in _roles.other_columns(table, ()).items() if ours else ():
        theirs = _roles.as_keys(values)
        if theirs not in ours and any(set(theirs) == set(keys) for keys in ours):
            raise ValueError(
                f"targets_from: {name!r} in {table.path} seems to list the samples in another "
                "order; label it ID in both files, or pass ids=False to match by order"
            )


def _match_order(table: Table, data: Dataset) -> list[int]:
    n = len(data)
    table.notes.append(f"{table.path.name}: matched by order")
    if len(table) == n:
        return list(range(n))
    # In a single column, a missing value is an empty line.
    top = 0 if table.header is None else table.header + 1
    row_at = {line - top: i for i, line in enumerate(table.rows)}
    unbroken = sum(bool(line.strip('", \n')) for line in table.lines[top:]) == len(table)
    if table.width == 1 and unbroken and max(row_at) == n - 1:
        return [row_at.get(position, -1) for position in range(n)]
    remedy = "give each sample a row, with NA where it was not measured"
    if len(table) == data.X.shape[1]:
        remedy = "pass samples_in='columns' if each column of the spectra is a sample"
    raise ValueError(f"targets_from: {table.path} has {len(table)} rows for {n} samples; {remedy}")
