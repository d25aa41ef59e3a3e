"""Data on which PLS is easily got wrong: constants, extreme units, low rank and outliers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from backends import FIT_FORMS, assert_near, backend, forms_for
from reference import held_out, nipals
from synthetic import spectra

every_fit = pytest.mark.parametrize(("scale", "form"), [(s, f) for s in (0, 1) for f in FIT_FORMS])
every_cv = pytest.mark.parametrize(
    ("scale", "form"), [(s, f) for s in (0, 1) for f in forms_for(s)]
)


@pytest.fixture(autouse=True)
def on_the_chosen_form(request):
    parameters = getattr(request.node, "callspec", None)
    with backend(form=parameters.params.get("form", "automatic") if parameters else "automatic"):
        yield


def held_out_predictions(X, y, count, scale):
    return lf.cross_validate(X, y, max_components=count, scale=scale).predictions


@every_fit
@pytest.mark.parametrize("constant", ["X", "y"])
def test_constant_data_give_the_mean(scale, form, constant):
    X, y = spectra(21, 9)
    X, y = (np.full_like(X, 0.1), y) if constant == "X" else (X, np.full_like(y, 0.1))
    with pytest.warns(UserWarning, match="predicts the mean"):
        model = lf.fit_pls(X, y, n_components=3, scale=scale, scale_y=scale)
    assert model.n_components == 0
    assert_allclose(model.predict(X + 1), y.mean())
    assert_array_equal(model.vip, 0)
    assert model.transform(X).shape == (21, 0)


@every_cv
def test_constant_data_cross_validate_to_the_mean(scale, form):
    X, y = spectra(21, 9)
    cv = lf.cross_validate(np.full_like(X, 0.1), y, max_components=3, scale=scale)
    assert_allclose(cv.predictions, np.tile((y.sum() - y) / 20, (4, 1)))
    assert cv.select() == 0
    assert_array_equal(held_out_predictions(X, np.full_like(y, 0.1), 3, scale), 0.1)


@every_fit
def test_a_constant_target_leaves_the_others_alone(scale, form):
    X, Y = spectra(30, 20, 2)
    options = {"n_components": 4, "scale": scale, "scale_y": scale}
    predictions = lf.fit_pls(X, np.c_[np.full(30, 0.7), Y], **options).predict(X)
    assert_array_equal(predictions[:, 0], 0.7)
    assert_near(predictions[:, 1:], lf.fit_pls(X, Y, **options).predict(X), Y, 1e-10)


@every_fit
@pytest.mark.parametrize("jitter", [0, 1])
def test_a_constant_column_has_no_effect(scale, form, jitter):
    X, y = spectra(30, 20)
    X[:, 4] = 0.1 + jitter * scale * np.spacing(0.1) * (np.arange(30) % 2)
    model = lf.fit_pls(X, y, n_components=4, scale=scale)
    before = model.predict(X)
    X[:, 4] = 0.101
    assert model.coef[4] == 0
    assert_array_equal(model.predict(X), before)


@every_cv
@pytest.mark.parametrize(
    ("x_unit", "y_unit"),
    [(1e-9, 1e-9), (1e9, 1e9), (1e-40, 1e40), (1e40, 1e40), (1e50, 1e50), (1e-50, 1e-50)],
)
@pytest.mark.parametrize("targets", [2, 35])
def test_units_change_nothing(scale, form, x_unit, y_unit, targets):
    X, Y = spectra(30, 40, targets)
    converted = held_out_predictions(X * x_unit, Y * y_unit, 10, scale)
    assert_near(converted / y_unit, held_out_predictions(X, Y, 10, scale), Y, 1e-8)


@every_cv
def test_an_offset_changes_nothing(scale, form):
    X, y = spectra(30, 40)
    X = (X + 1e6) - 1e6  # so that adding the offset rounds nothing
    assert_near(
        held_out_predictions(X + 1e6, y, 10, scale), held_out_predictions(X, y, 10, scale), y
    )


@every_fit
def test_a_model_keeps_its_digits_under_an_offset(scale, form):
    X, y = spectra(30, 40)
    X = (X + 1e9) - 1e9
    model = lf.fit_pls(X + 1e9, y, n_components=10, scale=scale)
    assert_near(model.predict(X + 1e9), nipals(X, y, 10, scale).predict(X)[-1], y)


@pytest.mark.parametrize("form", forms_for(False))
@pytest.mark.parametrize("spread", [1e4, 1e7, 1e10])
@pytest.mark.parametrize("seed", range(3))
def test_a_column_in_huge_units_does_not_hide_the_others(form, spread, seed):
    X, y = spectra(30, 60, seed=seed)
    X[:, 0] = np.random.default_rng(seed).uniform(50, 51, 30) * spread
    expected = held_out(X, y, np.arange(30), 5, dtype=np.longdouble)[0]
    assert_near(held_out_predictions(X, y, 5, False), expected, y)


@pytest.mark.parametrize("form", forms_for(False))
def test_a_strong_column_that_says_almost_nothing_about_y(form):
    X, y = spectra(30, 60)
    noise = np.random.default_rng(0).normal(size=(29, 2))
    known = np.c_[np.ones(29), y[1:], noise[:, 0]]
    unrelated = noise[:, 1] - known @ np.linalg.lstsq(known, noise[:, 1])[0]
    X[1:, :2] = np.c_[1e6 * noise[:, 0], 3e3 * (unrelated + 1e-6 * y[1:])]
    X[0, :2] = 1e6, 3e3
    expected = held_out(X, y, np.arange(30), 2, dtype=np.longdouble)[0]
    assert_near(held_out_predictions(X, y, 2, False), expected, y)


def low_rank(offset=0):
    rng = np.random.default_rng(0)
    return rng.normal(size=(20, 2)) @ rng.normal(size=(2, 30)) + offset, rng.normal(size=20)


@every_fit
@pytest.mark.parametrize("offset", [0, 100, 1e6])
def test_a_fit_stops_at_the_rank(scale, form, offset):
    X, y = low_rank(offset)
    with pytest.warns(UserWarning, match="only 2 of the 6"):
        model = lf.fit_pls(X, y, n_components=6, scale=scale)
    assert_allclose(model.coef, lf.fit_pls(X, y, n_components=2, scale=scale).coef)


@every_cv
@pytest.mark.parametrize("offset", [0, 100, 1e6])
def test_a_fold_out_of_rank_keeps_its_last_model(scale, form, offset):
    predictions = held_out_predictions(*low_rank(offset), 6, scale)
    assert_array_equal(predictions[6], predictions[2])


def test_too_many_components_give_the_bound():
    X, y = spectra(12, 30)
    with pytest.raises(ValueError, match=r"min\(n - 1, p\) = 11"):
        lf.fit_pls(X, y, n_components=12)
    with pytest.raises(ValueError, match=r"min\(n - 1, p\) = 4"):
        lf.fit_pls(X[:, :4], y, n_components=5)
    with pytest.raises(ValueError, match=r"smallest training fold .* = 7"):
        lf.cross_validate(X, y, max_components=8, cv=3)


@every_cv
def test_a_column_that_is_non_zero_in_one_row(scale, form):
    X, y = spectra(20, 4)
    X[:, 1] = 0
    X[5, 1] = 3
    predictions = held_out_predictions(X, y, 4, scale)
    assert_near(predictions[:4], held_out(X, y, np.arange(20), 3, scale=scale)[0], y)
    assert predictions[4, 5] == predictions[3, 5]


@every_cv
@pytest.mark.parametrize("where", ["X", "y"])
@pytest.mark.parametrize("row", [0, 13])
def test_a_gross_outlier_does_not_reach_its_own_fold(scale, form, where, row):
    X, y = spectra(30, 40)
    (X if where == "X" else y)[row] *= 1e6
    predictions = held_out_predictions(X, y, 8, scale)
    others = np.arange(30) != row
    assert_allclose(
        predictions[:, row], nipals(X[others], y[others], 8, scale).predict(X[[row]])[:, 0]
    )
    expected = held_out(X, y, np.arange(30), 8, scale=scale, dtype=np.longdouble)[0]
    assert_near(predictions[:, others], expected[:, others], y)


@pytest.mark.parametrize("form", FIT_FORMS)
def test_the_first_weight_follows_the_stronger_target(form):
    X, Y = [[1, 0], [-1, 0], [0, 1], [0, -1]], np.transpose([[1, -1, 0, 0], [0, 0, 10, -10]])
    assert_allclose(lf.fit_pls(X, Y, n_components=2).weights, [[0, 1], [1, 0]], atol=1e-14)


@every_cv
@pytest.mark.parametrize("shape", [(14, 50, 40), (14, 40, 90), (14, 8, 90), (70, 45, 45)])
def test_many_targets_with_no_dominant_direction(scale, form, shape):
    n, p, m = shape
    X, Y = np.hsplit(np.random.default_rng(0).normal(size=(n, p + m)), [p])
    folds = np.arange(n) % 5
    cv = lf.cross_validate(X, Y, max_components=6, cv=folds, scale=scale)
    assert_near(cv.predictions, held_out(X, Y, folds, 6, scale=scale)[0], Y, 1e-10)


def test_scans_of_one_sample_are_left_out_together():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(15, 80)), 3, axis=0) + rng.normal(0, 1e-3, (45, 80))
    y = np.repeat(rng.normal(size=15), 3)
    by_row = lf.cross_validate(X, y, max_components=10)
    by_sample = lf.cross_validate(X, y, max_components=10, groups=np.arange(45) // 3)
    assert by_row.rmsecv[-1] < 0.05 * y.std()
    assert by_sample.rmsecv[-1] > 0.7 * y.std()
    for labelled, groups in [
        ({"ids": np.arange(45) // 3}, None),
        ({"columns": {"lot": np.arange(45) // 3}}, "lot"),
    ]:
        cv = lf.cross_validate(lf.Dataset(X, y, **labelled), max_components=10, groups=groups)
        assert_array_equal(cv.press, by_sample.press)
