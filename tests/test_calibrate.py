"""`calibrate`: its folds, its choice, its figures and what it says."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from reference import held_out, nipals
from synthetic import spectra

X, Y = spectra(50, 60)


@pytest.mark.parametrize("scale", [False, True])
def test_equals_deleting_rows_and_refitting(scale):
    cal = lf.calibrate(X, Y, max_components=8, scale=scale)
    predictions, t2, q = held_out(X, Y, np.arange(50), 8, scale=scale)
    h = cal.n_components
    assert h == cal.cv.select("f_test") > 0
    assert_allclose(cal.cv.predictions, predictions, rtol=1e-9)
    assert_allclose(cal.training.t2, t2[h], rtol=1e-6)
    assert_allclose(cal.training.q, q[h], rtol=1e-6)
    assert_allclose(cal.predict(X), nipals(X, Y, h, scale).predict(X)[h], rtol=1e-9)


def test_msc_learns_its_reference_inside_each_fold():
    def msc(rows, reference):
        slope, offset = np.polyfit(reference, rows.T, 1)
        return (rows - offset[:, None]) / slope[:, None]

    cal = lf.calibrate(X, Y, n_components=4, cv=3, preprocess=[lf.MSC()])
    for fold in range(3):
        out = cal.cv.folds == fold
        corrected = msc(X, X[~out].mean(axis=0))
        expected = nipals(corrected[~out], Y[~out], 4).predict(corrected[out])[4]
        assert_allclose(cal.cv.predictions[4, out], expected, rtol=1e-9)


def test_steps_travel_with_the_model():
    steps = [lf.SNV(), lf.SavGol(7, deriv=1), lf.Crop(10, 40)]
    data = lf.Dataset(X, Y, axis=np.arange(60))
    cal = lf.calibrate(data, preprocess=steps)
    model = lf.fit_pls(data, n_components=cal.n_components, preprocess=steps)
    assert_array_equal(cal.predict(X), model.predict(X))
    assert cal.predict(X[3]) == cal.training.fitted[3]


def test_figures_follow_their_formulas():
    cal = lf.calibrate(X, Y, n_components=5)
    fit, cv, total = cal.predict(X) - Y, cal.cv.predictions[5] - Y, Y.var() * 50
    expected = {
        "rmsec": np.sqrt(fit @ fit / 50),
        "sec": np.sqrt(fit @ fit / 44),
        "r2": 1 - fit @ fit / total,
        "rmsecv": cal.cv.rmsecv[5],
        "bias": cv.mean(),
        "secv": cv.std(ddof=1),
        "slope": np.polyfit(cv + Y, Y, 1)[0],
        "q2": cal.cv.q2[5],
        "rpd": Y.std(ddof=1) / cv.std(ddof=1),
    }
    assert {name: getattr(cal.metrics, name) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("link", ["ids", "groups", "column"])
def test_three_scans_of_a_sample_are_left_out_together(link):
    rng = np.random.default_rng(0)
    base = spectra(20, 200, noise=0.02)[0]
    y = base[:, 50] + rng.normal(0, 0.03, 20)
    labels = np.repeat(np.arange(20), 3)
    scans, y = base[labels] + rng.normal(0, 1e-4, (60, 200)), y[labels]
    cal = {
        "ids": lambda: lf.calibrate(lf.Dataset(scans, y, ids=labels)),
        "groups": lambda: lf.calibrate(scans, y, groups=labels),
        "column": lambda: lf.calibrate(lf.Dataset(scans, y, columns={"Lot": labels}), groups="lot"),
    }[link]()
    assert_array_equal(cal.cv.folds, labels)
    assert cal.metrics.rmsecv > 10 * lf.calibrate(scans, y).metrics.rmsecv
    assert "20 samples" in str(cal)


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), min_size=12, max_size=12))
def test_a_sample_is_a_chain_of_ids_and_spectra(extra):
    rows, ids = np.array([(j, j) for j in range(40)] + extra).T
    folds = lf.calibrate(lf.Dataset(X[rows], Y[rows], ids=ids), n_components=1).cv.folds
    linked = (rows[:, None] == rows) | (ids[:, None] == ids)
    for _ in range(6):
        linked = linked @ linked
    assert_array_equal(folds[:, None] == folds, linked)


def test_given_folds_that_split_a_sample_are_pointed_out():
    rows = np.r_[0:50, 0]
    cal = lf.calibrate(X[rows], Y[rows], cv=np.arange(51) % 3)
    assert "keep apart: 1" in str(cal)


@pytest.mark.parametrize(("n", "n_folds"), [(1000, 1000), (1001, 10)])
def test_auto_turns_to_ten_folds(n, n_folds):
    cal = lf.calibrate(*spectra(n, 10), max_components=3)
    assert cal.cv.folds.max() + 1 == n_folds


def test_rows_without_a_reference_are_set_aside():
    y = np.where(np.arange(50) % 5 == 0, np.nan, Y)
    known = ~np.isnan(y)
    cal = lf.calibrate(X, y)
    assert_array_equal(cal.predict(X), lf.calibrate(X[known], y[known]).predict(X))
    assert_array_equal(cal.training.rows, np.flatnonzero(known))
    assert "lack of a reference value: 10" in str(cal)


@pytest.mark.parametrize("steps", [[], [lf.SNV()]])
@pytest.mark.parametrize("function", [lf.calibrate, lf.repeated_holdout])
def test_an_error_counts_rows_as_the_user_does(function, steps):
    spoilt, y = X.copy(), Y.copy()
    y[:5], spoilt[2], spoilt[20, 7] = np.nan, np.nan, np.inf
    with pytest.raises(ValueError, match="row 20, column 7"):
        function(spoilt, y, preprocess=steps)


@pytest.mark.parametrize("seed", range(20))
def test_noise_gives_no_model(seed):
    rng = np.random.default_rng(seed)
    noise, y = rng.normal(size=(30, 1000)), rng.normal(size=30)
    with pytest.warns(UserWarning, match="No model was found"):
        cal = lf.calibrate(noise, y)
    assert cal.n_components == 0
    assert "No model was found" in str(cal)
    assert_allclose(cal.diagnose(noise).value, y.mean())


@pytest.mark.parametrize(("x", "y"), [(np.ones((50, 4)), Y), (X, np.full(50, 0.1))])
def test_constant_data_give_the_mean(x, y):
    with pytest.warns(UserWarning, match="No model was found"):
        cal = lf.calibrate(x, y)
    assert_allclose(cal.predict(x), y.mean())
    assert np.isfinite(cal.diagnose(x).upper).all()
    assert "No model" in str(cal)


def test_the_summary_says_what_was_done():
    data = lf.Dataset(X, Y, target_names=["fat"])
    text = str(lf.calibrate(data, max_components=3, preprocess=[lf.SNV()]))
    for words in "of fat", "SNV()", "leave one sample out", "still falling", "one_sigma", "q2":
        assert words in text
    assert "still falling" not in str(lf.calibrate(*spectra(50, 60, noise=0.05)))


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_units_change_nothing(factor):
    plain, scaled = lf.calibrate(X, Y), lf.calibrate(X * factor, Y * factor)
    assert scaled.n_components == plain.n_components
    assert_allclose(scaled.diagnose(X * factor).upper, plain.diagnose(X).upper * factor, rtol=1e-6)
    assert scaled.limits.q == pytest.approx(plain.limits.q * factor**2, rel=1e-5)


def test_frames_work_and_the_result_is_its_own():
    frame, y = pd.DataFrame(X.copy(), columns=np.arange(60) + 900), pd.Series(Y, name="oil")
    cal = lf.calibrate(frame, y)
    copy = pickle.loads(pickle.dumps(cal))
    assert cal.target_name == "oil"
    assert_array_equal(copy.predict(frame.iloc[:, ::-1]), lf.calibrate(X, Y).predict(X))
    assert not copy.training.reference.flags.writeable
    assert not np.shares_memory(cal.training.reference, y)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X, np.c_[Y, Y], {}, "2 targets"),
        (X, Y * np.nan, {}, "no row has a reference"),
        (X, np.r_[Y[1:], np.inf], {}, "infinite at row 49"),
        (X[:2], Y[:2], {}, "too few samples"),
        (X, Y, {"groups": np.zeros(50)}, "too few samples"),
        (X, Y, {"groups": "lot"}, "names none"),
        (X, Y, {"max_components": 49}, "48"),
        (X, Y, {"n_components": 5, "max_components": 4}, "above max_components"),
        (X, Y, {"rule": "best"}, "rule must be"),
        (X, Y, {"cv": "all"}, "cv must be"),
    ],
)
def test_bad_input(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        lf.calibrate(x, y, **options)


def test_gasoline(load_table):
    assert lf.calibrate(*load_table("gasoline", "octane"), max_components=10).n_components == 6


def test_tecator_keeps_its_repeated_spectra_together():
    data = lf.load_tecator()
    assert data.X.shape == (215, 100)
    assert_array_equal(data.axis, np.arange(850, 1050, 2))
    assert lf.calibrate(data).cv.folds.max() + 1 == 193


@pytest.mark.parametrize("repeat", [np.repeat, np.tile])
@pytest.mark.parametrize("validate", [lf.calibrate, lf.repeated_holdout])
def test_repeats_without_ids_are_pointed_out(validate, repeat):
    rows = repeat(np.arange(20), 2)
    scans = X[rows] + np.random.default_rng(0).normal(0, 1e-4, (40, 60))
    assert "If they are repeat scans" in str(validate(scans, Y[rows]))
    assert "repeat scans" not in str(validate(scans, Y[rows], groups=rows))


@pytest.mark.parametrize("target", ["fat", "water", "protein"])
def test_rounded_reference_values_are_not_taken_for_repeats(target):
    data = lf.load_tecator(target)
    assert "repeat scans" not in str(lf.calibrate(data.take(data.y.argsort())))


def test_adjusting_to_another_property_warns():
    cal = lf.calibrate(lf.Dataset(X, Y, target_names="fat"))
    with pytest.warns(UserWarning, match="is for 'fat', but these values are 'water'"):
        cal.adjust(lf.Dataset(X, 80 - Y, target_names="water"))
