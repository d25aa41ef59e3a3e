"""`fit_pls` against the textbook's NIPALS."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from backends import FIT_FORMS, INSTRUCTION_SETS, assert_near, backend
from reference import nipals
from synthetic import spectra


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize("form", FIT_FORMS)
@pytest.mark.parametrize(("scale", "scale_y"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("shape", [(41, 67, None), (333, 29, 3), (30, 7, 9), (700, 301, None)])
def test_agrees_with_nipals(instruction_set, form, scale, scale_y, shape):
    X, y = spectra(*shape)
    expected = nipals(X, y, 6, scale, scale_y)
    with backend(instruction_set, form):
        model = lf.fit_pls(X, y, n_components=6, scale=scale, scale_y=scale_y)
        assert_allclose(model.weights, expected.weights, atol=1e-9)
        assert_allclose(model.loadings, expected.loadings, atol=1e-8)
        assert_allclose(np.atleast_2d(model.y_loadings), expected.y_loadings, rtol=1e-7, atol=1e-9)
        assert_allclose(model.transform(X), expected.scores, atol=1e-8)
        predictions, t2, q = expected.assess(X)
        for h in range(7):
            assert_near(model.predict(X, n_components=h), predictions[h], y, 1e-9)
        assert_allclose(model._assess(X)[1:], [t2[-1], q[-1]], rtol=1e-6)


@given(st.integers(3, 40), st.integers(1, 40), st.integers(1, 4), st.booleans(), st.data())
def test_any_small_shape(n, p, m, scale, data):
    count = data.draw(st.integers(1, min(n - 1, p, 8)))
    rng = np.random.default_rng([n, p, m])
    X, Y = rng.normal(3, 1, (n, p)) * rng.uniform(0.2, 5, p), rng.normal(size=(n, m))
    model = lf.fit_pls(X, Y, n_components=count, scale=scale)
    assert_near(model.predict(X), nipals(X, Y, count, scale).predict(X)[-1], Y)
    assert_allclose(X @ model.coef + model.intercept, model.predict(X), atol=1e-10)
    assert_allclose(model.weights.T @ model.weights, np.eye(count), atol=1e-7)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("count", [10, 15, 20, 30, 50, 90])
def test_keeps_its_digits_on_collinear_spectra(instruction_set, scale, count):
    data = lf.load_tecator()
    expected = nipals(data.X, data.y, count, scale, dtype=np.longdouble).predict(data.X)[-1]
    for form in FIT_FORMS:
        with backend(instruction_set, form):
            model = lf.fit_pls(data, n_components=count, scale=scale)
        assert_near(model.predict(data), expected, data.y)


def test_explained_variance_and_vip():
    X, y = spectra(50, 30)
    model, expected = lf.fit_pls(X, y, n_components=4, scale=True), nipals(X, y, 4, True)
    tt = (expected.scores**2).sum(axis=0)
    assert_allclose(model.explained_x_variance, tt * (expected.loadings**2).sum(axis=0) / (49 * 30))
    r2 = 1 - ((expected.predict(X) - y) ** 2).mean(axis=1) / y.var()
    assert_allclose(model.explained_y_variance, np.diff(r2))
    assert_allclose(model.vip**2, 30 * expected.weights**2 @ np.diff(r2) / r2[-1])


def test_shapes_follow_the_input():
    X, Y = spectra(20, 9, 2)
    one, two = lf.fit_pls(X, Y[:, 0], n_components=2), lf.fit_pls(X, Y, n_components=2)
    assert (one.coef.shape, two.coef.shape) == ((9,), (9, 2))
    assert isinstance(one.predict(X[0]), float)
    assert isinstance(one.intercept, float)
    assert two.predict(X[0]).shape == (2,)
    assert one.predict(X[:0]).shape == (0,)
    assert lf.fit_pls(X[:, 0], Y[:, 0], n_components=1).predict(X[:5, 0]).shape == (5,)


def test_a_row_is_predicted_alike_alone_and_in_a_batch():
    X, y = spectra(103, 1201)
    model = lf.fit_pls(X, y, n_components=5)
    assert_array_equal([model.predict(row) for row in X], model.predict(X))
    assert_array_equal([model.predict(list(row)) for row in X[:3]], model.predict(X)[:3])


def test_a_model_is_immutable_picklable_and_prints():
    X, y = spectra(20, 9)
    model = pickle.loads(pickle.dumps(lf.fit_pls(X, y, n_components=2)))
    assert_array_equal(model.predict(X), lf.fit_pls(X, y, n_components=2).predict(X))
    with pytest.raises(ValueError, match="read-only"):
        model.coef[0] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.coef = None
    assert "20 samples × 9 variables" in repr(model)


def test_channels_are_matched_by_axis_or_name():
    X, y = spectra(20, 9)
    axis = np.arange(900.0, 918, 2)
    model = lf.fit_pls(lf.Dataset(X, y, axis=axis), n_components=3)
    assert_array_equal(model.predict(lf.Dataset(X[:, ::-1], axis=axis[::-1])), model.predict(X))
    with pytest.raises(ValueError, match=r"axis: it lacks 900\.0 and has 918\.0"):
        model.predict(lf.Dataset(X, axis=axis + 2))
    with pytest.raises(ValueError, match="8 columns"):
        model.predict(X[:, 1:])

    frame = pd.DataFrame(X, columns=list("abcdefghi"))
    model = lf.fit_pls(frame, y, n_components=3)
    assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(X))
    assert model.predict(frame.iloc[2, ::-1]) == model.predict(X[2])
    with pytest.raises(ValueError, match="lacks 'a' and has 'z'"):
        model.predict(frame.rename(columns={"a": "z"}))
