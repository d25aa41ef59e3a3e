"""The scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import latentfit as lf
from latentfit.sklearn import PLS, PLSCV, GradientDescent, Preprocessor
from synthetic import spectra

X, Y = spectra(40, 30, 3)
y = Y[:, 0]


@pytest.mark.filterwarnings("ignore:No model was found", "ignore:the data hold only")
@parametrize_with_checks([PLS(), PLSCV(), GradientDescent(), Preprocessor()])
def test_check_estimator(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or the check of array API dispatch is skipped
    check(estimator)


def assert_close(ours, theirs):
    assert np.shape(ours) == np.shape(theirs)
    assert_allclose(ours, theirs, atol=1e-7 * np.abs(theirs).max())


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("targets", [y, Y[:, :1], Y], ids=["1-D", "column", "three"])
def test_pls_replaces_pls_regression(targets, scale):
    ours = PLS(5, scale=scale).fit(X, targets)
    theirs = PLSRegression(5, scale=scale, tol=1e-24, max_iter=5000).fit(X, targets)
    for name in vars(theirs):
        if name.endswith("_") and name not in ("intercept_", "n_iter_"):
            assert_close(getattr(ours, name), getattr(theirs, name))
    assert_close(ours.predict(X), theirs.predict(X))
    assert_close(X @ ours.coef_.T + ours.intercept_, theirs.predict(X).reshape(40, -1))
    scores = theirs.transform(X, targets)
    for mine, expected in zip(ours.transform(X, targets), scores, strict=True):
        assert_close(mine, expected)
    restored = ours.inverse_transform(*scores), theirs.inverse_transform(*scores)
    for mine, expected in zip(*restored, strict=True):
        assert_close(mine, expected)


def test_pls_has_the_same_defaults():
    assert PLS().get_params() == PLSRegression().get_params() | {"n_threads": None}


def test_missing_components_are_zero():
    with pytest.warns(UserWarning, match="only 3 of the 4"):
        pls = PLS(4).fit(X[:4], y[:4])
    assert pls.transform(X).shape == (40, 4)
    assert not pls.x_weights_[:, 3].any()
    assert np.isfinite(pls.y_scores_).all()


def test_a_search_over_a_pipeline_equals_cross_validate():
    steps, labels = [lf.MSC(), lf.SavGol(5, deriv=1)], np.arange(40) // 10
    search = GridSearchCV(
        make_pipeline(Preprocessor(steps), PLS(scale=False)),
        {"pls__n_components": [1, 2, 3]},
        cv=KFold(4),
        scoring="neg_mean_squared_error",
    ).fit(X, y)
    cv = lf.cross_validate(X, y, max_components=3, cv=labels, preprocess=steps)
    assert_allclose(-search.cv_results_["mean_test_score"], cv.press[1:] / 40)


def test_scores_feed_a_later_step():
    search = GridSearchCV(
        make_pipeline(PLS(3), GradientDescent()), {"gradientdescent__l2": [0, 99]}
    )
    assert_allclose(search.fit(X, X[:, 0]).predict(X), PLS(3).fit(X, X[:, 0]).predict(X))


def test_plscv_chooses_as_calibrate_does():
    rows, steps, y = np.r_[0:40, 0:10], [lf.SNV()], X[:, 5] - X[:, 20]
    cal = lf.calibrate(X[rows], y[rows], preprocess=steps)
    plscv = PLSCV(scale=False, preprocess=steps).fit(X[rows], y[rows])
    assert plscv.n_components_ == cal.n_components
    assert_array_equal(plscv.cv_.folds, cal.cv.folds)
    assert_allclose(plscv.predict(X), cal.predict(X))


def test_plscv_takes_a_splitter():
    folds = PLSCV(cv=GroupKFold(4)).fit(X, Y, groups=np.arange(40) // 2).cv_.folds
    assert_array_equal(folds[::2], folds[1::2])
    assert folds.max() == 3
    with pytest.raises(ValueError, match="each row once"):
        PLSCV(cv=ShuffleSplit(3, random_state=0)).fit(X, y)


def test_gradient_descent_reaches_least_squares():
    ours, theirs = (m().fit(X[:, ::10], y) for m in (GradientDescent, LinearRegression))
    assert_allclose([*ours.coef_, ours.intercept_], [*theirs.coef_, theirs.intercept_], rtol=1e-7)


def test_wavelengths_as_column_labels():
    frame = pd.DataFrame(X, columns=900.0 + np.arange(30))
    crop = Preprocessor([lf.Crop(910, 912)]).set_output(transform="pandas")
    assert list(crop.fit_transform(frame).columns) == ["910", "911", "912"]
    pls = PLS().fit(frame, y)
    assert_array_equal(pls.predict(frame.iloc[:, ::-1]), pls.predict(X))


@pytest.mark.parametrize("estimator", [PLS(), Preprocessor([lf.SNV()])])
def test_masked_entries_are_refused(estimator):
    with pytest.raises(ValueError, match="masked"):
        estimator.fit(np.ma.masked_greater(X, X.mean()), y)
