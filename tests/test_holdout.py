"""Splits, and the repeated hold-out."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import latentfit as lf
from synthetic import spectra

X, Y = spectra(50, 40)
OPTIONS = {"scale": True, "preprocess": [lf.MSC()], "cv": 5, "max_components": 12}


def test_each_repeat_is_calibrate_on_its_training_rows():
    holdout = pickle.loads(pickle.dumps(lf.repeated_holdout(X, Y, n_repeats=3, **OPTIONS)))
    for repeat, test in enumerate(holdout.test_indices):
        cal = lf.calibrate(np.delete(X, test, axis=0), np.delete(Y, test), **OPTIONS)
        errors = cal.predict(X[test]) - Y[test]
        sse = errors @ errors
        assert_array_equal(holdout.predictions[repeat], cal.predict(X[test]))
        assert holdout.n_components[repeat] == cal.n_components
        figures = holdout.sse, holdout.rmsep, holdout.standard_error, holdout.bias
        expected = sse, np.sqrt(sse / 15), np.sqrt(sse / 14), errors.mean()
        assert_allclose([figure[repeat] for figure in figures], expected)
    lines = str(holdout).splitlines()
    assert holdout.best == holdout.rmsep.argmin()
    assert lines[2 + holdout.best].endswith("best")
    assert [line.split()[0] for line in lines[5:7]] == ["mean", "sd"]


def test_a_test_row_cannot_change_its_repeats_model():
    before = lf.repeated_holdout(X, Y, n_repeats=3, **OPTIONS)
    for repeat, test in enumerate(before.test_indices):
        x, y = X.copy(), Y.copy()
        x[test], y[test] = 50 * x[test] ** 2, -1e3 * y[test]
        after = lf.repeated_holdout(x, y, n_repeats=3, **OPTIONS)
        assert_array_equal(after.test_indices[repeat], test)
        assert_array_equal(after.models[repeat].predict(X), before.models[repeat].predict(X))


def test_test_indices_point_into_the_users_table():
    y = np.where(np.arange(50) < 10, np.nan, Y)
    holdout = lf.repeated_holdout(X, y, groups=np.arange(50) // 2, test_size=4)
    assert len({tuple(test) for test in holdout.test_indices}) > 1
    for test, reference in zip(holdout.test_indices, holdout.references, strict=True):
        assert_array_equal(reference, Y[test])
        assert_array_equal(test[::2] + 1, test[1::2])


@given(
    st.lists(st.integers(0, 49), max_size=30),
    st.sampled_from(["random", "kennard_stone"]),
    st.integers(0, 1000),
)
def test_a_split_keeps_samples_whole(repeated, method, seed):
    rows = np.r_[0:50, np.array(repeated, int)]
    *_, training, test = lf.train_test_split(X[rows], rows, method=method, seed=seed)
    assert len(set(test)) == 15
    assert not set(training) & set(test)
    assert sorted([*training, *test]) == sorted(rows)


@pytest.mark.parametrize(("n", "n_test"), [(50, 30), (700, 100), (700, 698)])
def test_kennard_stone_follows_the_textbook(n, n_test):
    X = spectra(n, 10)[0]
    distances = cdist(X, X)
    taken = list(np.unravel_index(distances.argmax(), distances.shape))
    while len(taken) < n - n_test:
        taken.append(distances[taken].min(axis=0).argmax())
    training, _ = lf.train_test_split(X, test_size=n_test, method="kennard_stone")
    assert_array_equal(training, X[sorted(taken)])


def test_a_split_keeps_the_type():
    training, test = lf.train_test_split(lf.Dataset(X, Y, ids=np.arange(50) // 5))
    assert (len(training), len(test)) == (35, 15)
    assert not set(training.ids) & set(test.ids)
    x, _, y, _ = lf.train_test_split(pd.DataFrame(X), pd.Series(Y))
    assert_array_equal(x.index, y.index)


@pytest.mark.parametrize("size", [0, 0.0, 1.0, 50, -0.1, "half", 0.001])
def test_a_bad_test_size(size):
    with pytest.raises(ValueError, match="test_size"):
        lf.train_test_split(X, test_size=size)
