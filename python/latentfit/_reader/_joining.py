"""Putting files together: spectra with more spectra, with their axis and with their targets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._dataset import Dataset, abridge, find_name
from .._result import Floats
from . import _labels, _roles
from ._table import Table

_AXIS_TOLERANCE = 1e-6  # relative; above single precision's rounding, far below a channel


def stack(parts: Sequence[Dataset], paths: Sequence[Path], numbered: Sequence[bool]) -> Dataset:
    """The samples of several files. `numbered` tells whose IDs only count their rows."""
    first = parts[0]
    stems = [path.stem for path in paths]
    if len(set(stems)) < len(stems):
        stems = list(map(str, paths))
    X, ids = [], []
    for part, path, stem, counted in zip(parts, paths, stems, numbered, strict=True):
        X.append(part.X[:, _match_channels(part, path, first, paths[0])])
        if part.ids and not counted:
            ids += part.ids
        else:
            ids += [stem] if len(part) == 1 else [f"{stem} #{i + 1}" for i in range(len(part))]
    shared = [name for name in first.columns if all(name in part.columns for part in parts)]
    return replace(
        first,
        X=np.concatenate(X),
        y=None
        if first.y is None
        else np.concatenate([part.y for part in parts if part.y is not None]),
        ids=tuple(ids),
        columns={name: np.concatenate([part.columns[name] for part in parts]) for name in shared},
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _match_channels(
    part: Dataset, path: Path, first: Dataset, first_path: Path
) -> slice | list[int]:
    """The columns of `part` in the order that `first` has them."""
    p = first.X.shape[1]
    if part.X.shape[1] != p:
        problem = f"has {part.X.shape[1]} variables where {first_path} has {p}"
    elif part.axis is not None and first.axis is not None:
        order = np.argsort(part.axis, kind="stable")[
            np.argsort(np.argsort(first.axis, kind="stable"))
        ]
        same = np.isclose(part.axis[order], first.axis, rtol=_AXIS_TOLERANCE, atol=0)
        if same.all():
            return list(order)
        j = same.argmin()
        problem = (
            f"has a channel at {part.axis[order[j]]:.8g} where {first_path} has {first.axis[j]:.8g}"
        )
    elif part.feature_names == first.feature_names:
        return slice(None)
    else:
        where = {name: j for j, name in enumerate(part.feature_names or ())}
        if len(where) == p and set(where) == set(first.feature_names or ()):
            return [where[name] for name in first.feature_names or ()]
        problem = f"does not name the same variables as {first_path}"
    raise ValueError(f"{path} {problem}; only files with the same channels can be stacked")


def with_axis(data: Dataset, table: Table) -> Dataset:
    """Add the wavelengths that a table holds in one row or column, beside any index."""
    if len(table) == 1:
        axis = table.numbers(range(int(not table.is_numeric(0)), table.width) or [0])[0]
    else:
        columns = [j for j in range(table.width) if table.is_numeric(j)]
        columns = [j for j in columns if not _labels.is_counter(table.values[:, j])] or columns
        if len(columns) != 1:
            raise ValueError(f"axis_from: {table.path} must hold one row or one column of numbers")
        axis = table.numbers(columns)[:, 0]
    n, p = data.X.shape
    if len(axis) != p:
        remedy = "pass samples_in='columns'" if len(axis) == n else "check target= and variables="
        raise ValueError(
            f"axis_from: {table.path} has {len(axis)} wavelengths for {p} variables; {remedy}"
        )
    own = data.axis
    if own is not None and not _labels.is_counter(own) and not np.allclose(own, axis, rtol=1e-3):
        raise ValueError(
            f"axis_from: {table.path} disagrees with the wavelengths in the spectra's own file; "
            "leave it out"
        )
    return replace(data, axis=axis.copy(), notes=(*data.notes, *table.notes))


def with_targets(
    data: Dataset,
    tables: Sequence[Table],
    targets: Sequence[str | int] | None,
    *,
    by_id: bool,
    numbered: bool,
) -> Dataset:
    """Add reference values, as a 2-D `y`. Without `targets`, every numeric column is one."""
    columns: list[tuple[Table, int, list[int]]] = []  # with the row of each sample; -1 for none
    candidates, others, ids, notes = [], dict(data.columns), data.ids, list(data.notes)
    for table in tables:
        table = _upright(table, data)
        key = _find_key(table, data.ids)
        theirs = None if key is None else _roles.read_ids(table, key)
        counted = key is not None and _roles.is_row_numbers(table, key)
        if (
            by_id
            and data.ids
            and theirs
            and not ((numbered or counted) and not set(data.ids) <= set(theirs))
        ):
            rows = _match_ids(data.ids, theirs, table)
        else:
            rows = _match_order(table, data)
            if by_id and theirs and not counted and (ids is None or numbered):
                ids = tuple(theirs)
        for j in range(table.width):
            if (
                j != key
                and table.is_numeric(j)
                and not (table.label(j) and _labels.is_bookkeeping(table.label(j)))
            ):
                candidates.append(len(columns))
            columns.append((table, j, rows))
        others = {
            name: values[rows]
            for name, values in _roles.other_columns(table, [key or 0] if theirs else []).items()
            if -1 not in rows and table.labels
        } | others
        notes += table.notes

    names = [
        table.label(j)
        or table.path.stem + (f" {j + 1}" if table.width > 1 + (not table.is_numeric(0)) else "")
        for table, j, _ in columns
    ]
    files = ", ".join(str(table.path) for table in tables)
    if not candidates and targets is None:
        raise ValueError(f"targets_from: {files} has no column of reference values")
    picked = candidates if targets is None else []
    for target in targets or ():
        found = find_name(target, names) if isinstance(target, str) else [target]
        if len(found) != 1 or not -len(names) <= found[0] < len(names):
            choices = abridge([repr(names[k]) for k in candidates], 30)
            raise ValueError(f"target={target!r} does not pick one column of {files}: {choices}")
        picked.append(found[0])
    y = np.column_stack([_pick(*columns[k]) for k in picked])
    target_names = tuple(names[k] for k in picked)
    others = {
        name: v for name, v in others.items() if name not in target_names or name in data.columns
    }
    return replace(
        data, y=y, target_names=target_names, ids=ids, columns=others, notes=tuple(notes)
    )


def _pick(table: Table, j: int, rows: list[int]) -> Floats:
    return np.append(table.numbers([j], gaps=True), np.nan)[rows]


def _upright(table: Table, data: Dataset) -> Table:
    """The table with a sample in each row, if it came with a target in each row."""
    named = not table.is_numeric(0) and bool(np.isinf(table.values[:, 0]).all())
    samples = range(int(named), table.width)
    labels = table.labels and table.labels[int(named) :]
    known = len(set(labels or ()) & set(data.ids or ())) > len(samples) / 2
    if known or (
        len(samples) == len(data) != len(table)
        and (named or not labels)
        and len(table) < len(data)
        and (len(table) == 1 or not set(table.text(0)) & set(data.ids or ()))
    ):
        return table.turn(0 if named else None, samples, labels)
    return table


def _find_key(table: Table, ids: Sequence[str] | None) -> int | None:
    """The column of IDs: the one that holds the spectra's, or else one that looks the part."""
    if table.width == 1:
        return None
    own = _roles.find_ids(table, ())
    likely = [
        j
        for j in range(table.width)
        if j in (0, own) or not table.is_numeric(j) or _labels.id_rank(table.label(j))
    ]
    known = set(ids or ())
    shared = {j: len(known & set(table.text(j))) for j in likely}
    best = max(likely, key=lambda j: (shared[j], j == own))
    return best if shared[best] > len(known) / 2 else own


def _match_ids(ids: Sequence[str], theirs: list[str], table: Table) -> list[int]:
    if list(ids) == theirs:
        table.notes.append(f"{table.path.name}: matched by ID")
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
    if absent := [repr(name) for name in dict.fromkeys(ids) if name not in row_of]:
        raise ValueError(
            f"targets_from: {table.path} has no row for {abridge(absent)}"
            + (f", and its {unused} match no spectrum" if unused else "")
            + "; correct the IDs, add rows with empty values, or pass ids=False to match by order"
        )
    table.notes.append(
        f"{table.path.name}: matched by ID" + (f"; no spectrum for {unused}" if unused else "")
    )
    return [row_of[name] for name in ids]


def _match_order(table: Table, data: Dataset) -> list[int]:
    n = len(data)
    table.notes.append(f"{table.path.name}: matched by order")
    if len(table) == n:
        return list(range(n))
    # In a single column, a missing value is an empty line.
    top = 0 if table.header is None else table.header + 1
    row_at = {line - top: i for i, line in enumerate(table.rows)}
    if table.width == 1 and len(table.rows) == len(table) and max(row_at) == n - 1:
        return [row_at.get(position, -1) for position in range(n)]
    remedy = (
        "pass samples_in='columns'"
        if len(table) == data.X.shape[1]
        else "give each sample a row, with NA where it was not measured"
    )
    raise ValueError(f"targets_from: {table.path} has {len(table)} rows for {n} samples; {remedy}")
