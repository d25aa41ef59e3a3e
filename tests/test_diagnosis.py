"""Intervals, outlier flags, test sets and the slope and bias correction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import latentfit as lf
from latentfit._diagnosis import student_factor
from reference import nipals
from synthetic import spectra

ALL_X, ALL_Y = spectra(400, 80, noise=5e-3)
X, Y, NEW_X, NEW_Y = ALL_X[:100], ALL_Y[:100], ALL_X[100:], ALL_Y[100:]


@pytest.fixture(scope="module")
def cal():
    return lf.calibrate(X, Y)


def test_distances_and_interval_follow_their_formulas(cal):
    h, found = cal.n_components, cal.diagnose(NEW_X)
    value, t2, q = (part[h] for part in nipals(X, Y, h).assess(NEW_X))
    half_width = cal.limits.interval * np.sqrt(1 + 1 / 100 + t2 / 99)
    assert_allclose([found.t2, found.q], [t2, q], rtol=1e-7)
    assert_allclose([found.lower, found.upper], [value - half_width, value + half_width])
    assert_array_equal(found.outlier, (t2 > cal.limits.t2) | (q > cal.limits.q))
    assert "more" in str(found)


def test_one_spectrum_alone_and_in_a_batch(cal):
    batch = cal.diagnose(NEW_X)
    for row in 0, 7, 299:
        alone = cal.diagnose(NEW_X[row])
        for name in "value", "lower", "t2", "q", "outlier":
            assert getattr(alone, name) == getattr(batch, name)[row]


@pytest.mark.parametrize("n", [15, 40, 150])
def test_coverage_and_false_alarms(n):
    rates = []
    for seed in range(40):
        x, y = spectra(n + 200, 80, noise=5e-3, seed=seed)
        test = lf.calibrate(x[:n], y[:n], n_components=8).evaluate(x[n:], y[n:])
        rates.append((test.coverage, test.diagnosis.outlier.mean()))
    coverage, alarms = np.mean(rates, axis=0)
    assert 0.93 < coverage < 0.98
    assert alarms < 0.05


def test_students_factor_equals_scipys():
    degrees = range(1, 100)
    assert_allclose([*map(student_factor, degrees)], stats.t.ppf(0.975, degrees), rtol=1e-5)


def test_a_gross_outlier_in_the_calibration_does_not_blind_the_flag():
    x = X.copy()
    x[0] = x[0, ::-1]
    assert lf.calibrate(x, Y).diagnose(NEW_X[:, ::-1]).outlier.all()


def test_rounding_error_is_no_outlier_when_the_components_use_up_x():
    x = np.random.default_rng(0).normal(size=(300, 3))
    cal = lf.calibrate(x[:100], x[:100] @ [1, 2, 3], n_components=3)
    assert (cal.diagnose(x[100:]).q < cal.limits.q).all()


def test_reversed_and_shifted_gasoline(load_table):
    x, y = load_table("gasoline", "octane")
    axis = np.arange(900.0, 1701, 2)
    cal = lf.calibrate(lf.Dataset(x, y, axis=axis))
    assert_array_equal(cal.predict(lf.Dataset(x[:, ::-1], axis=axis[::-1])), cal.predict(x))
    with pytest.raises(ValueError, match="axis"):
        cal.diagnose(lf.Dataset(x, axis=axis + 2))
    for wrong in x[:, ::-1], np.c_[x[:, 1:], x[:, -1]], np.c_[x[:, 0], x[:, :-1]]:
        assert (cal.diagnose(wrong).q > cal.limits.q).all()


def test_a_flat_spectrum_under_snv_is_refused():
    with pytest.raises(ValueError, match="flat"):
        lf.calibrate(X, Y, preprocess=[lf.SNV()]).diagnose(np.ones(80))


def test_evaluation_follows_its_formulas(cal):
    test = cal.evaluate(NEW_X, np.r_[np.nan, NEW_Y[1:]])
    predicted, y = cal.predict(NEW_X[1:]), NEW_Y[1:]
    errors = predicted - y
    expected = {
        "rmsep": np.sqrt(np.mean(errors**2)),
        "bias": errors.mean(),
        "sep": errors.std(ddof=1),
        "slope": np.polyfit(predicted, y, 1)[0],
        "r2": 1 - np.mean(errors**2) / y.var(),
        "rpd": y.std(ddof=1) / errors.std(ddof=1),
        "n_set_aside": 1,
    }
    assert {name: getattr(test, name) for name in expected} == pytest.approx(expected)
    assert not test.seen.any()


def test_a_test_set_that_repeats_calibration_rows_says_so(cal):
    assert "no independent test" in str(cal.evaluate(X, Y))
    assert "repeat a calibration row: 10" in str(cal.evaluate(ALL_X[90:], ALL_Y[90:]))


def test_a_test_set_with_several_targets_gives_the_right_one():
    cal = lf.calibrate(lf.Dataset(X, Y, target_names=["oil"]))
    both = lf.Dataset(NEW_X, np.c_[-NEW_Y, NEW_Y], target_names=["water", "oil"])
    assert cal.evaluate(both).rmsep == cal.evaluate(NEW_X, NEW_Y).rmsep
    assert "'water'" in str(cal.evaluate(both.with_target("water")))


def test_adjust_is_kept_apart_from_the_model(cal):
    reference = 1.1 * cal.predict(NEW_X[:8]) - 3
    adjusted = cal.adjust(NEW_X[:8], reference)
    assert (adjusted.slope, adjusted.bias) == pytest.approx((1.1, -3))
    assert (cal.slope, cal.bias) == (1, 0)
    assert adjusted.model is cal.model
    assert adjusted.adjust(NEW_X[:8], reference).slope == adjusted.slope
    before, after = cal.diagnose(NEW_X), adjusted.diagnose(NEW_X)
    assert_allclose(after.upper, 1.1 * before.upper - 3)
    assert_array_equal(after.q, before.q)
    assert "Adjusted" in str(adjusted)


def test_one_sample_gives_a_bias_but_no_slope(cal):
    assert cal.adjust(NEW_X[0], 7.0, bias_only=True).predict(NEW_X[0]) == pytest.approx(7)
    with pytest.raises(ValueError, match="bias_only"):
        cal.adjust(NEW_X[0], 7.0)
