"""Cross-validation of PLS for every number of components at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Numbers
from ._folds import Folds, assign_folds
from ._native import kernels, require_memory, thread_count
from ._options import check_count, check_number, check_switch
from ._pls import check_components
from ._progress import ProgressBar, Report
from ._result import Floats, Indices, Result, format_table
from ._samples import declared_samples, group_numbers
from ._steps import Preprocessing, Step
from ._training import Data, Training, training_data

Rule: TypeAlias = Literal["f_test", "one_sigma", "min_press", "q2"]
RULES: tuple[Rule, ...] = get_args(Rule)


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """The outcome of `cross_validate`.

    All but `folds` are indexed by the number of components h, from 0 (the training mean) to A.
    With a 2-D y they have a last dimension of m targets.

    predictions : (A + 1, n)
        The held-out predictions, in the rows' own order.
    press, bias : (A + 1,)
        The sum of squares, and the mean, of the held-out residuals.
    rss : (A + 1,)
        The residual sum of squares of the model fitted on all rows.
    folds : (n,)
        The fold that held out each row.
    """

    predictions: Floats
    press: Floats
    bias: Floats
    rss: Floats
    folds: Indices

    @property
    def max_components(self) -> int:
        return len(self.press) - 1

    @property
    def rmsecv(self) -> Floats:
        """``sqrt(press / n)``."""
        return np.sqrt(self.press / len(self.folds))

    @property
    def q2(self) -> Floats:
        """``1 - press[h] / rss[0]``; NaN for a constant target."""
        return _one_minus_ratio(self.press, self.rss[0])

    @property
    def q2_step(self) -> Floats:
        """``1 - press[h] / rss[h - 1]``; NaN at 0."""
        return _one_minus_ratio(self.press, np.insert(self.rss[:-1], 0, np.nan, axis=0))

    def select(self, rule: Rule = "f_test", *, threshold: float | None = None) -> int:
        """Choose the number of components. Ties go to fewer.

        ``"f_test"``
            The fewest h with ``F_cdf(press[h] / min(press); n, n) < threshold`` (0.75).
        ``"one_sigma"``
            The fewest h whose RMSECV is within `threshold` (1) standard errors of the lowest.
        ``"min_press"``
            The lowest PRESS.
        ``"q2"``
            Component 1, then each next one while ``q2_step[h] >= threshold`` (0.0975).

        Several targets are pooled, each divided by its variance.
        """
        check_rule(rule)
        if threshold is not None:
            threshold = check_number("threshold", threshold, allow_zero=rule != "f_test")
            if rule == "min_press":
                raise ValueError('the rule "min_press" takes no threshold')
            if rule != "one_sigma" and threshold >= 1:
                raise ValueError(f"threshold must be below 1 for {rule!r}, not {threshold}")
        press, rss, bias = (a.reshape(len(a), -1) for a in (self.press, self.rss, self.bias))
        return kernels.select_components(
            press, rss, bias, len(self.folds), RULES.index(rule), threshold
        )

    def __repr__(self) -> str:
        figures = {"RMSECV": self.rmsecv, "Q²": self.q2}
        if self.press.ndim == 1:
            figures = {"PRESS": self.press, "RSS": self.rss, **figures, "Q² step": self.q2_step}
            header = list(figures)
        else:
            header = [f"{name}[{j}]" for name in figures for j in range(self.press.shape[1])]
        rows = [(h, *row) for h, row in enumerate(np.column_stack(list(figures.values())))]
        choices = ", ".join(f"{rule} {self.select(rule)}" for rule in RULES)
        return (
            f"Cross-validation of {len(self.folds)} rows in {self.folds.max() + 1} folds\n"
            f"{format_table(['components', *header], rows)}\n"
            f"Components by rule: {choices}"
        )


def check_rule(rule: object) -> None:
    if rule not in RULES:
        raise ValueError(f"rule must be one of {', '.join(map(repr, RULES))}, not {rule!r}")


def _one_minus_ratio(numerator: Floats, denominator: Floats) -> Floats:
    return 1 - numerator / np.where(denominator > 0, denominator, np.nan)


def cross_validate(
    X: Data,
    y: ArrayLike | None = None,
    *,
    max_components: int,
    cv: Folds = "loo",
    groups: ArrayLike | None = None,
    scale: bool = False,
    scale_y: bool = False,
    preprocess: Sequence[Step] = (),
    seed: int = 0,
    n_threads: int | None = None,
    progress: bool = False,
) -> CrossValidation:
    """Cross-validate PLS with 0 to `max_components` components.

    Each fold is centred, scaled and preprocessed on its own training rows, so the result equals
    that of deleting the held-out rows and fitting again.

    Parameters
    ----------
    X : (n, p) array, or a Dataset
    y : (n,) or (n, m) array
    max_components
        At most ``min(k - 1, p)``, where the smallest training fold has k rows.
    cv
        "loo" for one row (or group) at a time, a number of shuffled folds, or (n,) fold labels.
    groups : (n,) labels, or the name of one of the Dataset's `columns`
        Rows that share a label, such as the scans of one sample, are held out together. So are
        the rows of a Dataset that share an ID.
    scale, scale_y, preprocess, n_threads
        As in `fit_pls`.
    seed
        Fixes the shuffle of a number of folds.
    progress
        Show a progress bar.
    """
    data = training_data(X, y)
    n = len(data.X)
    # Fold labels are taken as given, so only the groups that come with them are checked.
    is_plan = isinstance(cv, str | int | np.integer)
    samples = declared_samples(X, groups, n) if is_plan else group_numbers(X, groups, n)
    folds = assign_folds(cv, samples, n, seed)
    with ProgressBar("Cross-validating", progress) as report:
        return run_folds(
            data, folds, max_components, scale, scale_y, preprocess, n_threads, report
        )[0]


def run_folds(
    data: Training,
    folds: Indices,
    max_components: int,
    scale: bool,
    scale_y: bool,
    preprocess: Sequence[Step],
    n_threads: int | None,
    report: Report | None = None,
    *,
    distances: bool = False,
) -> tuple[CrossValidation, Floats, Floats]:
    """Cross-validate on given folds, numbered from 0.

    With `distances`, the two arrays are (A + 1, n): the T² and Q of each row under the model that
    did not see it. Otherwise they are empty.
    """
    max_components = check_count("max_components", max_components)
    switches = check_switch("scale", scale), check_switch("scale_y", scale_y)
    threads = thread_count(n_threads)
    preprocessing, X = Preprocessing.fit(preprocess, data.X, data.channels.axis, n_threads)
    (n, p), m = X.shape, data.Y.shape[1]
    fewest_rows = n - int(np.bincount(folds).max())
    check_components("max_components", max_components, fewest_rows, p, "the smallest training fold")
    n_values = (max_components + 1) * (n * (m + 2 * distances) + 4 * p) + 4 * p * m
    require_memory(n_values, "this cross-validation", "use fewer components or targets")

    def run(X: Numbers, folds: Indices, report: Report | None) -> dict[str, Any]:
        return kernels.cross_validate(
            X, data.Y, folds, max_components, *switches, distances, threads, report
        )

    if not preprocessing.learns:
        result = run(X, folds, report)
    else:
        # A step that learns from data gives every fold its own X, so the folds run one by one.
        # The kernel skips rows labelled -1, and fits all rows only if none is held out or all are.
        result = run(X, np.full(n, -1), None)
        n_folds = int(folds.max()) + 1
        for fold in range(n_folds):
            held_out = folds == fold
            _, X = Preprocessing.fit(preprocess, data.X, data.channels.axis, n_threads, ~held_out)
            part = run(X, np.where(held_out, 0, -1), None)
            for name in ("predictions", "t2", "q") if distances else ("predictions",):
                result[name][:, held_out] = part[name][:, held_out]
            result["press"] += part["press"]
            result["bias"] += part["bias"] * held_out.mean()
            if report:
                report((fold + 1) / n_folds)
    curves = [result[name] for name in ("predictions", "press", "bias", "rss")]
    predictions, press, bias, rss = [a[..., 0] for a in curves] if data.y_is_1d else curves
    return CrossValidation(predictions, press, bias, rss, folds), result["t2"], result["q"]
