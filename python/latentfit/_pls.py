"""Fitting a PLS model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._model import Model
from ._native import kernels, require_memory, thread_count
from ._options import check_count, check_switch
from ._result import Floats, format_table
from ._steps import Preprocessing, Step
from ._training import Data, Training, training_data


@dataclass(frozen=True, eq=False, repr=False)
class PLSModel(Model):
    """A PLS regression model with A components, as `fit_pls` returns it.

    `coef`, (p,) or (p, m), and `intercept` are in the user's units. The other arrays are NIPALS's
    own, and so belong to ``(X - x_mean) / x_scale`` and ``(y - y_offset) / y_scale``:

    weights, loadings, rotations : (p, A)
        The scores are ``(X - x_mean) / x_scale @ rotations``.
    y_loadings : (A,) or (m, A)
    score_variance : (A,)
        The variance of each component's training scores.
    explained_x_variance, explained_y_variance : (A,)
        The share of the total sum of squares that each component explains.
    """

    weights: Floats
    loadings: Floats
    rotations: Floats
    y_loadings: Floats
    score_variance: Floats
    explained_x_variance: Floats
    explained_y_variance: Floats
    x_scale: Floats
    y_scale: Floats

    @property
    def n_components(self) -> int:
        """The number of components really extracted."""
        return len(self.score_variance)

    @property
    def _predicts_the_mean(self) -> bool:
        return self.n_components == 0

    @property
    def vip(self) -> Floats:
        """Variable importance in projection, (p,). The squares average 1."""
        total = self.explained_y_variance.sum()
        if total == 0:
            return np.zeros(len(self.weights))
        shares: Floats = self.weights**2 @ self.explained_y_variance / total
        return np.sqrt(len(self.weights) * shares)

    def predict(
        self, X: Data, *, n_components: int | None = None, n_threads: int | None = None
    ) -> Any:
        """Predict from raw X: (n,) or (n, m) from a table, a scalar or (m,) from one sample.

        `n_components` uses only the first so many; 0 gives the training mean.
        """
        if n_components is None:
            return self._predict(X, self.coef, n_threads)
        count = check_count("n_components", n_components, minimum=0)
        if count > self.n_components:
            raise ValueError(f"n_components is {count}, but the model has {self.n_components}")
        if count == self.n_components:
            return self._predict(X, self.coef, n_threads)
        y_loadings = np.atleast_2d(self.y_loadings)[:, :count]
        coef = _coefficients(self.rotations[:, :count], y_loadings, self.x_scale, self.y_scale)
        return self._predict(X, coef.reshape(self.coef.shape), n_threads)

    def transform(self, X: Data, *, n_threads: int | None = None) -> Floats:
        """The scores of raw X: (n, A) from a table, (A,) from one sample."""
        directions = self.rotations.T / self.x_scale
        scores, is_one_sample = self._project(X, directions, np.zeros(self.n_components), n_threads)
        return scores[0] if is_one_sample else scores

    def _assess(self, X: Data, n_threads: int | None = None) -> tuple[Floats, Floats, Floats]:
        """For each row of raw X: the prediction (n, m), Hotelling's T² (n,) and Q (n,)."""
        rows, _ = self._prepare(X, n_threads)
        threads = thread_count(n_threads)
        directions = np.ascontiguousarray(np.atleast_2d(self.coef.T))
        values = kernels.project(rows, self.x_mean, directions, self.y_offset, threads)
        components = self.rotations.T, self.loadings.T, self.score_variance
        return values, *kernels.distances(rows, self.x_mean, self.x_scale, *components, threads)

    def __repr__(self) -> str:
        title = f"PLS model of {self.n_samples} samples × {len(self.x_mean)} variables"
        if self.target_names:
            title += " for " + ", ".join(self.target_names)
        if self.preprocessing.steps:
            title += ", after " + ", ".join(map(repr, self.preprocessing.steps))
        if self.n_components == 0:
            return f"{title}\nNo components: it predicts the mean."
        x_shares, y_shares = self.explained_x_variance.cumsum(), self.explained_y_variance.cumsum()
        rows = [
            (h + 1, f"{x_shares[h]:.2%}", f"{y_shares[h]:.2%}") for h in range(self.n_components)
        ]
        return f"{title}\n{format_table(['components', 'X explained', 'y explained'], rows)}"


def fit_pls(
    X: Data,
    y: ArrayLike | None = None,
    *,
    n_components: int,
    scale: bool = False,
    scale_y: bool = False,
    preprocess: Sequence[Step] = (),
    n_threads: int | None = None,
) -> PLSModel:
    """Fit a PLS regression by NIPALS. X and y are always centred.

    Parameters
    ----------
    X : (n, p) array, or a Dataset
    y : (n,) or (n, m) array
    n_components
        At most ``min(n - 1, p)``. If the data run out of rank first, the fit stops and warns.
    scale, scale_y
        Divide each column of X, or of y, by its standard deviation.
    preprocess
        Steps to apply to X first. The model keeps them, so `predict` takes raw spectra.
    n_threads
        The most threads to use. The result does not depend on it.
    """
    n_components = check_count("n_components", n_components)
    model = fit_model(training_data(X, y), n_components, scale, scale_y, preprocess, n_threads)
    if model.n_components == 0:
        warnings.warn(
            "X or y is constant, or they have no covariance; the model predicts the mean of y",
            stacklevel=2,
        )
    elif model.n_components < n_components:
        warnings.warn(
            f"the data hold only {model.n_components} of the {n_components} components asked for: "
            "X is out of rank, or y has no covariance with it left",
            stacklevel=2,
        )
    return model


def fit_model(
    data: Training,
    n_components: int,
    scale: bool,
    scale_y: bool,
    preprocess: Sequence[Step],
    n_threads: int | None,
) -> PLSModel:
    """`fit_pls` without its warnings. Zero components give the mean-only model."""
    preprocessing, X = Preprocessing.fit(preprocess, data.X, data.channels.axis, n_threads)
    (n, p), m = X.shape, data.Y.shape[1]
    check_components("n_components", n_components, n, p, "the data")
    require_memory(p * (7 * n_components + 4 * m), "this fit", "use fewer components or targets")
    switches = check_switch("scale", scale), check_switch("scale_y", scale_y)
    fit = kernels.fit_pls(X, data.Y, n_components, *switches, thread_count(n_threads))
    if data.y_is_1d:
        fit["coef"], fit["y_loadings"] = fit["coef"][:, 0], fit["y_loadings"][0]
    return PLSModel(
        channels=data.channels,
        preprocessing=preprocessing,
        target_names=data.target_names,
        n_samples=n,
        **fit,
    )


def check_components(name: str, count: int, n_rows: int, n_columns: int, source: str) -> None:
    """Centred data of n rows and p columns hold at most min(n - 1, p) components."""
    bound = min(n_rows - 1, n_columns)
    if count > bound:
        raise ValueError(
            f"{name} is {count}, but {source} ({n_rows} rows × {n_columns} columns) can give at "
            f"most min(n - 1, p) = {bound}; " + ("lower it" if bound else "add rows")
        )


def _coefficients(
    rotations: Floats, y_loadings: Floats, x_scale: Floats, y_scale: Floats
) -> Floats:
    return (rotations / x_scale[:, None]) @ (y_loadings.T * y_scale)
