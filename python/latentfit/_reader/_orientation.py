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
    axis_column: str | int | None,
) -> Table:
    """The table with a sample in each row."""
    if samples_in == "rows":
        return table
    axis = _named_axis(table) if axis_column is None else table.find(axis_column, "axis_column")
    told = samples_in or spectra or axis_column is not None
    if not told and not _runs_down(table, axis, targets):
        return table
    cornered = table.labels is not None and not table.label(0)
    if axis is None and (cornered or not table.is_numeric(0) or _in_steps(_numbers_in(table, 0))):
        axis = 0
    samples = [j for j in range(table.width) if j != axis and _holds_spectrum(table, j, axis)]
    if axis is not None:
        _refuse_long_form(table, axis)
        samples = _without_repeated_axes(table, axis, samples)
    note = f"{table.path.name}: samples run down the columns"
    if spectra is not None:
        samples = [table.find(key, "spectra") for key in spectra]
    else:
        samples = _without_raw_signals(table, samples)
    if not samples:
        raise ValueError(f"{table.path} has an axis but no spectrum; pass it as axis_from=")
    used = {table.label(j) for j in (*samples, axis) if j is not None}
    left = [repr(label) for label in table.labels or () if label and label not in used]
    table.notes.append(note + (f"; left out {abridge(left)} (see spectra=)" if left else ""))
    return table.turn(axis, samples, _sample_names(table, samples))


def _numbers_in(table: Table, j: int) -> Floats:
    return np.extract(np.isfinite(table.values[:, j]), table.values[:, j])


def _in_steps(values: Floats) -> bool:
    return _labels.is_ordered(values) or _labels.is_regular(values)


def _holds_spectrum(table: Table, j: int, axis: int | None) -> bool:
    """Whether a column is more than an index, remarks or padding."""
    column = table.values[:, j]
    if axis is not None and j < axis and _labels.is_consecutive(column):
        return False
    return bool(np.isfinite(column).any() or (table.label(j) and not np.isinf(column).any()))


def _named_axis(table: Table) -> int | None:
    """The column of wavelengths, if its label says so. Pixel numbers are the last choice."""
    labels = enumerate(table.labels or ())
    named = [j for j, label in labels if _labels.names_axis(label) and table.is_numeric(j)]
    return min(named, key=lambda j: _labels.is_counter(table.values[:, j]), default=None)


def _runs_down(table: Table, axis: int | None, targets: Sequence[str | int]) -> bool:
    labels = table.labels or []
    if table.width < 2 or any(not isinstance(t, str) or find_name(t, labels) for t in targets):
        return False
    channels = next(iter(_labels.find_channels(labels)), {})
    across, label = _labels.numbers_of(channels), table.label(min(channels, default=0))
    # Labels such as 1, 2, 3 or S101, S102 may number samples just as well.
    if _labels.is_counter(across) or not (
        label.lstrip("+-")[:1].isdigit() or _labels.is_wavelength(label)
    ):
        across = across[:0]
    if axis is not None:
        # A label such as "ppm" may as well head a reference value, or be the table's corner.
        down = _numbers_in(table, axis)
        in_steps = _in_steps(down) or _labels.is_ordered(down[:20])
        if not len(across):
            return in_steps
        longer = len(down) > len(across) or not _is_surely_axis(across)
        return in_steps and longer and not _labels.is_counter(down)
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
    down, label = _numbers_in(table, 0), table.label(0)
    unnamed, whole = _labels.is_unnamed(label), not (down % 1).any()
    rounded = unnamed and not whole and len(down) >= 50  # too coarsely for even steps
    if not (_labels.is_ordered(down) and (rounded or _labels.is_regular(down))):
        return False
    kinds = [_labels.signal_kind(table.label(j)) for j in range(1, table.width)]
    if _labels.is_counter(down) or (_labels.is_bookkeeping(label) and not unnamed):
        return False
    if all(map(_labels.is_derived, kinds)) and not len(across):
        return True
    consecutive = _labels.is_consecutive(down)  # sample numbers, or steps of 1 nm
    short = len(down) < _SHORTEST_UNNAMED_AXIS
    if short and (consecutive or down.min() < 100):
        return False
    if len(across):
        if not unnamed or (_is_surely_axis(across) and (consecutive or len(across) >= len(down))):
            return False
    elif unnamed:
        if table.labels and not (consecutive or (whole and down.min() < 100)):
            return True
        if not short and (table.width == 2 or _is_smoother_down(table.values[:, 1:])):
            return True
    raise ValueError(
        f"{table.place(0, 0)}: the column runs from {down[0]:g} to {down[-1]:g}, so it may "
        "hold wavelengths; pass samples_in='columns' if it does, or samples_in='rows'"
    )


def _is_surely_axis(across: Floats) -> bool:
    """Whether the numbers in a header are too many, or too even, to be the names of samples."""
    return len(across) >= 100 or (_labels.is_regular(across) and not _labels.is_consecutive(across))


def _is_smoother_down(values: Floats) -> bool:
    """Whether values bend less down a column than along a row, as a spectrum's do."""
    corner = np.nan_to_num(values[:500, :500], posinf=0, neginf=0).clip(-1e100, 1e100)
    order = min(2, min(corner.shape) - 1)
    down, along = (np.abs(np.diff(corner, order, axis)).mean() for axis in (0, 1))
    return bool(2 * down < along)


def _refuse_long_form(table: Table, axis: int) -> None:
    column = _numbers_in(table, axis)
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
    """Of one scan's dark, reference and sample signals, keep what was derived from them."""
    kinds = [_labels.signal_kind(table.label(j)) for j in samples]
    if len(set(kinds) - {None}) < max(2, len(samples) / 2):
        return samples
    derived = [j for j, kind in zip(samples, kinds, strict=True) if _labels.is_derived(kind)]
    if len(derived) != 1 or kinds.count(None) > 1:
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
