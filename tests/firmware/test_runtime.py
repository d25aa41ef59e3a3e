"""The C runtime's answers against Python's."""

import numpy as np
import pytest
from device import EVERY_STEP, Device, Status, assert_same_diagnosis, exported, made_up
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf

DATA = made_up()
DERIVATIVE = [lf.SNV(), lf.SavGol(11, deriv=1)]
HIGH_Q = 2


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": True},
        {"preprocess": DERIVATIVE},
        {"preprocess": [lf.MSC(), lf.SavGol(9, 2, 2)]},
    ],
    ids=["centred", "scaled", "snv", "msc"],
)
@pytest.mark.parametrize("name", ["gasoline", "tecator", "corn", "tablets", "diesel", "sugarcane"])
def test_float_agrees_with_python_on_public_spectra(shared_data, name, options):
    folder = shared_data / "tables" / name
    X = np.loadtxt(folder / "X.csv", np.float32, delimiter=",", skiprows=1)
    y = np.genfromtxt(
        folder / "y.csv", delimiter=",", skip_header=1, usecols=0, filling_values=np.nan
    )
    calibration = lf.calibrate(X, y, cv=5, **options)
    results, expected = Device.running(calibration).predict(X), calibration.diagnose(X)
    assert calibration.n_components > 0
    assert_same_diagnosis(results, expected, y[np.isfinite(y)])
    limits = calibration.limits
    is_clear = np.minimum(abs(expected.t2 / limits.t2 - 1), abs(expected.q / limits.q - 1)) > 0.01
    assert_array_equal((results["flags"] != 0)[is_clear], expected.outlier[is_clear])


@given(
    steps=st.lists(st.sampled_from(EVERY_STEP), max_size=4),
    scale=st.booleans(),
    unit=st.sampled_from([2.0**-30, 1, 2.0**30]),
    precision=st.sampled_from(["float", "double"]),
)
def test_any_steps_in_any_unit_agree_with_python(steps, scale, unit, precision):
    data = lf.Dataset(unit * DATA.X, unit * DATA.y, axis=DATA.axis)
    calibration = lf.calibrate(data, n_components=3, cv=3, scale=scale, preprocess=steps)
    results = Device.running(calibration, precision).predict(data.X)
    tolerance = 1e-3 if precision == "float" else 1e-11
    assert_same_diagnosis(results, calibration.diagnose(data), data.y, tolerance)


@pytest.mark.parametrize("steps", [[], [lf.SavGol(9)], [lf.MSC()], DERIVATIVE], ids=repr)
def test_an_offset_of_ten_thousand_costs_float_no_digits(load_table, steps):
    X, y = load_table("gasoline", "octane")
    calibration = lf.calibrate(X + 1e4, y, n_components=7, preprocess=steps)
    raw = (X + 1e4).astype(np.float32)
    results = Device.running(calibration).predict(raw)
    assert_same_diagnosis(results, calibration.diagnose(raw), y, 1e-4)


def test_a_reversed_or_shifted_spectrum_is_flagged(load_table):
    X, y = load_table("gasoline", "octane")
    device = Device.running(lf.calibrate(X, y))
    for wrong in (X[:, ::-1], np.hstack([X[:, :1], X[:, :-1]])):
        assert (device.predict(wrong)["flags"] & HIGH_Q).all()


def test_rounding_raises_no_flag_where_the_components_span_the_data():
    data = made_up(p=3)
    results = Device.running(lf.calibrate(data, n_components=3)).predict(data.X)
    assert not (results["flags"] & HIGH_Q).any()


def test_without_diagnostics_only_the_value_is_given():
    calibration = lf.calibrate(DATA, preprocess=DERIVATIVE)
    results = Device.running(calibration, diagnostics=False).predict(DATA.X)
    assert_array_equal(results["value"], Device.running(calibration).predict(DATA.X)["value"])
    assert_array_equal(results["lower"], results["upper"])
    assert not any(results[field].any() for field in ("t2", "q", "flags"))


def test_each_target_of_a_pls_model():
    data = made_up(targets=3)
    model = lf.fit_pls(data, n_components=5, scale=True, scale_y=True)
    for target in range(3):
        device = Device.running(model, target=target)
        assert device.name == f"fat {target}"
        assert_allclose(device.predict(data.X)["value"], model.predict(data)[:, target], rtol=1e-5)
    assert Device(exported(model), target=3).status == Status.NO_SUCH_TARGET


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("p", [1, 2, 5])
def test_a_linear_model(p, fit_intercept):
    X = np.random.default_rng(0).integers(900, 1700, (20, p))
    model = lf.gradient_descent(X, 0.01 * X.sum(axis=1) + 3, fit_intercept=fit_intercept)
    assert_allclose(Device.running(model).predict(X)["value"], model.predict(X), rtol=1e-6)


def test_a_model_without_components_predicts_the_mean():
    with pytest.warns(UserWarning, match="mean"):
        model = lf.fit_pls(DATA.X, np.full(30, 2.5), n_components=2)
    with pytest.warns(UserWarning, match="No model"):
        device = Device.running(model)
    assert_array_equal(device.predict(DATA.X)["value"], 2.5)


def test_slope_and_bias_are_exported_and_can_be_set_on_the_device():
    plain = lf.calibrate(DATA)
    adjusted = plain.adjust(DATA.X, 3 - 1.5 * DATA.y)
    device = Device.running(plain)
    device.model["slope"], device.model["bias"] = adjusted.slope, adjusted.bias
    assert device.self_test() == Status.OK
    for results in (device.predict(DATA.X), Device.running(adjusted).predict(DATA.X)):
        assert_same_diagnosis(results, adjusted.diagnose(DATA), DATA.y)


@pytest.mark.parametrize("flags", [("-O2",), ("-O2", "-ffinite-math-only")], ids=" ".join)
@pytest.mark.parametrize("step", [lf.SNV(), lf.MSC()], ids=repr)
def test_a_bad_spectrum_gives_a_status_and_zeros(step, flags):
    device = Device.running(lf.calibrate(DATA, cv=3, preprocess=[step]), flags=flags)
    x = DATA.X[0]
    cases = [(x[1:], Status.WRONG_LENGTH), (np.append(x, 1), Status.WRONG_LENGTH)]
    cases += [(np.full(40, level), Status.FLAT_SPECTRUM) for level in (0, 0.1, 65535)]
    cases += [(np.append(x[1:], value), Status.NOT_FINITE) for value in (np.nan, np.inf, -np.inf)]
    cases += [(np.full(40, 3e38), Status.NOT_FINITE)]
    for spectrum, expected in cases:
        status, result = device.measure(spectrum)
        assert (status, any(result.item())) == (expected, False)


def test_a_result_that_overflows_gives_a_status():
    assert Device.running(lf.calibrate(DATA)).measure(1e30 * DATA.X[0])[0] == Status.NOT_FINITE


def test_the_scratch_is_checked_and_may_hold_the_spectrum():
    device = Device.running(lf.calibrate(DATA, preprocess=DERIVATIVE))
    expected = device.measure(DATA.X[0])
    device.scratch[:40] = DATA.X[0]
    assert device.measure(device.scratch[:40]) == expected
    device.scratch = device.scratch[:-1]
    assert device.measure(DATA.X[0])[0] == device.self_test() == Status.SCRATCH_TOO_SMALL


@pytest.mark.parametrize("table", ["center", "loadings", "weights", "coef"])
def test_the_self_test_notices_a_table_that_is_one_percent_off(table):
    model = lf.fit_pls(DATA, n_components=3, preprocess=DERIVATIVE)
    device = Device.running(model)
    values = model.x_mean if table == "center" else getattr(model, table).reshape(40, -1)[:, 0]
    start = device.flash.tobytes().index(values.astype(np.float32).tobytes())
    device.flash[start : start + 4 * 40].view(np.float32)[:] *= 1.01
    assert device.self_test() == Status.SELF_TEST_FAILED


def on_axis(axis):
    X = DATA.X[:, : 40 if axis is None else len(axis)]
    return Device.running(lf.fit_pls(lf.Dataset(X, DATA.y, axis=axis), n_components=1))


@pytest.mark.parametrize("axis", [DATA.axis, DATA.axis[::-1], 1e7 / DATA.axis, [5], [9, 4]])
def test_an_export_carries_its_axis(axis):
    assert_allclose(on_axis(axis).axis, axis, rtol=1e-7)


def test_a_model_for_other_channels_is_told_apart():
    device = on_axis(DATA.axis)
    assert device.same_channels(on_axis(DATA.axis + 0.01 * np.sin(DATA.axis))) == Status.OK
    assert device.same_channels(on_axis(None)) == Status.OK
    assert device.same_channels(on_axis(DATA.axis + 2)) == Status.WRONG_AXIS
    assert device.same_channels(on_axis(DATA.axis[::-1])) == Status.WRONG_AXIS
    assert device.same_channels(on_axis(DATA.axis[1:])) == Status.WRONG_LENGTH


def test_a_model_beyond_the_range_of_float_needs_double():
    model = lf.fit_pls(1e-45 * DATA.X, DATA.y, n_components=3)
    with pytest.raises(ValueError, match=r'outside the range.*precision="double"'):
        exported(model)
    results = Device.running(model, "double").predict(1e-45 * DATA.X)
    assert_allclose(results["value"], model.predict(1e-45 * DATA.X), rtol=1e-12)


def test_an_offset_that_leaves_float_no_signal_needs_double():
    model = lf.fit_pls(DATA.X + 1e7, DATA.y, n_components=3)
    with pytest.raises(ValueError, match=r'varies too little.*precision="double"'):
        exported(model, diagnostics=False)
    results = Device.running(model, "double").predict(DATA.X + 1e7)
    assert_allclose(results["value"], model.predict(DATA.X + 1e7), rtol=1e-12)


def test_a_model_of_scaled_rounding_error_is_refused():
    """The first filter's ends are straight lines, so the second leaves only rounding there."""
    steps = [lf.SavGol(21, 2, 1), lf.SavGol(5, 2, 2)]
    with pytest.raises(ValueError, match="channels that the steps leave constant"):
        exported(lf.fit_pls(DATA, n_components=3, scale=True, preprocess=steps))
