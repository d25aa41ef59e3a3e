"""Intervals and outlier flags for new spectra, set from held-out residuals."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ._result import Floats, Result, format_table

COVERAGE = 0.95
_WITHIN_LIMIT, _Z_WITHIN_LIMIT = 0.99, 2.326  # the share of ordinary rows, and its normal quantile
_Z_GROSS = 4.0
_ENOUGH_FOR_A_QUANTILE = 100
_QUARTILE_RANGE_OF_A_NORMAL = 1.349


@dataclass(frozen=True, eq=False, repr=False)
class Limits(Result):
    """A spectrum is an outlier if its T² is above `t2` or its Q is above `q`.

    Its 95% interval is ``value ± interval · sqrt(1 + 1/n + T² / (n - 1))``.
    """

    t2: float
    q: float
    interval: float

    def __repr__(self) -> str:
        return format_table(["T²", "Q", "interval"], [(self.t2, self.q, self.interval)])


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Result):
    """What `Calibration.diagnose` finds; each array is (n,).

    value, lower, upper
        The prediction and its 95% interval. The interval does not hold for an outlier.
    t2
        Hotelling's T²: how extreme the spectrum is in the directions that the model knows.
    q
        The sum of squares of what the model's components leave of the spectrum.
    outlier
        Whether either is above its limit.
    """

    value: Floats
    lower: Floats
    upper: Floats
    t2: Floats
    q: Floats
    outlier: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.value)

    def __repr__(self) -> str:
        shown = 10
        columns = self.value, self.lower, self.upper, self.t2, self.q
        rows = [
            (row, *(column[row] for column in columns), "yes" if self.outlier[row] else "no")
            for row in range(min(len(self), shown))
        ]
        table = format_table(["row", "value", "lower", "upper", "T²", "Q", "outlier"], rows)
        more = f"\n… and {len(self) - shown} more" if len(self) > shown else ""
        return f"{table}{more}\nOutliers: {self.outlier.sum()} of {len(self)}"


def widening(t2: Floats, n: int) -> Floats:
    """``sqrt(1 + leverage)``: how much more a prediction errs, the farther from the centre."""
    return np.sqrt(1 + 1 / n + t2 / (n - 1))


def set_limits(
    residuals: Floats, t2: Floats, q: Floats, q_floor: float, n_samples: int, n_components: int
) -> Limits:
    """Limits from each row's residual, T² and Q under the model that did not see it.

    `n_samples` counts the independent samples among the rows.
    """
    return Limits(
        _distance_limit(t2, n_samples),
        max(_distance_limit(q, n_samples), q_floor),
        _error_limit(abs(residuals) / widening(t2, len(t2)), n_samples - n_components - 1),
    )


def _error_limit(errors: Floats, degrees_of_freedom: int) -> float:
    limit = _quantile(np.sort(errors), COVERAGE)
    if degrees_of_freedom >= _ENOUGH_FOR_A_QUANTILE:
        return limit
    # The tail of so few errors is a poor guide, and choosing the components has flattered it.
    student = student_factor(max(degrees_of_freedom, 1))
    return max(limit, student * math.sqrt(np.square(errors).mean()))


@cache
def student_factor(degrees_of_freedom: int) -> float:
    """The 95% point of Student's |t|. Importing SciPy for it would cost more than a calibration.

    With ``t = √ν · tan θ``, the density of θ is proportional to ``cos θ ^ (ν - 1)``.
    """
    edges = np.linspace(0, math.pi / 2, 4001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (degrees_of_freedom - 1))
    angle = np.interp(COVERAGE * mass[-1], mass, edges[1:])
    return math.sqrt(degrees_of_freedom) * math.tan(angle)


def _distance_limit(distances: Floats, n_samples: int) -> float:
    """The 99% point of the distances, without the gross outliers, which would blind the flag.

    Real distances have longer tails than χ² or F, so the point is taken from the data. A log-normal
    law, fitted to the quartiles, says what is gross and helps out where the samples are too few.
    """
    ordered = np.sort(distances)
    low, median, high = (_quantile(ordered, share) for share in (0.25, 0.5, 0.75))
    if not 0 < low < high:
        return _quantile(ordered, _WITHIN_LIMIT)
    spread = min(math.log(high / low) / _QUARTILE_RANGE_OF_A_NORMAL, 10.0)
    limit = _quantile(ordered[ordered <= median * math.exp(_Z_GROSS * spread)], _WITHIN_LIMIT)
    if n_samples >= _ENOUGH_FOR_A_QUANTILE:
        return limit
    return max(limit, median * math.exp(_Z_WITHIN_LIMIT * spread * math.sqrt(1 + 1 / n_samples)))


def _quantile(ordered: Floats, share: float) -> float:
    """A new value falls below the k-th of n with probability k / (n + 1)."""
    n = len(ordered)
    return float(np.interp(share * (n + 1), np.arange(1, n + 1), ordered))
