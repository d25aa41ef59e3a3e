"""The rules that choose the number of components."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import latentfit as lf
from synthetic import spectra

RULES = ("f_test", "one_sigma", "min_press", "q2")


def curve(press, n=50):
    press = np.array(press, float)
    return lf.CrossValidation(np.empty(0), press, 0 * press, 0.9 * press, np.arange(n))


@pytest.mark.parametrize("rule", RULES)
def test_ties_go_to_fewer(rule):
    assert curve([9, 2, 2, 3]).select(rule) == 1


@given(st.integers(2, 10**6), st.floats(0.51, 0.999))
def test_the_f_test_turns_at_scipys_quantile(n, threshold):
    excess = stats.f.ppf(threshold, n, n) - 1
    below, above = (curve([1e12, 1 + excess * nudge, 1], n) for nudge in (0.9999, 1.0001))
    assert (below.select(threshold=threshold), above.select(threshold=threshold)) == (1, 2)


@pytest.mark.parametrize("seed", range(8))
def test_rules_follow_their_formulas(seed):
    X, y = spectra(25, 40, noise=0.05, seed=seed)
    cv = lf.cross_validate(X, y, max_components=15)
    error = (cv.predictions - y).std(axis=1, ddof=1) / 5
    assert cv.select("min_press") == cv.press.argmin()
    assert cv.select("one_sigma") == np.argmax(cv.rmsecv - error < cv.rmsecv.min())
    assert cv.select() == np.argmax(stats.f.cdf(cv.press / cv.press.min(), 25, 25) < 0.75)
    assert cv.select("q2") == 1 + np.argmax(cv.q2_step[2:] < 0.0975)


def test_targets_are_pooled_by_their_variance():
    X, Y = spectra(30, 40, 2, noise=0.05)
    cv = lf.cross_validate(X, np.c_[Y * [1, 1000], np.ones(30)], max_components=20)
    assert cv.select("min_press") == (cv.press[:, :2] / cv.rss[0, :2]).sum(axis=1).argmin()


def test_a_perfect_fit_is_chosen():
    assert [curve([4, 1, 0, 0]).select(rule) for rule in RULES] == [2] * 4


@pytest.mark.parametrize(
    ("rule", "threshold", "message"),
    [("best", None, "one of"), ("min_press", 0.1, "no threshold"), ("f_test", 75, "below 1")],
)
def test_bad_options_are_named(rule, threshold, message):
    with pytest.raises(ValueError, match=message):
        curve([9, 2]).select(rule, threshold=threshold)
