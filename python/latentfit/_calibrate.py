"""From spectra and reference values to a calibration, in one call."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._calibration import Calibration, TrainingRecord
from ._channels import Channels
from ._cross_validation import CrossValidation, Rule, check_rule, run_folds
from ._diagnosis import set_limits
from ._folds import Folds, number_labels
from ._options import check_count
from ._pls import check_components, fit_model
from ._progress import ProgressBar, Report
from ._references import Referenced, referenced_rows
from ._result import Floats, Indices
from ._samples import has_unmarked_repeats, number_samples, plan_folds
from ._steps import Preprocessing, Step
from ._training import Data, Training

DEFAULT_MAX_COMPONENTS = 20
NO_MODEL = (
    "No model was found: in cross-validation, no number of components predicts clearly better "
    "than the mean does, so the prediction is the mean."
)
UNMARKED_REPEATS = (
    "Most rows resemble another with the same reference value, but are held out apart from it. "
    "If they are repeat scans, that flatters {}; pass groups or IDs."
)


class Recipe(NamedTuple):
    """The options of `calibrate`."""

    max_components: int | None
    n_components: int | None
    rule: Rule
    cv: Literal["auto"] | Folds
    scale: bool
    preprocess: Sequence[Step]
    seed: int
    n_threads: int | None


def calibrate(
    X: Data,
    y: ArrayLike | None = None,
    *,
    max_components: int | None = None,
    n_components: int | None = None,
    rule: Rule = "f_test",
    cv: Literal["auto"] | Folds = "auto",
    groups: ArrayLike | None = None,
    scale: bool = False,
    preprocess: Sequence[Step] = (),
    seed: int = 0,
    n_threads: int | None = None,
    progress: bool = False,
) -> Calibration:
    """Cross-validate PLS for one property, choose the number of components, and fit.

    Rows that share an ID, a group or an identical spectrum are one sample, and are held out
    together. If no model beats the mean, the calibration has no components, and there is a warning.

    Parameters
    ----------
    X : (n, p) array, or a Dataset
    y : (n,) array
        Rows where it is NaN are set aside.
    max_components
        The most to try. The default is 20, or as many as the data allow.
    n_components
        Use this many, whatever the rule says.
    rule
        How to choose; see `CrossValidation.select`.
    cv
        "auto" leaves out one sample at a time, or above 1,000 samples uses 10 folds. Otherwise
        "loo", a number of folds, or (n,) fold labels, which are used as they are.
    groups : (n,) labels, or the name of one of the Dataset's `columns`
    scale, preprocess, seed, n_threads, progress
        As in `cross_validate`.
    """
    known = referenced_rows(X, y, groups)
    recipe = Recipe(max_components, n_components, rule, cv, scale, preprocess, seed, n_threads)
    with (
        ProgressBar("Cross-validating", progress) as report,
        known.naming_the_users_rows(preprocess),
    ):
        calibration = follow_recipe(known, recipe, report)
    if calibration.n_components == 0:
        warnings.warn(NO_MODEL, stacklevel=2)
    return calibration


def follow_recipe(known: Referenced, recipe: Recipe, report: Report | None) -> Calibration:
    """`calibrate`, which learns from the `known` rows alone."""
    check_rule(recipe.rule)
    raw, threads = known.data, recipe.n_threads
    reference = raw.Y[:, 0].copy()
    samples = number_samples(raw.X, known.ids, known.groups)
    folds, validation = _plan_folds(known, samples, recipe)

    # The spectra are preprocessed once, unless a step has to learn again in each fold.
    preprocessing, X = Preprocessing.fit(recipe.preprocess, raw.X, raw.channels.axis, threads)
    ready = raw._replace(X=X, channels=Channels(X.shape[1]))
    fold_data, fold_steps = (raw, preprocessing.steps) if preprocessing.learns else (ready, ())
    tried, possible = components_to_try(
        recipe.max_components, recipe.n_components, folds, X.shape[1]
    )
    cv, t2, q = run_folds(
        fold_data, folds, tried, recipe.scale, False, fold_steps, threads, report, distances=True
    )

    # Repeats of a sample share its reference value, and add no evidence.
    n_independent = len(set(zip(samples.tolist(), reference.tolist(), strict=True)))
    chosen = recipe.n_components or (
        cv.select(recipe.rule) if _beats_chance(cv, n_independent) else 0
    )
    model = fit_model(ready, chosen, recipe.scale, False, (), threads)
    h = model.n_components
    # Where the components use up the spectrum, Q is only rounding error, in float32 too.
    q_floor = float(np.median(q[0])) * (1e-6 if h == X.shape[1] else 1e-12)
    record = TrainingRecord(
        known.rows,
        known.ids,
        reference,
        model.predict(X, n_threads=threads),
        model.transform(X, n_threads=threads),
        t2[h].copy(),
        q[h].copy(),
        *_spectra_to_show(raw),
    )
    return Calibration(
        model=replace(model, channels=raw.channels, preprocessing=preprocessing),
        cv=cv,
        rule=None if recipe.n_components else recipe.rule,
        limits=set_limits(cv.predictions[h] - reference, t2[h], q[h], q_floor, n_independent, h),
        training=record,
        scale=bool(recipe.scale),
        validation=validation,
        notes=_notes(known, samples, cv, chosen, h, possible),
    )


def _plan_folds(known: Referenced, samples: Indices, recipe: Recipe) -> tuple[Indices, str]:
    """Each row's fold, and the plan in words."""
    cv = recipe.cv
    if np.ndim(cv) > 0:
        cv = number_labels(cv, len(known.table.X), "cv")[known.rows]
    folds, plan = plan_folds(cv, samples, known.groups, recipe.seed)
    if np.ndim(cv) == 0 and samples.max() + 1 < len(samples):
        links = ["an ID"] * bool(known.ids) + ["a group"] * (known.groups is not None)
        plan += f"; rows that share {' or '.join([*links, 'a spectrum'])} are one sample"
    return folds, plan


def components_to_try(
    max_components: int | None, n_components: int | None, folds: Indices, p: int
) -> tuple[int, int]:
    """How many components to cross-validate, and how many the data would allow."""
    fewest_rows = len(folds) - int(np.bincount(folds).max())
    possible = min(fewest_rows - 1, p)
    fixed = 1 if n_components is None else check_count("n_components", n_components)
    check_components("n_components", fixed, fewest_rows, p, "the smallest training fold")
    if max_components is None:
        return max(fixed, min(DEFAULT_MAX_COMPONENTS, possible)), possible
    tried = check_count("max_components", max_components)
    if fixed > tried:
        raise ValueError(f"n_components is {fixed}, above max_components, {tried}; lower it")
    return tried, possible


def _beats_chance(cv: CrossValidation, n: int) -> bool:
    """Whether the best Q² is more than n unrelated samples would reach by luck.

    The test is ``-n · ln(1 - Q²) > 6.63``, the 99% point of χ² with one degree of freedom. A Q²
    above 0.5 passes however few the samples are.
    """
    return bool(cv.press[1:].min() < cv.rss[0] * max(math.exp(-6.63 / n), 0.5))


def _spectra_to_show(data: Training) -> tuple[Floats, Floats]:
    n, p = data.X.shape
    count = min(n, 40, max(3, 20_000 // p))
    rows = np.argsort(data.Y[:, 0], kind="stable")[np.linspace(0, n - 1, count).astype(np.intp)]
    return data.X[rows].astype(np.float64), data.Y[rows, 0]


def _notes(
    known: Referenced, samples: Indices, cv: CrossValidation, chosen: int, h: int, possible: int
) -> tuple[str, ...]:
    notes = []
    if h == 0:
        notes.append(NO_MODEL)
    elif h < chosen:
        notes.append(f"The data hold only {h} components, not {chosen}.")
    elif cv.press.argmin() == cv.max_components:
        more = "raise it" if cv.max_components < possible else "the data allow no more"
        notes.append(f"RMSECV is still falling at max_components = {cv.max_components}; {more}.")
    if set_aside := len(known.table.X) - len(samples):
        notes.append(f"Rows set aside for lack of a reference value: {set_aside}.")
    fold_of_sample = np.empty(len(samples), dtype=np.intp)
    fold_of_sample[samples] = cv.folds
    if split := len(np.unique(samples[fold_of_sample[samples] != cv.folds])):
        notes.append(
            f"Samples whose repeats the given folds keep apart: {split}. That flatters RMSECV."
        )
    elif has_unmarked_repeats(known.data.X, known.data.Y[:, 0], cv.folds):
        notes.append(UNMARKED_REPEATS.format("RMSECV"))
    return tuple(notes)
