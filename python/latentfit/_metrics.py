"""The figures of merit. docs/calibration.md gives each one's formula."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._diagnosis import Diagnosis
from ._result import Floats, Result, format_table


@dataclass(frozen=True, eq=False, repr=False)
class Metrics(Result):
    """The figures of a calibration, before any adjustment. One that is undefined is NaN.

    `rmsec`, `sec` and `r2` describe the fit to the `n` calibration rows. `rmsecv`, `bias`,
    `secv`, `slope`, `q2` and `rpd` describe their cross-validation.
    """

    n: int
    rmsec: float
    sec: float
    r2: float
    rmsecv: float
    bias: float
    secv: float
    slope: float
    q2: float
    rpd: float

    @classmethod
    def of(
        cls, reference: Floats, fitted: Floats, held_out: Floats, n_components: int
    ) -> "Metrics":
        n = len(reference)
        rmsec, _, _, _, r2, _ = agreement(fitted, reference)
        sec = rmsec * math.sqrt(_ratio(n, n - n_components - 1))
        return cls(n, rmsec, sec, r2, *agreement(held_out, reference))

    def _labelled(self) -> dict[str, float]:
        labels = ["RMSEC", "SEC", "R²", "RMSECV", "bias", "SECV", "slope", "Q²", "RPD"]
        return {label: getattr(self, label.lower().replace("²", "2")) for label in labels}

    def __repr__(self) -> str:
        figures = self._labelled()
        return format_table(list(figures), [list(figures.values())])


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """How a calibration does on `n` test rows, as `Calibration.evaluate` returns it.

    The figures are `rmsep`, `bias`, `sep`, `slope`, `r2`, `rpd` and `coverage`; one that is
    undefined is NaN. `reference`, `predicted`, `diagnosis` and `ids` describe each row, and
    `seen` marks those that repeat a calibration row, and so are no test.
    """

    rmsep: float
    bias: float
    sep: float
    slope: float
    r2: float
    rpd: float
    reference: Floats
    diagnosis: Diagnosis
    ids: tuple[str, ...]
    seen: NDArray[np.bool_]
    n_set_aside: int
    _target_names: tuple[str, ...]  # the calibration's, then the test set's, where they have one

    @property
    def n(self) -> int:
        return len(self.reference)

    @property
    def predicted(self) -> Floats:
        return self.diagnosis.value

    @property
    def coverage(self) -> float:
        """The share of the reference values that lie inside their 95% interval."""
        lower, upper = self.diagnosis.lower, self.diagnosis.upper
        return float(np.mean((lower <= self.reference) & (self.reference <= upper)))

    def _labelled(self) -> dict[str, float]:
        labels = ["RMSEP", "bias", "SEP", "slope", "R²", "RPD"]
        return {label: getattr(self, label.lower().replace("²", "2")) for label in labels}

    def _remarks(self) -> list[str]:
        remarks = [
            f"Inside their 95% interval: {self.coverage:.1%}. "
            f"Flagged as outliers, and counted all the same: {self.diagnosis.outlier.sum()}."
        ]
        remarks += other_property(self._target_names)
        if self.n_set_aside:
            remarks.append(f"Rows set aside for lack of a reference value: {self.n_set_aside}.")
        if self.seen.all():
            remarks.append("This is no independent test: every row repeats a calibration row.")
        elif self.seen.any():
            rmsep = agreement(self.predicted[~self.seen], self.reference[~self.seen])[0]
            remarks.append(
                f"Rows that repeat a calibration row: {self.seen.sum()}. "
                f"Without them, RMSEP is {rmsep:.5g}."
            )
        return remarks

    def __repr__(self) -> str:
        figures = self._labelled()
        table = format_table(list(figures), [list(figures.values())])
        return "\n".join([f"Test on {self.n} rows", table, *self._remarks()])


def other_property(names: tuple[str, ...]) -> list[str]:
    """A remark, if the calibration's target and the reference values are named differently."""
    if len({name.casefold() for name in names}) < 2:
        return []
    return [f"The calibration is for {names[0]!r}, but these values are {names[1]!r}."]


def agreement(
    predicted: Floats, reference: Floats
) -> tuple[float, float, float, float, float, float]:
    """Root mean square error, bias, standard error about the bias, slope, R² and RPD."""
    n = len(reference)
    residuals = predicted - reference
    sse, total = float(np.square(residuals).sum()), _sum_of_squares(reference)
    standard_error = math.sqrt(_ratio(_sum_of_squares(residuals), n - 1))
    return (
        math.sqrt(sse / n),
        float(residuals.mean()),
        standard_error,
        slope_of(predicted, reference),
        1 - _ratio(sse, total),
        _ratio(math.sqrt(_ratio(total, n - 1)), standard_error),
    )


def slope_of(predicted: Floats, reference: Floats) -> float:
    """The least-squares slope of the reference values on the predictions."""
    products = (predicted - predicted.mean()) * (reference - reference.mean())
    return _ratio(float(products.sum()), _sum_of_squares(predicted))


def _sum_of_squares(values: Floats) -> float:
    """About the mean. The shift makes it exactly 0 for equal values."""
    return float((values - values[0]).var()) * len(values)


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else math.nan
