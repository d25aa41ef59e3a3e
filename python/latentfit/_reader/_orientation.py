"""Whether samples run along the rows or down the columns, and which columns they are."""

from collections.abc import Sequence

import numpy as np

from .._dataset import abridge, find_name
from .._result import Floats
from . import _labels
from ._dialect import spread
from ._table import Table

_SHORTEST_UNNAMED_AXIS = 10


def orient(
    table: Table,
    samples_in: str | None,
    targets: Sequence[str | int],
    spectra: Sequence[str | int] | None,
) -> Table:
    """The table with a sample in each row."""
    if samples_in == "rows":
        return table
    axis = _named_axis(table)
    if samples_in is None and spectra is None and not _runs_down(table, axis, targets):
        return table
    side = _first_column(table)
    in_steps = _labels.is_ordered(side) or _labels.is_regular(side)
    cornered = table.labels is not None and not table.label(0)
    if axis is None and (in_steps or cornered or not table.is_numeric(0)):
        axis = 0
    samples = list(range(0 if axis is None else axis + 1, table.width))
    if axis is not None:
        _refuse_long_form(table, axis)
        samples = _without_repeated_axes(table, axis, samples)
    samples = [j for j in samples if table.label(j) or not np.isnan(table.values[:, j]).all()]
    notes = [f"{table.path.name}: samples run down the columns"]
    if spectra is not None:
        samples = [table.find(key, "spectra") for key in spectra]
    elif len(chosen := _without_raw_signals(table, samples)) < len(samples):
        notes[0] += f"; the spectrum is {table.label(chosen[0])!r}, and the rest are left out"
        samples = chosen
    if not samples:
        raise ValueError(f"{table.path} has an axis but no spectrum; pass it as axis_from=")
    table.notes.extend(notes)
    return table.turn(axis, samples, _sample_names(table, samples))


def _first_column(table: Table) -> Floats:
    column = table.values[:, 0]
    return np.extract(np.isfinite(column), column)


def _named_axis(table: Table) -> int | None:
    """The column of wavelengths, if its label says so. An index may come before it."""
    named = [j for j in range(min(3, table.width)) if _labels.names_axis(table.label(j))]
    named = [j for j in named if table.is_numeric(j)]
    return min(named, key=lambda j: _labels.is_counter(table.values[:, j]), default=None)


def _runs_down(table: Table, axis: int | None, targets: Sequence[str | int]) -> bool:
    labels = table.labels or []
    if table.width < 2 or any(not isinstance(t, str) or find_name(t, labels) for t in targets):
        return False
    channels = next(iter(_labels.find_channels(labels)), {})
    across = _labels.numbers_of(channels)
    if _labels.is_counter(across):  # 1, 2, 3 or S1, S2, S3 number samples just as well
        across = across[:0]
    if axis is not None:
        return not (len(across) and _labels.is_counter(table.values[:, axis]))
    if _labels.id_rank(table.label(0)) and (len(across) or not targets):
        return False
    if table.is_numeric(0):
        return _is_unnamed_axis(table, across)
    if len(across) and not _labels.names_axis(labels[0]):
        return False
    side = spread(range(len(table)), 50)  # labels such as "900 nm" may run down the side
    return sum(_labels.is_wavelength(table.cell(i, 0)) for i in side) >= max(3, len(side) / 2)


def _is_unnamed_axis(table: Table, across: Floats) -> bool:
    """Whether the first column holds wavelengths, given those that the header may hold."""
    down, label = _first_column(table), table.label(0)
    if not (_labels.is_ordered(down) and _labels.is_regular(down)):
        return False
    unnamed = _labels.is_unnamed(label)
    kinds = [_labels.signal_kind(table.label(j)) for j in range(1, table.width)]
    if _labels.is_counter(down) or (_labels.is_bookkeeping(label) and not unnamed):
        return False
    if all(map(_labels.is_derived, kinds)) and not len(across):
        return True
    if len(down) < _SHORTEST_UNNAMED_AXIS and not (table.labels and unnamed and down.min() >= 100):
        return False
    consecutive = _labels.is_consecutive(down)  # sample numbers, or steps of 1 nm
    if len(across):
        sample_numbers = consecutive and not _labels.is_consecutive(across)
        if not unnamed or sample_numbers or len(across) >= len(down):
            return False
    elif unnamed:
        under_names = table.labels and not consecutive
        if table.width == 2 or under_names or _is_smoother_down(table.values[:, 1:]):
            return True
    raise ValueError(
        f"{table.place(0, 0)}: the column runs evenly from {down[0]:g} to {down[-1]:g}, so it may "
        "hold wavelengths; pass samples_in='columns' if it does, or samples_in='rows'"
    )


def _is_smoother_down(values: Floats) -> bool:
    """Whether values bend less down a column than along a row, as a spectrum's do."""
    corner = np.nan_to_num(values[:500, :500], posinf=0, neginf=0).clip(-1e100, 1e100)
    order = min(2, min(corner.shape) - 1)
    down, along = (np.abs(np.diff(corner, order, axis)).mean() for axis in (0, 1))
    return bool(2 * down < along)


def _refuse_long_form(table: Table, axis: int) -> None:
    column = table.values[np.isfinite(table.values[:, axis]), axis]
    if len(np.unique(column)) <= len(column) / 2 and len(column):
        raise ValueError(
            f"{table.place(0, axis)}: the wavelengths repeat, as in a table with one reading to a "
            "line; pivot it to one spectrum for each row or column, or pass samples_in='rows'"
        )


def _without_repeated_axes(table: Table, axis: int, samples: list[int]) -> list[int]:
    """Leave out the copies of the axis, where each spectrum is a pair of columns."""
    kept = []
    for j in samples:
        same = table.values[:, j] == table.values[:, axis]
        if not (same.all() or _labels.names_axis(table.label(j))):
            kept.append(j)
        elif not same.all() and table.label(j) == table.label(axis):
            raise ValueError(
                f"{table.place(int(same.argmin()), j)}: this axis differs from the one in column "
                f"{axis + 1}; resample the spectra to one axis"
            )
    return kept


def _without_raw_signals(table: Table, samples: list[int]) -> list[int]:
    """Of one spectrum's absorbance, dark and reference signals and the like, keep the first."""
    kinds = [_labels.signal_kind(table.label(j)) for j in samples]
    if len(samples) < 2 or None in kinds or len(set(kinds)) < len(kinds):
        return samples
    derived = [j for j, kind in zip(samples, kinds, strict=True) if _labels.is_derived(kind)]
    if len(derived) != 1:
        raise ValueError(
            f"{table.path} seems to hold several signals of one scan; pick with spectra= from "
            + abridge([repr(table.label(j)) for j in samples])
        )
    return derived


def _sample_names(table: Table, samples: list[int]) -> list[str] | None:
    if not table.labels:
        return None
    names = [table.labels[j] for j in samples]
    if len(names) == 1 or len(set(names)) > 1:
        return names
    # All are called "Abs" or the like. Names may stand above, over each pair of columns.
    above = table.dialect.cells(table.lines[table.header - 1]) if table.header else []
    names = ["".join(above[j - 1 : j + 1]) for j in samples]
    return names if all(names) else None
