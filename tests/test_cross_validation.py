"""`cross_validate` against a loop that deletes the held-out rows and fits again."""

import csv
import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from backends import FORMS, INSTRUCTION_SETS, assert_near, backend, forms_for
from latentfit._cross_validation import run_folds
from latentfit._native import kernels
from latentfit._training import training_data
from reference import held_out, nipals
from synthetic import spectra

CASES = {
    "wide, one out": (spectra(31, 75), np.arange(31)),
    "tall, one out, three targets": (spectra(101, 19, 3), np.arange(101)),
    "groups of three": (spectra(60, 45), np.arange(60) // 3),
    "uneven folds": (spectra(530, 140, 2), np.minimum(np.arange(530) % 7, 3)),
}


@functools.cache
def expected_for(case, scale):
    (X, y), folds = CASES[case]
    fitted = nipals(X, y, 6, scale, scale).predict(X)
    return *held_out(X, y, folds, 6, scale=scale, scale_y=scale), ((fitted - y) ** 2).sum(axis=1)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize(("scale", "form"), [(s, f) for s in (False, True) for f in forms_for(s)])
@pytest.mark.parametrize("case", CASES)
def test_every_form_agrees_with_refitting(instruction_set, scale, form, case):
    (X, y), folds = CASES[case]
    predictions, t2, q, rss = expected_for(case, scale)
    with backend(instruction_set, form):
        cv, *distances = run_folds(
            training_data(X, y), folds, 6, scale, scale, (), None, distances=form != "samples"
        )
    assert_near(cv.predictions, predictions, y, 1e-9)
    if form != "samples":  # which has no loadings
        assert_allclose(distances, [t2, q], rtol=1e-6)
    assert_allclose(cv.press, ((predictions - y) ** 2).sum(axis=1))
    assert_allclose(cv.bias, (predictions - y).mean(axis=1), atol=1e-9)
    assert_allclose(cv.rss, rss)


@given(st.integers(6, 30), st.integers(1, 30), st.integers(1, 3), st.booleans(), st.data())
def test_any_small_shape_and_folds(n, p, m, scale, data):
    rng = np.random.default_rng([n, p, m])
    X, Y = rng.normal(3, 1, (n, p)) * rng.uniform(0.2, 5, p), rng.normal(size=(n, m))
    folds = rng.permutation(n) % data.draw(st.integers(2, n))
    count = data.draw(st.integers(1, min(n - np.bincount(folds).max() - 1, p, 6)))
    with backend(form=data.draw(st.sampled_from(forms_for(scale)))):
        cv = lf.cross_validate(X, Y, max_components=count, cv=folds, scale=scale)
    assert_near(cv.predictions, held_out(X, Y, folds, count, scale=scale)[0], Y)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("target", ["fat", ["fat", "water", "protein"]])
def test_keeps_its_digits_on_collinear_spectra(scale, target):
    data = lf.load_tecator(target)
    folds = np.arange(len(data)) % 20
    expected = held_out(data.X, data.y, folds, 50, scale=scale, dtype=np.longdouble)[0]
    for instruction_set, form in itertools.product(INSTRUCTION_SETS, forms_for(scale)):
        for count in (12, 14, 16, 20, 30, 50):
            with backend(instruction_set, form):
                cv = lf.cross_validate(data, max_components=count, cv=folds, scale=scale)
            assert_near(cv.predictions, expected[: count + 1], data.y)


@pytest.mark.parametrize(("count", "n_refitted"), [(10, 0), (30, 216)])
def test_falls_back_only_where_digits_are_short(count, n_refitted):
    data = lf.load_tecator(["fat"])
    options = count, False, False, False, 1, None, "rotated"
    result = kernels.cross_validate(data.X, data.y, np.arange(215), *options)
    assert result["n_refitted"] == n_refitted


def test_matches_r_pls(shared_data, load_table):
    with (shared_data / "tables" / "r-pls-expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows
    for (name, targets, scale, cv), group in itertools.groupby(
        rows, lambda row: (row["set"], row["targets"].split("+"), row["scale"], row["cv"])
    ):
        group = list(group)
        X, Y = load_table(name, targets)
        result = lf.cross_validate(
            X,
            Y,
            max_components=max(int(row["n_components"]) for row in group),
            cv="loo" if cv == "loo" else np.arange(len(X)) % 5,
            scale=scale == "true",
        )
        for row in group:
            at = int(row["n_components"]), targets.index(row["target"])
            assert result.rmsecv[at] == pytest.approx(float(row["rmsecv"]), rel=1e-6), row
            assert np.sqrt(result.rss[at] / len(X)) == pytest.approx(float(row["rmsec"]), rel=1e-6)


def test_gasoline(load_table):
    cv = lf.cross_validate(*load_table("gasoline", "octane"), max_components=10)
    assert_allclose(cv.rmsecv[:4], [1.54299, 1.328167, 0.381309, 0.257894], atol=1e-6)
    assert [cv.select(rule) for rule in ("f_test", "one_sigma", "min_press", "q2")] == [6, 4, 7, 3]


def test_q2_follows_its_formulas():
    cv = lf.cross_validate(*spectra(30, 20), max_components=4)
    assert_allclose(cv.q2, 1 - cv.press / cv.rss[0])
    assert_allclose(cv.q2_step, [np.nan, *(1 - cv.press[1:] / cv.rss[:-1])])
    assert "Components by rule" in repr(cv)


def test_shuffled_folds_keep_groups_whole_and_follow_the_seed():
    X, y = spectra(60, 10)
    groups = [f"sample {i // 3}" for i in range(60)]
    first, again, other = (
        lf.cross_validate(X, y, max_components=2, cv=4, groups=groups, seed=seed).folds
        for seed in (0, 0, 1)
    )
    assert_array_equal(np.bincount(first), 15)
    assert_array_equal(first, np.repeat(first[::3], 3))
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("form", FORMS)
def test_a_held_out_target_cannot_reach_its_own_prediction(form):
    X, y = spectra(40, 25)
    changed = y.copy()
    changed[7] += 5
    with backend(form=form):
        before, after = (lf.cross_validate(X, v, max_components=8) for v in (y, changed))
    assert_near(after.predictions[:, 7], before.predictions[:, 7], y, 1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": "kfold"}, 'cv must be "loo"'),
        ({"cv": 1}, "at least 2"),
        ({"cv": 13}, "only 12 rows"),
        ({"cv": [0] * 12}, "at least two folds"),
        ({"cv": [0, 1]}, "a label for each of 12 rows"),
        ({"groups": [np.nan] + [1, 2] * 5 + [3]}, "no label for row 0"),
        ({"cv": [0, 1] * 6, "groups": np.arange(12) // 2}, "splits the group"),
        ({"scale": "false"}, "scale must be True or False"),
        ({"n_threads": 0}, "n_threads must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        lf.cross_validate(*spectra(12, 5), max_components=2, **options)


def test_a_progress_bar_goes_to_standard_error(capsys):
    lf.cross_validate(*spectra(12, 5), max_components=2, progress=True)
    printed = capsys.readouterr()
    assert "Cross-validating" in printed.err
    assert not printed.out
