"""`read_csv` and its options."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from .._dataset import Dataset

File: TypeAlias = str | PathLike[str]
Key: TypeAlias = str | int


def read_csv(
    path: File | Iterable[File],
    *,
    target: Key | Sequence[Key] | None = None,
    names: Sequence[str] | None = None,
    targets_from: File | Iterable[File] | None = None,
    axis_from: File | None = None,
    samples_in: Literal["rows", "columns"] | None = None,
    ids: Key | Literal[False] | None = None,
    variables: Key | Sequence[Key] | slice | None = None,
    spectra: Key | Sequence[Key] | None = None,
    axis_column: Key | None = None,
    header: bool | int | None = None,
    skip_lines: int | Iterable[int] | Literal[False] = (),
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read spectra, or any table of numbers, from delimited text.

    The layout is detected, and printing the result shows what was understood. A column is given
    by its name, in any letter case, or by its position from 0; lines count from 1.

    Args:
        path: a file, or several with the same channels, whose samples are stacked.
        target: the column of reference values, for a 1-D `y`; or a list, for a 2-D one.
        names: a name for every column of the file, in place of any header.
        targets_from: files that hold the reference values, joined by ID where both sides have
            IDs, and otherwise by order. `target` then picks from them; the default is all.
        axis_from: a file that holds the wavelengths, as a row or a column.
        samples_in: "rows" or "columns".
        ids: the column that names the samples, or False for none. Rows that share an ID are
            replicates.
        variables: the columns of `X`, as a list or a slice of positions.
        spectra: where samples run down the columns, the columns to read.
        axis_column: where samples run down the columns, the column of wavelengths.
        header: True or False, or the number of the header's line.
        skip_lines: lines to leave out besides those detected, with -1 the last; or False to
            leave out none.
        delimiter: one character; " " stands for any run of white space.
        decimal: "." or ",".
        encoding: the name of a Python codec.

    Raises:
        ValueError: a file is damaged or ambiguous. The message gives the place and the remedy.
    """
    # The layout rules take a while to import, and many programs never read a file.
    from ._assembly import assemble, read_beside, with_axis, with_sample_ids
    from ._orientation import orient
    from ._references import with_targets
    from ._stacking import stack
    from ._table import Format, Turned, read_table

    _check_choice("samples_in", samples_in, ("rows", "columns"))
    _check_choice("decimal", decimal, (".", ","))
    if delimiter is not None and (
        len(delimiter) != 1 or delimiter in '"\r\n.' or delimiter.isalnum()
    ):
        raise ValueError(f"delimiter={delimiter!r} must be one character, such as ',' or '\\t'")
    paths, targets = _paths("path", path), _listed("target", target)
    if skip_lines is not False:
        skip_lines = list(skip_lines) if isinstance(skip_lines, Iterable) else [skip_lines]
    format = Format(encoding, delimiter, decimal, header, skip_lines)
    own_targets = targets if targets and targets_from is None else []
    stacked = not isinstance(path, str | PathLike)
    picked = variables if isinstance(variables, slice) else _listed("variables", variables)

    parts, numbered = [], []
    for file in paths:
        table = read_table(file, format)
        if names is not None:
            table = table.with_labels(_listed("names", names) or ())
        table = orient(table, samples_in, own_targets, _listed("spectra", spectra), axis_column)
        part, counted = assemble(table, own_targets, ids, picked)
        parts.append(part)
        # The header of an export with one spectrum names the quantity; the file names the sample.
        numbered.append(counted or (stacked and isinstance(table, Turned) and len(table) == 1))
    data = stack(parts, paths, numbered) if stacked else parts[0]

    likely_decimal = "," if table.dialect.decimal == "," else decimal
    if axis_from is not None:
        beside = read_beside(Path(axis_from), encoding, likely_decimal, data.X.shape[1])
        data = with_axis(data, beside)
    if targets_from is not None:
        files = _paths("targets_from", targets_from)
        tables = [read_beside(file, encoding, likely_decimal, len(data)) for file in files]
        counted = numbered[0] and not stacked
        data = with_targets(data, tables, targets, numbered=counted, by_id=ids is not False)
    if ids is False:
        data = replace(data, ids=None)
    elif ids is None and data.y is not None:  # after the joins, which need each scan's own ID
        data = with_sample_ids(data)
    is_list = isinstance(target, Iterable) and not isinstance(target, str)
    single = data.y is not None and data.y.shape[1] == 1 and not is_list
    return data.with_target(0) if single else data


def _check_choice(argument: str, value: object, choices: tuple[str, str]) -> None:
    if value is not None and value not in choices:
        raise ValueError(f"{argument}={value!r} must be {choices[0]!r} or {choices[1]!r}")


def _listed(argument: str, value: Any) -> list[Any] | None:
    """One item or several, as a list."""
    if value is None:
        return None
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not items:
        raise ValueError(f"{argument} is an empty list")
    return items


def _paths(argument: str, value: File | Iterable[File]) -> list[Path]:
    files = _listed(argument, value) or [value]
    if not all(isinstance(file, str | PathLike) for file in files) or hasattr(value, "read"):
        raise ValueError(
            f"{argument} must be a path or a list of paths, not {type(value).__name__}"
        )
    return [Path(file) for file in files]
