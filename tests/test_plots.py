"""The plots and the report."""

import json
import re
from base64 import b64decode
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from synthetic import spectra

matplotlib.use("agg")

X, Y = spectra(60, 40)
NAME = "<script>$\\x$ */ 脂肪"
DATA = lf.Dataset(
    X, Y, axis=np.arange(940, 900, -1), ids=[f"<b>{j}" for j in range(60)], target_names=[NAME]
)
TRAINING, TEST = lf.train_test_split(DATA)
KINDS = (
    "spectra preprocessed rmsecv q2 fit predicted test residuals scores outliers coefficients vip"
)


@pytest.fixture(scope="module")
def cal():
    return lf.calibrate(TRAINING, preprocess=[lf.SNV(), lf.Crop(905, 935)])


@pytest.fixture
def ax():
    return Figure().add_subplot()


def points(ax, series=0):
    return np.asarray(ax.collections[series].get_offsets()).T


@pytest.mark.parametrize("kind", KINDS.split())
def test_each_plot_draws_on_the_given_axes_even_without_a_model(cal, kind):
    with pytest.warns(UserWarning, match="No model"):
        empty = lf.calibrate(X, np.ones(60))
    for calibration in cal, empty:
        ax = Figure().add_subplot()
        assert calibration.plot(kind, ax=ax, test=TEST) is ax
        assert ax.has_data()
    assert not pyplot.get_fignums()


def test_predictions_are_the_held_out_ones(cal, ax):
    cal.plot("predicted", ax=ax, test=TEST)
    assert_array_equal(points(ax), [TRAINING.y, cal.cv.predictions[cal.n_components]])
    assert_array_equal(points(ax, 1), [TEST.y, cal.predict(TEST)])


def test_coefficients_lie_along_the_cropped_axis(cal, ax):
    line = cal.plot("coefficients", ax=ax).lines[0]
    assert_array_equal(line.get_data(), [np.arange(905, 936), cal.model.coef[::-1]])


def test_the_overview_and_bad_requests(cal):
    figure = cal.plot()
    pyplot.close(figure)
    assert sum(bool(ax.get_title("left")) for ax in figure.axes) == 6
    with pytest.raises(ValueError, match="'rmsecv'"):
        cal.plot("curve")
    with pytest.raises(ValueError, match="needs a test set"):
        cal.plot("test")


def test_the_best_repeat_is_labelled_as_such(ax):
    holdout = lf.repeated_holdout(X, Y, n_repeats=4)
    assert "best of 4" in holdout.plot(ax=ax).get_title("left")
    assert_array_equal(points(ax)[1], holdout.predictions[holdout.best])


def test_gradient_descent(ax):
    x = np.arange(10.0)
    model = lf.gradient_descent(x, 2 * x + 1)
    assert_allclose(model.plot(x, 2 * x + 1, ax=ax).lines[0].get_data(), [[0, 9], [1, 19]])
    assert_array_equal(
        model.plot(ax=Figure().add_subplot()).lines[0].get_ydata(), model.cost_history
    )


def test_the_report_is_self_contained_and_keeps_text_as_text(cal, tmp_path):
    cal.save(tmp_path / "model.json")
    holdout = lf.repeated_holdout(DATA, n_repeats=2)
    lf.load(tmp_path / "model.json").report(
        tmp_path / "report.html", test=TEST, holdout=holdout, notes=["<i>lab & co"]
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"<script|<i>|<td[^>]*><b>|href=|url\(|https?:", page)
    assert "&lt;script&gt;$\\x$ */ 脂肪" in page
    assert json.loads((tmp_path / "model.json").read_text())["checksum"] in page
    assert f"{cal.evaluate(TEST).rmsep:#.4g}" in page
    sources = re.findall(r'src="([^"]*)"', page)
    assert len(sources) == 14
    for source in sources:
        svg = ElementTree.fromstring(b64decode(source.removeprefix("data:image/svg+xml;base64,")))
        assert not svg.findall(".//{*}script")


def test_a_nearly_flat_cost_has_no_axis_offset(ax):
    x = np.arange(10.0)
    model = lf.gradient_descent(x, x % 2, learning_rate=1e-7, max_iter=5, tol=None)
    model.plot(ax=ax).figure.draw_without_rendering()
    assert ax.yaxis.get_offset_text().get_text() == ""
