"""From a table with one sample to a row, to a `Dataset`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._dataset import Dataset
from . import _labels, _roles
from ._table import Format, Table, read_table


def assemble(
    table: Table,
    targets: Sequence[str | int],
    ids: str | int | None,
    variables: Sequence[str | int] | slice | None,
) -> tuple[Dataset, bool]:
    """The dataset, with a 2-D `y`, and whether its IDs only count the rows."""
    y_columns = [table.find(key, "target") for key in targets]
    if isinstance(variables, slice):
        x_columns = list(range(table.width)[variables])
    else:
        x_columns = [table.find(key, "variables") for key in variables or ()]
    if both := set(x_columns) & set(y_columns):
        raise ValueError(f"variables= includes the target {table.name(min(both))!r}; leave it out")
    if ids is None or ids is False:
        id_column = _roles.find_ids(table, {*y_columns, *x_columns})
    else:
        id_column = table.find(ids, "ids")
    taken = {*y_columns} if id_column is None else {*y_columns, id_column}
    if variables is None:
        x_columns, axis = _roles.find_variables(table, taken)
    else:
        axis = _roles.axis_of(table, x_columns)
    if not x_columns:
        raise ValueError(f"{table.path} has no columns left to be variables; pass variables=")
    if ids is False:
        taken, id_column = {*y_columns}, None
    data = Dataset(
        table.numbers(x_columns),
        table.numbers(y_columns, gaps=True).copy() if y_columns else None,
        axis=axis,
        ids=None if id_column is None else _roles.read_ids(table, id_column),
        feature_names=[table.name(j) for j in x_columns] if table.labels else None,
        target_names=[table.name(j) for j in y_columns],
        columns=_roles.other_columns(table, {*taken, *x_columns}),
        notes=table.notes,
    )
    _roles.check_no_second_header(table, data.X, axis)
    numbered = id_column is not None and _roles.is_row_numbers(table, id_column)
    unnamed = ids is None and (id_column is None or numbered)
    if unnamed and data.y is not None and (name := _roles.replicate_ids(data.columns, data.y)):
        notes = (*data.notes, f"IDs are from {name!r}, whose repeats share a reference value")
        return replace(data, ids=tuple(_roles.as_keys(data.columns[name])), notes=notes), False
    return data, numbered


def with_sample_ids(data: Dataset) -> Dataset:
    """Where the IDs name scans and another column names their samples, take that one."""
    if data.ids is None or not (found := _roles.find_samples(data.ids, data.columns)):
        return data
    name, ids = found
    note = f"IDs are from {name!r}, whose repeats are taken as replicates (see ids=)"
    columns = {"scan": np.array(data.ids, dtype=object), **data.columns}
    return replace(data, ids=tuple(ids), columns=columns, notes=(*data.notes, note))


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


def read_beside(path: Path, encoding: str | None, decimal: str | None, length: int) -> Table:
    """A file of `length` reference values or wavelengths, which has a layout of its own."""
    table = read_table(path, Format(encoding), decimal)
    if len(table) == length + 1 and table.rows[0] == 0 and table.lines[0].strip() in ("0", ",0"):
        # That line is the label that pandas gives a column without a name.
        return read_table(path, Format(encoding, table.dialect.delimiter, ".", skip_lines=[1]))
    return table
