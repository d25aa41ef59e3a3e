"""Gradient descent against the textbook's loop, and against certified answers."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from backends import FIT_FORMS, INSTRUCTION_SETS, backend
from reference import descend
from synthetic import spectra


def largest_eigenvalue(X, fit_intercept=True, l2=0.0):
    A = np.c_[np.full(len(X), float(fit_intercept)), X]
    return np.linalg.eigvalsh(A.T @ A + np.diag([0] + [l2] * X.shape[1]))[-1] / len(X)


def assert_textbook(X, y, steps, share=1.0, **options):
    rate = share / largest_eigenvalue(X, options.get("fit_intercept", True), options.get("l2", 0))
    theta, costs = descend(X, y, rate, steps, **options)
    model = lf.gradient_descent(
        X, y, learning_rate=rate, max_iter=steps, tol=None, scale=False, **options
    )
    assert model.n_iter == steps
    assert_allclose([model.intercept, *model.coef], theta, rtol=1e-9, atol=1e-12 * abs(theta).max())
    assert_allclose(model.cost_history, costs, rtol=1e-9, atol=1e-19 * (y @ y))


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize("form", FIT_FORMS)
@pytest.mark.parametrize("shape", [(97, 2), (60, 401), (2000, 37), (1, 3), (300, 300)])
def test_takes_the_textbooks_steps(instruction_set, form, shape):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=shape)
    with backend(instruction_set, form):
        assert_textbook(*spectra(*shape), 1000)
        assert_textbook(noise, noise @ rng.normal(size=shape[1]) + rng.normal(size=shape[0]), 1000)


@given(
    st.integers(1, 30),
    st.integers(1, 30),
    st.integers(1, 300),
    st.floats(0.001, 1.99),
    st.booleans(),
    st.sampled_from([0.0, 0.1, 30.0]),
    st.booleans(),
)
def test_any_small_problem(n, p, steps, share, fit_intercept, l2, has_start):
    rng = np.random.default_rng([n, p])
    X, y = rng.normal(1, 1, (n, p)) * 10 ** rng.uniform(-2, 2, p), rng.normal(5, 1, n)
    start = np.r_[float(fit_intercept), rng.normal(size=p)] if has_start else None
    assert_textbook(X, y, steps, share, fit_intercept=fit_intercept, l2=l2, start=start)


def test_columns_of_very_different_size_each_keep_their_digits():
    rng = np.random.default_rng(0)
    X, y = rng.normal(1, 1, (50, 5)) * [1e6, 1e3, 1, 1e-3, 1e-6], rng.normal(5, 1, 50)
    rate = 1 / largest_eigenvalue(X)
    model = lf.gradient_descent(X, y, learning_rate=rate, max_iter=500, tol=None, scale=False)
    assert_allclose([model.intercept, *model.coef], descend(X, y, rate, 500)[0], rtol=1e-9)


def test_scaling_descends_on_standardised_columns():
    X, y = spectra(40, 6)
    scaler = lf.Scaler.fit(X)
    Z = scaler.transform(X)
    model = lf.gradient_descent(X, y, max_iter=200, tol=None, l2=2.0)
    theta, costs = descend(Z, y, model.learning_rate, 200, l2=2.0)
    assert model.learning_rate == pytest.approx(1 / largest_eigenvalue(Z, l2=2.0), rel=1e-9)
    assert_allclose(model.cost_history, costs, rtol=1e-9)
    assert_allclose(model.coef, theta[1:] / scaler.std, rtol=1e-9)
    assert_allclose(model.predict(X), Z @ theta[1:] + theta[0])


@pytest.mark.parametrize("shape", [(60, 401), (500, 80)])
def test_ridge_converges_to_its_closed_form(shape):
    X, y = spectra(*shape)
    Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    coef = np.linalg.solve(Z.T @ Z + 5 * np.eye(shape[1]), Z.T @ (y - y.mean()))
    model = lf.gradient_descent(X, y, l2=5)
    assert model.converged
    assert_allclose(model.predict(X), Z @ coef + y.mean(), rtol=1e-8)


def test_the_course_exercises(shared_data):
    settings = {"learning_rate": 0.01, "max_iter": 1000, "tol": None, "scale": False}
    x, y = np.loadtxt(shared_data / "regression/ex1data1.txt", delimiter=",").T
    model = lf.gradient_descent(x, y, **settings)
    assert_allclose(
        [lf.cost(x, y, 0), model.cost_history[-1], model.intercept, *model.coef],
        [32.072733877455676, 4.515955503078914, -3.241402144274422, 1.1272942024281842],
        rtol=1e-12,
    )
    table = np.loadtxt(shared_data / "regression/ex1data2.txt", delimiter=",")
    table = lf.Scaler.fit(table).transform(table)
    model = lf.gradient_descent(table[:, :2], table[:, 2], **settings)
    assert model.cost_history[-1] == pytest.approx(0.13070336960771892, rel=1e-12)


def nist(shared_data, name):
    folder = shared_data / "regression/nist"
    facts = json.loads((folder / "certified.json").read_text())[name]
    table = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
    degree = facts["polynomial_degree"]
    return (
        table[:, :1] ** np.arange(1, degree + 1) if degree else table[:, :-1],
        table[:, -1],
        facts,
    )


@pytest.mark.parametrize("name", ["Norris", "Pontius", "Longley", "NoInt1"])
def test_reaches_nists_certified_coefficients(shared_data, name):
    X, y, facts = nist(shared_data, name)
    model = lf.gradient_descent(X, y, fit_intercept=facts["intercept"])
    assert model.converged
    found = [model.intercept, *model.coef] if facts["intercept"] else model.coef
    assert_allclose(found, facts["estimates"], rtol=1e-5)


@pytest.mark.parametrize("scale", [True, False])
def test_filip_claims_no_convergence(shared_data, scale):
    with pytest.warns(lf.ConvergenceWarning, match="raise max_iter"):
        assert not lf.gradient_descent(*nist(shared_data, "Filip")[:2], scale=scale).converged


@pytest.mark.parametrize(
    ("x", "y", "slope"),
    [
        (np.arange(900.0, 1701), 0.01 * np.arange(900, 1701), 0.01),
        (1e12 + np.arange(10), 2.0 * np.arange(10), 2),
        (np.arange(10), 1e12 + 2 * np.arange(10), 2),
        (1e-30 * np.arange(10), 2e30 * np.arange(10), 2e60),
    ],
)
def test_the_defaults_find_a_slope_in_any_units(x, y, slope):
    model = lf.gradient_descent(x, y)
    assert model.converged
    assert model.coef[0] == pytest.approx(slope, rel=1e-10)
    assert model.cost_history.min() >= 0


def test_a_stalled_descent_is_not_called_converged():
    with pytest.warns(lf.ConvergenceWarning, match="scale=True"):
        model = lf.gradient_descent(1e12 + np.arange(10), 2.0 * np.arange(10), scale=False)
    assert not model.converged


@pytest.mark.parametrize("level", [0, 0.1])
def test_constants(level):
    X, y = spectra(30, 3)
    flat = lf.gradient_descent(X, np.full(30, level))
    assert flat.converged
    assert_allclose(flat.predict(X), level, atol=1e-10)
    padded = lf.gradient_descent(np.c_[X, np.full(30, level)], y)
    assert_allclose(padded.coef, [*lf.gradient_descent(X, y).coef, 0])


@pytest.mark.parametrize("shape", [(30, 3), (400, 200)])
def test_a_diverging_step_is_refused_with_the_bound(shape):
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0])
    bound = 2 / largest_eigenvalue(X)
    options = {"scale": False, "max_iter": 10, "tol": None}
    with pytest.raises(ValueError, match="largest stable") as refusal:
        lf.gradient_descent(X, y, learning_rate=1.0001 * bound, **options)
    named = float(re.search(r"data is (\S+),", str(refusal.value))[1])
    assert named == pytest.approx(bound, rel=1e-5)
    assert lf.gradient_descent(X, y, learning_rate=named, **options).n_iter == 10


def test_an_exact_fit_has_no_negative_cost():
    X = np.random.default_rng(0).normal(size=(200, 4))
    model = lf.gradient_descent(X, X @ [1, 2, 3, 4] + 5, max_iter=5000, tol=None)
    assert model.cost_history.min() >= 0
    assert model.cost_history[-1] < 1e-26


def test_a_model_continues_from_where_another_stopped():
    X, y = spectra(40, 6)
    half = lf.gradient_descent(X, y, max_iter=50, tol=None)
    rest = lf.gradient_descent(X, y, max_iter=50, tol=None, start=half)
    whole = lf.gradient_descent(X, y, max_iter=100, tol=None)
    assert_allclose(np.r_[half.cost_history, rest.cost_history], whole.cost_history, rtol=1e-9)
    assert lf.cost(X, y, whole.coef, whole.intercept) == pytest.approx(whole.cost_history[-1])
    assert "stopped after 100 steps" in repr(whole)


@pytest.mark.parametrize(
    "options",
    [{"learning_rate": 0}, {"max_iter": 0}, {"tol": -1}, {"l2": np.nan}, {"start": [1, 2]}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lf.gradient_descent(*spectra(12, 5), **options)


def test_scaler():
    X = np.c_[spectra(30, 4)[0] + 1e6, np.full(30, 0.1)]
    scaler = lf.Scaler.fit(X)
    assert_allclose(scaler.mean, X.mean(axis=0), rtol=1e-15)
    assert_allclose(scaler.std, [*X[:, :4].std(axis=0, ddof=1), 0])
    assert_array_equal(scaler.transform(X)[:, 4], 0)
    assert_allclose(scaler.inverse_transform(scaler.transform(X)), X, rtol=1e-15)
    assert lf.Scaler.fit(X[:, 0]).transform(X[:, 0]).shape == (30,)


def test_a_penalty_that_stalls_the_intercept_is_named():
    X, y = spectra(50, 3)
    with pytest.warns(lf.ConvergenceWarning, match="lower l2"):
        lf.gradient_descent(X, y, l2=1e9, max_iter=1000)
