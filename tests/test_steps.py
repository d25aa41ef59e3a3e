"""The preprocessing steps against SciPy, NumPy and exact polynomials."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import latentfit as lf
from latentfit._arrays import as_numbers
from latentfit._steps import Preprocessing
from synthetic import spectra

X, Y = spectra(24, 90)
AXIS = np.arange(1000.0, 1180, 2)
EVERY_STEP = [lf.Crop(1010, 1160), lf.SavGol(5), lf.MSC(), lf.Detrend(2), lf.SavGol(9, 3, 1)]
EVERY_STEP += [lf.SNV()]


def apply(steps, X, axis=None, n_threads=None):
    return Preprocessing.fit(steps, as_numbers(X, "X"), axis, n_threads)[1]


def snv(X):
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, ddof=1, keepdims=True)


def msc(X, reference):
    slopes, intercepts = np.polyfit(reference, X.T, 1)
    return (X - intercepts[:, None]) / slopes[:, None]


def detrend(X, axis, order):
    return np.array([x - np.polynomial.Legendre.fit(axis, x, order)(axis) for x in X])


@given(p=st.integers(2, 100), unit=st.sampled_from([1e-200, 1e-9, 1, 1e9, 1e200]))
def test_snv_in_any_unit(p, unit):
    assert_allclose(apply([lf.SNV()], unit * spectra(4, p)[0]), snv(spectra(4, p)[0]), atol=1e-11)


def test_msc_corrects_new_spectra_against_the_training_mean():
    fitted, corrected = Preprocessing.fit([lf.MSC()], X[:16], None, None)
    assert_allclose(corrected, msc(X[:16], X[:16].mean(axis=0)), atol=1e-12)
    assert_allclose(fitted.apply(X[16:]), msc(X[16:], X[:16].mean(axis=0)), atol=1e-12)


def test_msc_is_learned_inside_each_fold():
    cv = lf.cross_validate(X, Y, max_components=3, preprocess=[lf.MSC()])
    for row in (0, 11):
        others = np.arange(len(X)) != row
        corrected = msc(X, X[others].mean(axis=0))
        model = lf.fit_pls(corrected[others], Y[others], n_components=3)
        assert_allclose(cv.predictions[3][row], model.predict(corrected[row]), rtol=1e-10)


@given(data=st.data(), reach=st.integers(1, 15), extra=st.integers(0, 40))
def test_savgol_equals_scipy(data, reach, extra):
    window = 2 * reach + 1
    order = data.draw(st.integers(0, min(window - 1, 5)))
    deriv = data.draw(st.integers(0, order))
    noise = np.random.default_rng(extra).normal(3, 1, (3, window + extra))
    expected = signal.savgol_filter(noise, window, order, deriv)
    assert_allclose(apply([lf.SavGol(window, order, deriv)], noise), expected, atol=1e-9)


@pytest.mark.parametrize(("window", "order", "deriv"), [(51, 12, 2), (201, 20, 1), (21, 20, 0)])
def test_savgol_of_high_order_is_exact_for_a_polynomial(window, order, deriv):
    channels = np.arange(230.0)
    curve = np.polynomial.Chebyshev(np.ones(order + 1), domain=[0, 229])
    filtered = apply([lf.SavGol(window, order, deriv)], curve(channels)[None, :])
    assert_allclose(filtered[0], curve.deriv(deriv)(channels), atol=1e-11)


def test_the_derivative_of_falling_counts_is_negative():
    counts = np.arange(60_000, 0, -1000, dtype=np.uint16)[None, :]
    assert_allclose(apply([lf.SavGol(7, deriv=1)], counts), -1000)


@pytest.mark.parametrize("deriv", [0, 1, 2, 3])
def test_a_derivative_follows_the_axis_and_not_the_order_of_columns(deriv):
    step = lf.SavGol(9, 3, deriv)
    falling = apply([step], X[:, ::-1], AXIS[::-1])
    assert_allclose(falling[:, ::-1], signal.savgol_filter(X, 9, 3, deriv), atol=1e-12)


@pytest.mark.parametrize("deriv", [0, 1])
def test_savgol_does_not_cross_a_gap_in_the_axis(deriv):
    axis = np.where(AXIS < 1080, AXIS, AXIS + 200)
    sides = [signal.savgol_filter(side, 7, 2, deriv) for side in np.hsplit(X, [40])]
    assert_allclose(apply([lf.SavGol(7, deriv=deriv)], X, axis), np.hstack(sides), atol=1e-12)


def test_a_dead_pixel_or_a_stretched_axis_is_no_gap():
    for axis in (np.delete(np.arange(91.0), 30), 1e7 / np.linspace(12_000, 4000, 90)):
        assert_array_equal(apply([lf.SavGol(7)], X, axis), apply([lf.SavGol(7)], X))


@pytest.mark.parametrize("order", [0, 1, 2, 8])
def test_detrend_fits_its_polynomial_in_the_axis(order):
    uneven = 1e7 / AXIS
    assert_allclose(apply([lf.Detrend(order)], X, uneven), detrend(X, uneven, order), atol=1e-11)


def test_detrend_without_an_axis_equals_scipy():
    assert_allclose(apply([lf.Detrend()], X), signal.detrend(X), atol=1e-13)


@given(order=st.permutations(range(90)), ends=st.tuples(*2 * [st.sampled_from(list(AXIS))]))
def test_crop_keeps_both_ends_of_any_axis(order, ends):
    axis = AXIS[order]
    fitted, cropped = Preprocessing.fit([lf.Crop(*ends)], X, axis, None)
    keep = (min(ends) <= axis) & (axis <= max(ends))
    assert_array_equal(cropped, X[:, keep])
    assert_array_equal(fitted.axis, axis[keep])


def test_crop_forgives_the_rounding_of_a_computed_axis():
    assert apply([lf.Crop(0.1, 0.3)], X, 0.1 * np.arange(90)).shape[1] == 3


def test_steps_run_in_order_and_travel_with_the_model():
    expected = signal.savgol_filter(X[:, 5:81], 5, 2)
    expected = detrend(msc(expected, expected.mean(axis=0)), AXIS[5:81], 2)
    expected = snv(signal.savgol_filter(expected, 9, 3, 1))
    model = lf.fit_pls(lf.Dataset(X, Y, axis=AXIS), n_components=4, preprocess=EVERY_STEP)
    assert_allclose(model.preprocessing.apply(X), expected, atol=1e-10)
    assert_allclose(model.predict(X), expected @ model.coef + model.intercept, rtol=1e-10)
    assert model.predict(X[3]) == pytest.approx(model.predict(X)[3], rel=1e-14)


@pytest.mark.parametrize("step", [lf.SNV(), lf.Detrend(2), lf.SavGol(11, 3, 2)], ids=repr)
def test_a_large_offset_costs_no_digits(step):
    counts = np.round(1000 * X)
    assert_allclose(apply([step], counts + 1e12), apply([step], counts), atol=1e-11)


def test_layout_type_and_threads_do_not_change_a_bit():
    counts = np.round(1000 * spectra(3001, 90)[0])
    expected = apply(EVERY_STEP, counts, AXIS, 1)
    views = [np.asfortranarray(counts), counts[:, ::-1].copy()[:, ::-1], counts.repeat(2, 0)[::2]]
    for same in [*views, *(counts.astype(kind) for kind in ("f4", "u2", ">f8", "i8"))]:
        assert_array_equal(apply(EVERY_STEP, same, AXIS, 3), expected)


@pytest.mark.parametrize("level", [0, 0.1, -7e9])
@pytest.mark.parametrize("steps", [[lf.SNV()], [lf.MSC()], [lf.SavGol(7), lf.SNV()]], ids=repr)
def test_a_flat_spectrum_is_refused(steps, level):
    fitted, _ = Preprocessing.fit(steps, X, None, None)
    with pytest.raises(ValueError, match=r"flat.*row 2|row 2.*flat"):
        fitted.apply(np.vstack([X[:2], np.full((2, 90), level)]))


@pytest.mark.parametrize("first", [lf.Detrend(), lf.SavGol(7, deriv=1)], ids=repr)
def test_snv_does_not_magnify_what_rounding_left_of_a_straight_line(first):
    with pytest.raises(ValueError, match="flat"):
        apply([first, lf.SNV()], np.linspace(0.1, 0.7, 90)[None, :])


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("step", [lf.SNV(), *EVERY_STEP[:4]], ids=repr)
def test_a_non_finite_value_is_named_by_its_raw_column(step, value):
    spoiled = X.copy()
    spoiled[7, 40] = value
    with pytest.raises(ValueError, match="row 7, column 40"):
        apply([step], spoiled, AXIS)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lf.SavGol(10), "use 9 or 11"),
        (lambda: lf.SavGol(5.0), "window must be a whole number"),
        (lambda: lf.SavGol(5, 5), "below window"),
        (lambda: lf.SavGol(5, 1, 2), "raise order"),
        (lambda: lf.Detrend(21), "at most 20"),
        (lambda: lf.Crop("900", 1000), "low must be a finite number"),
        (lambda: apply([lf.SNV], X), "without brackets"),
        (lambda: apply("snv", X), "list of steps"),
        (lambda: apply(iter([lf.SNV()]), X), "list of steps"),
        (lambda: apply([lf.SavGol(91)], X), "at least 91 channels"),
        (lambda: apply([lf.SNV()], X[:, :1]), "at least 2 channels"),
        (lambda: apply([lf.Crop(1, 2)], X), "needs an axis"),
        (lambda: apply([lf.Crop(1, 2)], X, AXIS), "runs from 1000 to 1178"),
        (lambda: apply([lf.SavGol(5)], X, np.roll(AXIS, 9)), "sort the columns"),
        (lambda: apply([lf.SavGol(5)], X, np.append(AXIS[1:], 2000)), "has only 1 of the 5"),
        (lambda: apply([lf.MSC()], np.ones((3, 9))), "reference with some shape"),
        (lambda: apply([lf.MSC()], X - X.mean(axis=0)), "have not been centred"),
    ],
)
def test_a_mistake_is_explained(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_fitted_steps_survive_json_and_pickle():
    fitted, expected = Preprocessing.fit(EVERY_STEP, X, AXIS, None)
    from_json = Preprocessing.from_json(json.loads(json.dumps(fitted.to_json())))
    for copy in (from_json, pickle.loads(pickle.dumps(fitted))):
        assert copy.steps == fitted.steps
        assert_array_equal(copy.apply(X), expected)


@pytest.mark.parametrize(
    "damage",
    [
        {"tables": [1.0]},
        {"n_channels": 50},
        {"n_variables": 91, "axis": None},
        {"operations": [[9, 0, 90, 0, 0, 0]]},
        {"operations": [[1, 0, 90, 1, 0, 0]]},
        {"steps": [{"name": "Whiten"}]},
    ],
)
def test_damaged_steps_are_refused(damage):
    stored = Preprocessing.fit(EVERY_STEP, X, AXIS, None)[0].to_json()
    with pytest.raises(ValueError, match="damaged"):
        Preprocessing.from_json(stored | damage)
