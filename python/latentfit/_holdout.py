"""Repeated hold-out: the whole of `calibrate`, tested on rows that it has never seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._calibrate import DEFAULT_MAX_COMPONENTS, UNMARKED_REPEATS, Recipe, follow_recipe
from ._cross_validation import Rule
from ._folds import Folds
from ._native import require_memory
from ._options import check_count
from ._pls import PLSModel
from ._progress import ProgressBar, Report
from ._references import referenced_rows
from ._result import Floats, Indices, Result, format_table
from ._samples import has_unmarked_repeats, number_samples
from ._split import count_test_samples, split_at_random
from ._steps import Step
from ._training import Data

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Holdout(Result):
    """The outcome of `repeated_holdout`. All but `best` and `notes` have an entry for each repeat.

    test_indices
        The test rows, as positions in the table that was passed.
    references, predictions
        Their reference values, and what the repeat's model predicts for them.
    models
        Each fitted on its repeat's training rows.
    notes
        In words: what the user should know.
    """

    test_indices: tuple[Indices, ...]
    references: tuple[Floats, ...]
    predictions: tuple[Floats, ...]
    models: tuple[PLSModel, ...]
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for values in (*self.test_indices, *self.references, *self.predictions):
            values.setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.__post_init__()

    @property
    def n_components(self) -> Indices:
        return np.array([model.n_components for model in self.models])

    @property
    def n_test(self) -> Indices:
        """The number of test rows."""
        return np.array([len(rows) for rows in self.test_indices])

    @property
    def sse(self) -> Floats:
        """The sum of squared errors."""
        return np.array([np.square(errors).sum() for errors in self._residuals()])

    @property
    def rmsep(self) -> Floats:
        """``sqrt(sse / n_test)``."""
        return np.sqrt(self.sse / self.n_test)

    @property
    def standard_error(self) -> Floats:
        """``sqrt(sse / (n_test - 1))``."""
        return np.sqrt(self.sse / (self.n_test - 1))

    @property
    def bias(self) -> Floats:
        """The mean of predicted minus reference."""
        return np.array([errors.mean() for errors in self._residuals()])

    @property
    def best(self) -> int:
        """The repeat, counted from 0, with the lowest RMSEP. It is the luckiest: quote the mean."""
        return int(self.rmsep.argmin())

    def plot(self, kind: Literal["best", "rmsep"] = "best", *, ax: "Axes | None" = None) -> "Axes":
        """Draw the best repeat's predictions, or the RMSEP of every repeat."""
        from ._plots import plot_holdout

        return plot_holdout(self, kind, ax)

    def _residuals(self) -> list[Floats]:
        return [
            ours - theirs for ours, theirs in zip(self.predictions, self.references, strict=True)
        ]

    def _table(self) -> tuple[list[str], list[Sequence[object]]]:
        header = ["repeat", "test rows", "components", "SSE", "RMSEP", "standard error", "bias", ""]
        figures = self.sse, self.rmsep, self.standard_error, self.bias
        best = self.best
        rows: list[Sequence[object]] = [
            (repeat, *row, "best" if repeat == best else "")
            for repeat, row in enumerate(zip(self.n_test, self.n_components, *figures, strict=True))
        ]
        counts = self.n_test, self.n_components
        rows.append(
            ("mean", *(f"{c.mean():.1f}" for c in counts), *(f.mean() for f in figures), "")
        )
        if len(self.models) > 1:
            spread = (f"{c.std(ddof=1):.1f}" for c in counts)
            rows.append(("sd", *spread, *(f.std(ddof=1) for f in figures), ""))
        return header, rows

    def _remarks(self) -> list[str]:
        remarks = [
            f"Expect an RMSEP of {self.rmsep.mean():.4g}, the mean. The best repeat, "
            f"{self.best}, is only the luckiest split."
        ]
        if empty := int((self.n_components == 0).sum()):
            remarks.append(f"No model was found in {empty} of the repeats; they predict the mean.")
        return [*remarks, *self.notes]

    def __repr__(self) -> str:
        title = f"Repeated hold-out: {len(self.models)} random splits"
        return "\n".join([title, format_table(*self._table()), *self._remarks()])


def repeated_holdout(
    X: Data,
    y: ArrayLike | None = None,
    *,
    n_repeats: int = 10,
    test_size: float = 0.3,
    seed: int = 0,
    max_components: int | None = None,
    n_components: int | None = None,
    rule: Rule = "f_test",
    cv: Literal["auto"] | Folds = "auto",
    groups: ArrayLike | None = None,
    scale: bool = False,
    preprocess: Sequence[Step] = (),
    n_threads: int | None = None,
    progress: bool = False,
) -> Holdout:
    """Split at random, `calibrate` on the training rows and predict the rest, `n_repeats` times.

    Each repeat learns its steps, scaling and number of components from its training rows alone.
    `test_size` is a share of the samples or, as an int, their number. Rows that share an ID, a
    group or an identical spectrum stay on one side. The other options are those of `calibrate`.
    """
    n_repeats = check_count("n_repeats", n_repeats)
    known = referenced_rows(X, y, groups)
    n, p = known.data.X.shape
    kept = 3 * n + p * (3 * min(n, p, DEFAULT_MAX_COMPONENTS) + 4)
    require_memory(n_repeats * kept, "these repeats", "lower n_repeats")
    recipe = Recipe(max_components, n_components, rule, cv, scale, preprocess, seed, n_threads)
    samples = number_samples(known.data.X, known.ids, known.groups)
    n_test = count_test_samples(test_size, samples)
    if n_test < 2:
        raise ValueError(f"test_size={test_size} gives one test sample; an error needs two or more")
    rng = np.random.default_rng(check_count("seed", seed, minimum=0))

    def one_repeat(report: Report | None) -> tuple[Indices, Floats, Floats, PLSModel]:
        training, test = (known.take(rows) for rows in split_at_random(samples, n_test, rng))
        model = follow_recipe(training, recipe, report).model
        return test.rows, test.data.Y[:, 0], model.predict(test.data.X, n_threads=n_threads), model

    with ProgressBar("Holding out", progress) as report, known.naming_the_users_rows(preprocess):
        repeats = [one_repeat(_part_of(report, done, n_repeats)) for done in range(n_repeats)]
    rows, references, predictions, models = zip(*repeats, strict=True)
    leaks = has_unmarked_repeats(known.data.X, known.data.Y[:, 0], samples)
    notes = (UNMARKED_REPEATS.format("RMSEP"),) if leaks else ()
    return Holdout(rows, references, predictions, models, notes)


def _part_of(report: Report | None, done: int, total: int) -> Report | None:
    if report is None:
        return None
    report(done / total)
    return lambda fraction: report((done + fraction) / total)
