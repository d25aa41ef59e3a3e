"""A validated model of one property, and all that can be done with it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._cross_validation import CrossValidation, Rule
from ._dataset import Dataset
from ._diagnosis import Diagnosis, Limits, widening
from ._metrics import Evaluation, Metrics, agreement, other_property, slope_of
from ._model import Storable
from ._options import check_switch
from ._pls import PLSModel
from ._references import Referenced, referenced_rows
from ._result import Floats, Indices, Result
from ._summary import summarise
from ._training import Data

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._holdout import Holdout


@dataclass(frozen=True, eq=False, repr=False)
class TrainingRecord(Result):
    """What a calibration remembers of its n rows, in place of X.

    rows : (n,)
        Their positions in the table that was passed, which skip the rows set aside.
    ids
        Their names, or None.
    reference, fitted : (n,)
    scores : (n, A)
    t2, q : (n,)
        Each row's distances under the model of the fold that held it out.
    spectra : (k, p)
        A few raw spectra for the plots, spread over the range of the reference values.
    spectra_reference : (k,)
    """

    rows: Indices
    ids: tuple[str, ...] | None
    reference: Floats
    fitted: Floats
    scores: Floats
    t2: Floats
    q: Floats
    spectra: Floats
    spectra_reference: Floats

    def __repr__(self) -> str:
        return f"Record of {len(self.rows)} calibration rows: {', '.join(self.__dict__)}"


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Storable):
    """A PLS model of one property with its validation, as `calibrate` returns it.

    model, cv
        The model fitted on all rows, and the cross-validation that chose its size.
    rule
        The rule that chose; None if `n_components` was given.
    limits
        Behind the intervals and flags of `diagnose`.
    training
        Each calibration row's reference value, fitted value, scores and distances.
    scale
        Whether the columns were divided by their standard deviation.
    validation, notes
        In words: how the rows were held out, and what the user should know.
    slope, bias
        The prediction is ``slope * model.predict(X) + bias``. They are 1 and 0 until `adjust`.
    """

    model: PLSModel
    cv: CrossValidation
    rule: Rule | None
    limits: Limits
    training: TrainingRecord
    scale: bool
    validation: str
    notes: tuple[str, ...]
    slope: float = 1.0
    bias: float = 0.0

    @property
    def n_components(self) -> int:
        """0 if no model was found; the prediction is then the mean."""
        return self.model.n_components

    @property
    def target_name(self) -> str:
        """The name of the property; "y" if it has none."""
        return self.model.target_names[0] if self.model.target_names else "y"

    @property
    def metrics(self) -> Metrics:
        """The figures of the fit and of the cross-validation."""
        held_out = self.cv.predictions[self.n_components]
        return Metrics.of(
            self.training.reference, self.training.fitted, held_out, self.n_components
        )

    def predict(self, X: Data, *, n_threads: int | None = None) -> Any:
        """Predict from raw spectra: (n,) from a table, a float from one spectrum."""
        return self.slope * self.model.predict(X, n_threads=n_threads) + self.bias

    def diagnose(self, X: Data, *, n_threads: int | None = None) -> Diagnosis:
        """Predict from raw spectra, with a 95% interval, T², Q and an outlier flag for each."""
        values, t2, q = self.model._assess(X, n_threads)
        return self._judge(values[:, 0], t2, q)

    def evaluate(self, X: Data, y: ArrayLike | None = None) -> Evaluation:
        """Compare predictions with the reference values of a test set. NaN ones are set aside."""
        test, raw, diagnosis = self._diagnose_referenced(X, y)
        reference = test.data.Y[:, 0].copy()
        # Only the same spectrum gives the same prediction to the last bit. An ID alone proves
        # nothing, since two files may both count from 1.
        seen = np.isin(raw, self.training.fitted) & (self.n_components > 0)
        if test.ids and self.training.ids:
            known = set(zip(self.training.ids, self.training.reference, strict=True))
            seen |= [bool(row[0]) and row in known for row in zip(test.ids, reference, strict=True)]
        figures = agreement(diagnosis.value, reference)
        names = row_names(test.ids, test.rows)
        n_set_aside = len(test.table.X) - len(raw)
        targets = (*self.model.target_names, *test.data.target_names)
        return Evaluation(*figures, reference, diagnosis, names, seen, n_set_aside, targets)

    def adjust(
        self, X: Data, y: ArrayLike | None = None, *, bias_only: bool = False
    ) -> "Calibration":
        """A copy whose `slope` and `bias` make the predictions fit a few reference samples.

        The model and its limits stay as they are, and an earlier adjustment is replaced. A slope
        needs three samples or more that span the range; `bias_only` keeps it at 1.
        """
        samples, raw, _ = self._diagnose_referenced(X, y)
        reference = samples.data.Y[:, 0]
        for remark in other_property((*self.model.target_names, *samples.data.target_names)):
            warnings.warn(remark, stacklevel=2)
        slope = 1.0
        if not check_switch("bias_only", bias_only):
            error = float(self.cv.rmsecv[self.n_components])
            if len(raw) < 3 or np.ptp(raw) <= 2 * error or np.ptp(reference) == 0:
                raise ValueError(
                    "a slope needs 3 or more samples with different reference values, whose "
                    f"predictions span over twice the RMSECV of {error:.3g}; these {len(raw)} span "
                    f"{np.ptp(raw):.3g}. Add high and low samples, or pass bias_only=True"
                )
            slope = slope_of(raw, reference)
        return replace(self, slope=slope, bias=float(reference.mean() - slope * raw.mean()))

    def plot(
        self,
        kind: str | None = None,
        *,
        ax: "Axes | None" = None,
        test: Dataset | Evaluation | None = None,
    ) -> Any:
        """Draw one plot and return its axes; or, given no `kind` or `ax`, a figure of six.

        `kind` is "spectra", "preprocessed", "rmsecv", "q2", "fit", "predicted" (cross-validated;
        the default), "test", "residuals", "scores", "outliers", "coefficients" or "vip". A `test`
        set is needed for "test", and is added to "predicted", "residuals" and "outliers".
        """
        from ._plots import plot_calibration

        return plot_calibration(self, kind, ax, self._as_evaluation(test))

    def report(
        self,
        path: str | PathLike[str],
        *,
        test: Dataset | Evaluation | None = None,
        holdout: "Holdout | None" = None,
        title: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        """Write one self-contained ``.html`` page, with a `test` set or `holdout` if there is one.

        `notes` are lines of your own, such as the instrument and the reference method.
        """
        from ._report import write_report

        lines = [notes] if isinstance(notes, str) else notes
        write_report(self, path, self._as_evaluation(test), holdout, title, lines)

    def __repr__(self) -> str:
        return summarise(self)

    def _judge(self, raw: Floats, t2: Floats, q: Floats) -> Diagnosis:
        value = self.slope * raw + self.bias
        half_width = abs(self.slope) * self.limits.interval * widening(t2, self.model.n_samples)
        outlier = ~((t2 <= self.limits.t2) & (q <= self.limits.q))  # an overflow is one, too
        return Diagnosis(value, value - half_width, value + half_width, t2, q, outlier)

    def _held_out(self) -> Diagnosis:
        """The calibration rows as their folds saw them, before any adjustment."""
        unadjusted = replace(self, slope=1.0, bias=0.0)
        record = self.training
        return unadjusted._judge(self.cv.predictions[self.n_components], record.t2, record.q)

    def _diagnose_referenced(
        self, X: Data, y: ArrayLike | None
    ) -> tuple[Referenced, Floats, Diagnosis]:
        """The rows with a reference value, their unadjusted predictions and their diagnosis."""
        if isinstance(X, Dataset):
            if y is None and len(X.target_names) > 1:
                X = X.with_target(self.target_name)
            spectra: Data = X
        else:
            spectra = self.model.channels.align(X)[0]
        known = referenced_rows(spectra, None if y is None else _at_least_1d(y))
        values, t2, q = (part[known.rows] for part in self.model._assess(spectra))
        return known, values[:, 0], self._judge(values[:, 0], t2, q)

    def _as_evaluation(self, test: Dataset | Evaluation | None) -> Evaluation | None:
        if test is None or isinstance(test, Evaluation):
            return test
        if not isinstance(test, Dataset):
            raise ValueError("test must be a Dataset, or the result of evaluate(X, y)")
        return self.evaluate(test)


def row_names(ids: Sequence[str] | None, rows: Indices) -> tuple[str, ...]:
    """The IDs or, for people to read, the rows' numbers counted from 1."""
    return tuple(ids) if ids else tuple(str(row + 1) for row in rows.tolist())


def _at_least_1d(y: Any) -> Any:
    return [y] if np.isscalar(y) else y
