"""The preprocessing steps. Each checks its options, and says which operations carry it out."""

import math
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real

import numpy as np

from .._options import check_count
from .._result import Floats
from ._polynomials import filter_table, orthonormal_polynomials
from ._program import Kind, ProgramBuilder

_HIGHEST_ORDER = 20
# A spacing this many times those around it is a gap. One or two dead pixels are not.
_GAP_RATIO = 3.5


class Step:
    """A step that preprocesses each spectrum: `SNV`, `MSC`, `SavGol`, `Detrend` or `Crop`."""

    def _compile(self, builder: ProgramBuilder) -> None:
        raise NotImplementedError

    def _require_channels(self, count: int, fewest: int) -> None:
        if count < fewest:
            raise ValueError(
                f"{self!r} needs at least {fewest} channels, but gets {count}; "
                "X must have a row for each spectrum"
            )


@dataclass(frozen=True)
class SNV(Step):
    """Standard normal variate: each spectrum minus its mean, over its standard deviation."""

    def _compile(self, builder: ProgramBuilder) -> None:
        self._require_channels(builder.count, 2)
        builder.add(Kind.SNV)


@dataclass(frozen=True)
class MSC(Step):
    """Multiplicative scatter correction.

    Each spectrum is fitted as ``a + b · reference``, and becomes ``(x - a) / b``. The reference is
    the mean of the training spectra, so cross-validation learns it inside each fold.
    """

    def _compile(self, builder: ProgramBuilder) -> None:
        self._require_channels(builder.count, 2)
        reference, examples = builder.training_mean()
        level = reference.mean()
        shape = reference - level
        height = np.abs(shape).max()
        # The mean of centred spectra is rounding error, perhaps that of a file with few digits.
        noise = 64 * np.finfo(float).eps * abs(level) + 1e-4 * np.ptp(examples, axis=1).min()
        if not height > noise:
            raise ValueError(
                "MSC() needs a reference with some shape, but the mean training spectrum is flat; "
                "pass spectra that have not been centred"
            )
        spread = height * np.sqrt(np.square(shape / height).mean())
        builder.add(Kind.MSC, table=builder.store(np.append([level, spread], shape / spread)))


@dataclass(frozen=True)
class SavGol(Step):
    """Savitzky-Golay smoothing, or a derivative.

    A polynomial of degree `order` is fitted to each `window` of channels, an odd number. The ends
    use the first and last whole window, as in SciPy's default mode, so no channel is lost.

    A derivative is per channel, towards rising values of the axis. Where the axis has a gap, each
    side is filtered by itself.
    """

    window: int
    order: int = 2
    deriv: int = 0

    def __post_init__(self) -> None:
        _set(self, "window", check_count("window", self.window, minimum=3))
        _set(self, "order", _check_order(self.order))
        _set(self, "deriv", check_count("deriv", self.deriv, minimum=0))
        if self.window % 2 == 0:
            raise ValueError(
                f"window must be odd, to have a middle channel; use {self.window - 1} or "
                f"{self.window + 1}, not {self.window}"
            )
        if self.order >= self.window:
            raise ValueError(f"order is {self.order}, but must be below window, {self.window}")
        if self.deriv > self.order:
            raise ValueError(
                f"deriv is {self.deriv}, but that derivative of a polynomial of order {self.order} "
                "is zero; raise order"
            )

    def _compile(self, builder: ProgramBuilder) -> None:
        self._require_channels(builder.count, self.window)
        axis = builder.axis
        direction = -1 if axis is not None and axis[-1] < axis[0] else 1
        pieces = [range(builder.count)] if axis is None else self._pieces(axis, direction)
        numbers, terms = filter_table(self.window, self.order, self.deriv, direction)
        table = builder.store(numbers)
        derivative = Kind.ODD_DERIVATIVE if self.deriv % 2 else Kind.EVEN_DERIVATIVE
        kind = derivative if self.deriv else Kind.SMOOTH
        for piece in pieces:
            builder.add(kind, piece, reach=self.window // 2, terms=terms, table=table)

    def _pieces(self, axis: Floats, direction: int) -> list[range]:
        """The runs of channels between the gaps of an ordered axis."""
        spacing = direction * (axis[1:] - axis[:-1])
        if spacing.min() < 0:
            j = int(np.argmax(spacing < 0))
            raise ValueError(
                f"{self!r} filters along the axis, which must rise or fall throughout, but it goes "
                f"from {axis[j]:g} to {axis[j + 1]:g} at column {j + 1} (counted from 0); "
                "sort the columns by their axis"
            )
        if spacing.max() <= _GAP_RATIO * spacing.min():
            return [range(len(axis))]
        neighbours = np.maximum(np.append(0, spacing[:-1]), np.append(spacing[1:], 0))
        usual = np.maximum(neighbours, np.median(spacing[spacing > 0]))
        starts = (np.flatnonzero(spacing > _GAP_RATIO * usual) + 1).tolist()
        pieces = [range(*ends) for ends in pairwise([0, *starts, len(axis)])]
        shortest = min(pieces, key=len)
        if len(shortest) < self.window:
            raise ValueError(
                f"{self!r} does not filter across gaps in the axis, and the piece from "
                f"{axis[shortest[0]]:g} to {axis[shortest[-1]]:g} has only {len(shortest)} of the "
                f"{self.window} channels that it needs; crop that piece, or use a smaller window"
            )
        return pieces


@dataclass(frozen=True)
class Detrend(Step):
    """Subtract from each spectrum its least-squares polynomial of degree `order`.

    The polynomial is in the axis, or in the channel number if the data have none.
    """

    order: int = 1

    def __post_init__(self) -> None:
        _set(self, "order", _check_order(self.order))

    def _compile(self, builder: ProgramBuilder) -> None:
        axis = np.arange(float(builder.count)) if builder.axis is None else builder.axis
        self._require_channels(len(np.unique(axis)), self.order + 2)
        basis, _ = orthonormal_polynomials((axis - axis.mean()) / np.ptp(axis), self.order)
        builder.add(Kind.DETREND, terms=self.order, table=builder.store(basis[1:]))


@dataclass(frozen=True)
class Crop(Step):
    """Keep the channels whose axis value is from `low` to `high`, both included.

    The bounds are in the axis's own unit, and may be given in either order.
    """

    low: float
    high: float

    def __post_init__(self) -> None:
        for name, bound in [("low", self.low), ("high", self.high)]:
            if not isinstance(bound, float | int | Real) or not math.isfinite(bound):
                raise ValueError(f"{name} must be a finite number on the axis, not {bound!r}")
        low, high = sorted([float(self.low), float(self.high)])
        _set(self, "low", low)
        _set(self, "high", high)

    def __repr__(self) -> str:
        return f"Crop({str(self.low).removesuffix('.0')}, {str(self.high).removesuffix('.0')})"

    def _compile(self, builder: ProgramBuilder) -> None:
        axis = builder.axis
        if axis is None:
            raise ValueError(
                f"{self!r} needs an axis, and X has none; pass a Dataset with an axis, or a data "
                "frame whose column labels are numbers"
            )
        rounding = 1e-12 * abs(axis)  # a computed axis may hold 0.30000000000000004 for 0.3
        keep = (self.low <= axis + rounding) & (axis - rounding <= self.high)
        if not keep.any():
            raise ValueError(
                f"{self!r} keeps no channel of an axis that runs from {axis.min():g} to "
                f"{axis.max():g}; give the bounds in the axis's unit"
            )
        kept = 0
        ends = np.flatnonzero(np.diff(keep, prepend=False, append=False))
        for start, stop in ends.reshape(-1, 2).tolist():
            if start > kept:
                builder.add(Kind.MOVE, range(start, stop), reach=start - kept)
            kept += stop - start
        builder.count, builder.axis = kept, axis[keep]


STEPS: dict[str, type[Step]] = {step.__name__: step for step in (SNV, MSC, SavGol, Detrend, Crop)}


def _set(step: Step, name: str, value: float) -> None:
    """Replace an option of a frozen step by its checked form, a plain int or float."""
    object.__setattr__(step, name, value)


def _check_order(order: object) -> int:
    order = check_count("order", order, minimum=0)
    if order > _HIGHEST_ORDER:
        raise ValueError(f"order must be at most {_HIGHEST_ORDER}, not {order}")
    return order
