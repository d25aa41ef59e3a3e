"""Every way to hold the same numbers gives the same result; anything else is refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import latentfit as lf
from synthetic import spectra


def read_only(X):
    X = X.copy()
    X.setflags(write=False)
    return X


def unaligned(X):
    view = np.zeros(X.nbytes + 1, np.uint8)[1:].view(np.float64).reshape(X.shape)
    view[:] = X
    return view


HOLDERS = {
    "Fortran order": np.asfortranarray,
    "reversed columns": lambda X: X[:, ::-1].copy()[:, ::-1],
    "reversed rows": lambda X: X[::-1].copy()[::-1],
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "read-only": read_only,
    "unaligned": unaligned,
    "unmasked": np.ma.masked_invalid,
    "list": np.ndarray.tolist,
    "data frame": pd.DataFrame,
    **{
        dtype: lambda X, dtype=dtype: X.astype(dtype)
        for dtype in (">f8", "float32", "uint16", "int16", "int32", "int64", "longdouble", "object")
    },
}


def counts(n, p):
    X, y = spectra(n, p)
    return np.round(1000 * X + 5000), y


def results(X, y):
    model = lf.fit_pls(X, y, n_components=4, scale=True)
    line = lf.gradient_descent(X, y, max_iter=20, tol=None)
    cvs = [lf.cross_validate(X, y, max_components=4, cv=cv).predictions for cv in ("loo", 4)]
    return model.coef, model.predict(X), model.predict(X[3:4]), line.cost_history, *cvs


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("shape", [(21, 135), (301, 13)])
def test_any_layout_equals_a_contiguous_copy(holder, shape):
    X, y = counts(*shape)
    held = HOLDERS[holder](X)
    for actual, expected in zip(results(held, y), results(X, y), strict=True):
        assert_array_equal(actual, expected)
    assert_array_equal(held, X)


def test_a_memory_map(tmp_path):
    X, y = counts(40, 30)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for actual, expected in zip(results(mapped, y), results(X, y), strict=True):
        assert_array_equal(actual, expected)


CALLS = {
    "fit": lambda X, y: lf.fit_pls(X, y, n_components=2),
    "cross-validation": lambda X, y: lf.cross_validate(X, y, max_components=2),
    "descent": lambda X, y: lf.gradient_descent(X, y, max_iter=5, tol=None),
    "cost": lambda X, y: lf.cost(X, y, np.zeros(6)),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_non_finite_value_is_located(call, value):
    X, y = spectra(12, 6)
    y[9] = value
    with pytest.raises(ValueError, match="y holds NaN or infinity at row 9"):
        CALLS[call](X, y)
    X[7, 4], y[9] = value, 0
    with pytest.raises(ValueError, match="X holds NaN or infinity at row 7, column 4"):
        CALLS[call](X, y)


def test_a_non_finite_value_is_located_in_new_data():
    X, y = spectra(12, 6)
    model = lf.fit_pls(X, y, n_components=2)
    X[7, 4] = np.nan
    for call in (model.predict, model.transform, lf.Scaler.fit):
        with pytest.raises(ValueError, match="row 7, column 4"):
            call(X)
    with pytest.raises(ValueError, match="row 0, column 4"):
        model.predict(X[7])


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: np.ma.masked_equal(X, X[2, 3]), "masked at row 2, column 3"),
        (lambda X: X + 0j, "complex"),
        (lambda X: X.astype(str), "text"),
        (lambda X: pd.DataFrame(X).astype({2: str}), "row 0, column 2"),
        (lambda X: X[1:], "11 rows and y has 12"),
        (lambda X: X[:, :, None], "one or two dimensions"),
        (lambda X: X[:, :0], "empty"),
        (lambda X: [*X[1:].tolist(), [1.0]], "equal length"),
    ],
)
def test_bad_data_are_refused(call, spoil, message):
    X, y = spectra(12, 6)
    with pytest.raises(ValueError, match=message):
        CALLS[call](spoil(X), y)


@pytest.mark.parametrize("unit", [1e-200, 1e-70, 1e70, 1e200])
def test_magnitudes_past_the_limit_are_refused(unit):
    X, y = spectra(12, 6)
    with pytest.raises(ValueError, match="change its units"):
        lf.fit_pls(X * unit, y, n_components=2)


def test_a_request_beyond_memory_is_refused_at_once():
    X = np.broadcast_to(1.0, (10**6, 10**6))
    with pytest.raises(ValueError, match="GB of memory"):
        lf.cross_validate(X, X[:, 0], max_components=10**5, cv=5)


@pytest.mark.parametrize("path", ["new.csv", Path("new.csv")])
def test_a_path_is_sent_to_read_csv(path):
    cal = lf.calibrate(*spectra(20, 10), n_components=2)
    for call in lf.calibrate, cal.predict, cal.diagnose:
        with pytest.raises(ValueError, match=r"X is 'new\.csv'.*read_csv"):
            call(path)
