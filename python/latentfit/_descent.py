"""Linear regression by batch gradient descent."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import as_numbers
from ._dataset import Dataset
from ._model import Model
from ._native import kernels, require_memory, thread_count
from ._options import check_count, check_number, check_switch
from ._progress import ProgressBar
from ._result import Floats, format_table
from ._steps import NO_PREPROCESSING
from ._training import Data, Training, training_data


class ConvergenceWarning(UserWarning):
    """Gradient descent ran out of steps before it converged."""


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(Model):
    """A linear model, as `gradient_descent` returns it.

    `coef`, (p,), and `intercept` are in the user's units. `cost_history`, (n_iter,), is the cost
    after each step. `learning_rate` is the step that was taken, on the standardised columns if
    they were scaled.
    """

    cost_history: Floats
    converged: bool
    learning_rate: float
    fit_intercept: bool

    @property
    def n_iter(self) -> int:
        """The number of steps taken."""
        return len(self.cost_history)

    @property
    def intercept(self) -> float:
        return float(super().intercept) if self.fit_intercept else 0.0

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the cost history, or the data with the fitted line."""
        from ._plots import plot_linear_model

        return plot_linear_model(self, *args, **options)

    def __repr__(self) -> str:
        shown = 10
        names = self.channels.names or [f"x{j}" for j in range(len(self.coef))]
        rows = [("intercept", self.intercept), *zip(names[:shown], self.coef, strict=False)]
        more = f"\n… and {len(names) - shown} more" if len(names) > shown else ""
        return (
            f"Linear model: {'converged' if self.converged else 'stopped'} after {self.n_iter:,} "
            f"steps of {self.learning_rate:.4g}, at a cost of {self.cost_history[-1]:.6g}\n"
            f"{format_table(['term', 'coefficient'], rows)}{more}"
        )


def gradient_descent(
    X: Data,
    y: ArrayLike | None = None,
    *,
    learning_rate: float | None = None,
    max_iter: int = 1_000_000,
    tol: float | None = 1e-12,
    scale: bool = True,
    fit_intercept: bool = True,
    l2: float = 0.0,
    start: LinearModel | ArrayLike | None = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> LinearModel:
    """Minimise ``J = (Σ residual² + l2 · Σ coef²) / (2n)`` by batch gradient descent.

    Parameters
    ----------
    X : (n, p) or (n,) array, or a Dataset
    y : (n,) array
    learning_rate
        The step α in ``θ ← θ - α ∇J``. The default is 1 / L, where L is the largest eigenvalue of
        the cost's Hessian. A step above 2 / L would diverge, and is refused.
    max_iter
        The most steps to take.
    tol
        Stop when the gradient on standardised columns is below ``tol · sd(y)``. With None, take
        exactly `max_iter` steps, and give no warning.
    scale
        Descend on standardised columns; the penalty then applies to their coefficients. Without
        an intercept the columns are divided by their root mean square, and not centred.
    fit_intercept
        Add a column of ones. It is never penalised.
    l2
        The ridge penalty.
    start
        A model, or in the user's units either (p,) coefficients or (p + 1,) with the intercept
        first. The default is zero.
    n_threads
        The most threads to use. The result does not depend on it.
    progress
        Show a progress bar.
    """
    data = _one_target(X, y)
    max_iter = check_count("max_iter", max_iter)
    require_memory(max_iter, "the cost history", "lower max_iter")
    fit_intercept = check_switch("fit_intercept", fit_intercept)
    with ProgressBar("Descending", progress) as report:
        fit = kernels.gradient_descent(
            data.X,
            data.Y,
            None if learning_rate is None else check_number("learning_rate", learning_rate),
            max_iter,
            None if tol is None else check_number("tol", tol, allow_zero=True),
            check_switch("scale", scale),
            fit_intercept,
            check_number("l2", l2, allow_zero=True),
            None if start is None else _starting_point(start, data, fit_intercept),
            thread_count(n_threads),
            report,
        )
    if "largest_stable" in fit:
        raise ValueError(
            f"learning_rate is {learning_rate}, and the descent would diverge; the largest stable "
            f"one for these data is {_round_down(fit['largest_stable'])}, or leave it unset"
        )
    if tol is not None and not fit["converged"]:
        # A penalty that sets the step makes it too short for the intercept, which it spares.
        sets_step = fit["learning_rate"] * l2 > 0.5 * len(data.X)
        ridge = "lower l2" if sets_step else "add a ridge penalty with l2, or raise it"
        remedies = ["raise max_iter", ridge]
        if learning_rate is not None:
            remedies.insert(0, "leave learning_rate unset")
        if not scale:
            remedies.insert(0, "use scale=True")
        warnings.warn(
            f"gradient descent did not converge in {max_iter:,} steps; " + ", or ".join(remedies),
            ConvergenceWarning,
            stacklevel=2,
        )
    return LinearModel(
        channels=data.channels,
        preprocessing=NO_PREPROCESSING,
        target_names=data.target_names,
        n_samples=len(data.X),
        fit_intercept=fit_intercept,
        **fit,
    )


def cost(
    X: Data,
    y: ArrayLike | None = None,
    coef: ArrayLike | None = None,
    intercept: float = 0.0,
) -> float:
    """``Σ (X @ coef + intercept - y)² / (2n)``, for (n, p) X, (n,) y and (p,) `coef`."""
    if coef is None and isinstance(X, Dataset):
        y, coef = None, y
    data = _one_target(X, y)
    n, p = data.X.shape
    directions = _finite_vector(coef, "coef", p)[None, :]
    offset = _finite_vector(intercept, "intercept", 1)
    kernels.check_finite(data.Y, "y")
    residuals = kernels.project(data.X, np.zeros(p), directions, offset, thread_count(None))
    residuals -= data.Y
    return float(np.square(residuals, out=residuals).sum() / (2 * n))


def _round_down(bound: float) -> str:
    """Six digits that, typed back in, are still within the bound."""
    from decimal import ROUND_FLOOR, Context

    return f"{float(Context(6, ROUND_FLOOR).create_decimal(bound * (1 - 1e-12))):g}"


def _one_target(X: Data, y: ArrayLike | None) -> Training:
    data = training_data(X, y)
    if data.Y.shape[1] != 1:
        raise ValueError(f"y has {data.Y.shape[1]} targets; pass one at a time")
    return data


def _finite_vector(values: Any, name: str, *sizes: int) -> Floats:
    vector = as_numbers([values] if np.ndim(values) == 0 else values, name)
    vector = vector.astype(np.float64).ravel()
    if vector.size not in sizes:
        expected = " or ".join(map(str, sizes))
        raise ValueError(f"{name} has {vector.size} values, but must have {expected}")
    kernels.check_finite(vector[:, None], name)
    return vector


def _starting_point(start: LinearModel | ArrayLike, data: Training, fit_intercept: bool) -> Floats:
    """The intercept, then the coefficients."""
    p = data.channels.count
    if isinstance(start, LinearModel):
        order = data.channels.find_in(start.channels) if start.channels.count == p else None
        start = np.append(start.intercept, start.coef if order is None else start.coef[order])
    point = _finite_vector(start, "start", p, p + 1)
    if point.size == p:
        return np.append(0.0, point)
    if point[0] != 0 and not fit_intercept:
        raise ValueError("start has an intercept, but fit_intercept is False; leave it out")
    return point
