"""Estimators for scikit-learn's pipelines and searches. They need the ``sklearn`` extra."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Numbers
from ._calibrate import NO_MODEL, components_to_try
from ._channels import Channels
from ._cross_validation import Rule, check_rule, run_folds
from ._dataset import Dataset
from ._descent import gradient_descent
from ._options import check_count
from ._pls import PLSModel, fit_model
from ._result import Floats, Indices
from ._samples import group_numbers, number_samples, plan_folds
from ._steps import Preprocessing, Step
from ._training import Training, training_data

try:
    from sklearn.base import (
        BaseEstimator,
        ClassNamePrefixFeaturesOutMixin,
        MultiOutputMixin,
        OneToOneFeatureMixin,
        RegressorMixin,
        TransformerMixin,
    )
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'latentfit.sklearn needs scikit-learn; install it with: pip install "scikit-learn>=1.6"'
    ) from error

__all__ = ["PLS", "PLSCV", "GradientDescent", "Preprocessor"]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """scikit-learn's checks cost more than a small fit, so plain arrays go round them.

    The kernels find what those would: NaN and infinity.
    """

    def _training_data(self, X: Any, y: Any, *, multi_output: bool) -> Training:
        is_plain = _is_plain(X, 2) and (_is_plain(y, 1) or (multi_output and _is_plain(y, 2)))
        if is_plain and len(X) == len(y) > 1:
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
            return training_data(X, y)
        _refuse_masked(X=X, y=y)
        options = {"multi_output": multi_output, "y_numeric": True, "ensure_min_samples": 2}
        data = training_data(*validate_data(self, X, y, **options))
        return data._replace(channels=Channels.of(X, data.channels.count))

    def _rows(self, X: Any) -> Numbers:
        if not hasattr(self, "n_features_in_"):
            check_is_fitted(self)
        is_unnamed = not hasattr(self, "feature_names_in_")
        if is_unnamed and _is_plain(X, 2) and X.shape[1] == self.n_features_in_:
            return np.asarray(X)
        _refuse_masked(X=X)
        rows: Numbers = validate_data(self, X, reset=False)
        # scikit-learn checks only labels that are text. Wavelengths may be numbers.
        order = self._channels.find_in(Channels.of(X, rows.shape[1])) if is_unnamed else None
        return rows if order is None else rows[:, order]

    @property
    def _channels(self) -> Channels:
        channels: Channels = self.model_.channels
        return channels


def _is_plain(values: Any, ndim: int) -> bool:
    is_array = type(values) is np.ndarray
    return is_array and values.ndim == ndim and values.dtype.kind == "f" and values.size > 0


def _refuse_masked(**arrays: Any) -> None:
    for name, values in arrays.items():
        if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
            raise ValueError(f"{name} has masked entries; fill or remove them")


class _PLSEstimator(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    RegressorMixin,  # type: ignore[misc]
    MultiOutputMixin,  # type: ignore[misc]
    _Estimator,
):
    """A fitted `PLSModel` under the names of scikit-learn's PLSRegression."""

    model_: PLSModel

    def _fit(self, data: Training, count: int, width: int, steps: Sequence[Step]) -> Self:
        """Extract up to `count` components, and show them as `width`, the rest being zero."""
        model = fit_model(data, count, self.scale, self.scale, steps, self.n_threads)
        self.model_, self._n_features_out = model, width
        self.coef_ = np.array(model.coef.T, ndmin=2)
        self.intercept_ = model.y_offset - self.coef_ @ model.x_mean
        self.x_scores_ = self._widen(model.transform(data.X, n_threads=self.n_threads))
        self._y_standardised = (data.Y - model.y_offset) / model.y_scale
        return self

    def _widen(self, columns: Floats) -> Floats:
        missing = self._n_features_out - columns.shape[1]
        return np.pad(columns, [(0, 0), (0, missing)]) if missing else columns

    @property
    def x_weights_(self) -> Floats:
        return self._widen(self.model_.weights)

    @property
    def x_loadings_(self) -> Floats:
        return self._widen(self.model_.loadings)

    @property
    def x_rotations_(self) -> Floats:
        return self._widen(self.model_.rotations)

    @property
    def y_loadings_(self) -> Floats:
        return self._widen(np.atleast_2d(self.model_.y_loadings))

    @property
    def y_weights_(self) -> Floats:
        """In regression these are the loadings: y's weights are not normalised."""
        return self.y_loadings_

    @property
    def y_rotations_(self) -> Floats:
        """``Q (Q'Q)⁺``, which is the pseudo-inverse of Q'."""
        return np.asarray(np.linalg.pinv(self.y_loadings_.T), np.float64)

    @property
    def y_scores_(self) -> Floats:
        """``u = F q / q'q``, where F is what the earlier components leave of y."""
        Q = self.y_loadings_
        products = Q.T @ Q
        scores = self._y_standardised @ Q - self.x_scores_ @ np.triu(products, 1)
        return scores / np.where(products.diagonal() > 0, products.diagonal(), 1.0)

    def predict(self, X: ArrayLike, copy: bool = True) -> Any:
        """Predict (n,) or (n, m), as y was. X is never changed, whatever `copy` says."""
        rows = self._rows(X)
        return self.model_.predict(rows, n_threads=self.n_threads)

    def transform(self, X: ArrayLike, y: ArrayLike | None = None, copy: bool = True) -> Any:
        """The scores of X, (n, A); or with y, the pair of X's and y's scores."""
        rows = self._rows(X)
        scores = self._widen(self.model_.transform(rows, n_threads=self.n_threads))
        if y is None:
            return scores
        targets = check_array(y, input_name="y", ensure_2d=False)
        centred = targets.reshape(len(targets), -1) - self.model_.y_offset
        return scores, centred / self.model_.y_scale @ self.y_rotations_

    def inverse_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Any:
        """The (preprocessed) X that has these scores; or with y's scores, the pair of X and y."""
        check_is_fitted(self)
        model = self.model_
        rows = check_array(X, input_name="X") @ self.x_loadings_.T * model.x_scale + model.x_mean
        if y is None:
            return rows
        targets = check_array(y, input_name="y") @ self.y_loadings_.T
        return rows, targets * model.y_scale + model.y_offset

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # a few components cannot fit every table
        return tags


class PLS(_PLSEstimator):
    """PLS regression, in place of `sklearn.cross_decomposition.PLSRegression`.

    The defaults, attributes and predictions are the same, with two exceptions: `intercept_` makes
    ``X @ coef_.T + intercept_`` the prediction, and `fit_transform` gives X's scores alone, so
    that it can feed a later step of a pipeline. `model_` is the `latentfit.PLSModel`.

    `max_iter`, `tol` and `copy` are accepted and have no effect: the weights are computed exactly,
    and the input is never changed.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        scale: bool = True,
        max_iter: int = 500,
        tol: float = 1e-6,
        copy: bool = True,
        n_threads: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.max_iter = max_iter
        self.tol = tol
        self.copy = copy
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to (n, p) X and (n,) or (n, m) y."""
        wanted = check_count("n_components", self.n_components)
        data = self._training_data(X, y, multi_output=True)
        n, p = data.X.shape
        if wanted > min(n, p):
            raise ValueError(
                f"n_components is {wanted}, but its upper bound is {min(n, p)}, with "
                f"n_samples={n} and n_features={p}; lower it"
            )
        self._fit(data, min(wanted, n - 1), wanted, ())
        found = self.model_.n_components
        self.n_iter_ = 1  # the weights are computed directly
        if found < wanted:
            warnings.warn(
                f"the data hold only {found} of the {wanted} components; the rest are zero",
                stacklevel=2,
            )
        return self


class PLSCV(_PLSEstimator):
    """`PLS` that chooses its number of components, `n_components_`, by cross-validation.

    The options are those of `latentfit.calibrate`, but `scale` is that of `PLS`: on by default,
    and for y too. `cv` may also be a splitter, such as ``GroupKFold(5)``, that holds out each row
    once. `cv_` is the `latentfit.CrossValidation`.

    Steps given as `preprocess` are learned inside each fold, unlike those earlier in a pipeline.
    `coef_` then applies to the preprocessed X.
    """

    def __init__(
        self,
        max_components: int | None = None,
        *,
        rule: Rule = "f_test",
        cv: Any = "auto",
        scale: bool = True,
        preprocess: Sequence[Step] = (),
        seed: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.max_components = max_components
        self.rule = rule
        self.cv = cv
        self.scale = scale
        self.preprocess = preprocess
        self.seed = seed
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit. Rows that share one of the (n,) `groups`, or a spectrum, are held out together."""
        check_rule(self.rule)
        data = self._training_data(X, y, multi_output=True)
        numbers, cv = group_numbers(X, groups, len(data.X)), self.cv
        if hasattr(cv, "get_n_splits"):
            cv = _fold_labels(cv.split(X, y, groups), len(data.X))
        folds, _ = plan_folds(cv, number_samples(data.X, None, numbers), numbers, self.seed)
        steps, threads = self.preprocess, self.n_threads
        p = Preprocessing.fit(steps, data.X, data.channels.axis, threads)[1].shape[1]
        tried, _ = components_to_try(self.max_components, None, folds, p)
        self.cv_ = run_folds(data, folds, tried, self.scale, self.scale, steps, threads)[0]
        chosen = self.cv_.select(self.rule)
        self._fit(data, chosen, chosen, steps)
        self.n_components_ = self.model_.n_components
        if self.n_components_ == 0:
            warnings.warn(NO_MODEL, stacklevel=2)
        return self


def _fold_labels(splits: Any, n: int) -> Indices:
    labels = np.full(n, -1)
    fits = True
    for fold, (training, held_out) in enumerate(splits):
        fits = fits and len(training) + len(held_out) == n and bool((labels[held_out] < 0).all())
        labels[held_out] = fold
    if not fits or labels.min() < 0:
        raise ValueError(
            "cv must hold out each row once and train on all the others, as KFold does; "
            "for other splitters, use GridSearchCV with PLS"
        )
    return labels


class GradientDescent(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Linear regression by `latentfit.gradient_descent`, whose options it takes.

    It has `coef_`, `intercept_`, `n_iter_`, `cost_history_` and `converged_`. `model_` is the
    `latentfit.LinearModel`.
    """

    def __init__(
        self,
        *,
        learning_rate: float | None = None,
        max_iter: int = 1_000_000,
        tol: float | None = 1e-12,
        scale: bool = True,
        fit_intercept: bool = True,
        l2: float = 0.0,
        n_threads: int | None = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.l2 = l2
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to (n, p) X and (n,) y."""
        data = self._training_data(X, y, multi_output=False)
        named = Dataset(data.X, axis=data.channels.axis, feature_names=data.channels.names)
        self.model_ = model = gradient_descent(named, data.Y[:, 0], **self.get_params())
        self.coef_, self.intercept_, self.n_iter_ = model.coef, model.intercept, model.n_iter
        self.cost_history_, self.converged_ = model.cost_history, model.converged
        return self

    def predict(self, X: ArrayLike) -> Any:
        """Predict (n,)."""
        rows = self._rows(X)
        return self.model_.predict(rows, n_threads=self.n_threads)


class Preprocessor(TransformerMixin, _Estimator):  # type: ignore[misc]
    """Applies the steps in `preprocess`, such as ``[SNV(), SavGol(11, deriv=1)]``.

    `axis`, (p,), gives the wavelengths, which `Crop` needs. By default they are the column labels
    of a data frame, if those are numbers.
    """

    def __init__(
        self,
        preprocess: Sequence[Step] = (),
        *,
        axis: ArrayLike | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.preprocess = preprocess
        self.axis = axis
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn what the steps need from (n, p) X, such as the reference of MSC."""
        self._learn(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Any:
        """`fit` and `transform`, in one pass over X."""
        rows = self._learn(X)
        return rows if self.preprocessing_.steps else rows.astype(np.float64)

    def _learn(self, X: ArrayLike) -> Numbers:
        _refuse_masked(X=X)
        rows = validate_data(self, X)
        self.channels_ = Channels.of(X, rows.shape[1])
        axis = self.channels_.axis if self.axis is None else Dataset(rows, axis=self.axis).axis
        self.preprocessing_, ready = Preprocessing.fit(self.preprocess, rows, axis, self.n_threads)
        return ready

    def transform(self, X: ArrayLike) -> Any:
        """The preprocessed spectra, as float64."""
        rows = self._rows(X)
        if not self.preprocessing_.steps:
            return check_array(rows, input_name="X", dtype=np.float64, copy=True)
        return self.preprocessing_.apply(rows, self.n_threads)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Any:
        """The names of the channels, or after a `Crop` the wavelengths of those that are left."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        fitted = self.preprocessing_
        if fitted.axis is None or len(fitted.axis) == len(names):
            return names
        return np.array([f"{value:.12g}" for value in fitted.axis], dtype=object)

    @property
    def _channels(self) -> Channels:
        return self.channels_
