"""Gradient descent as NumPy and JAX users write it. Each returns the cost after every step."""

from collections.abc import Callable

import numpy as np

Array = np.ndarray


def numpy_loop(X: Array, y: Array, rate: float, steps: int) -> Array:
    coef, intercept, costs = np.zeros(X.shape[1]), 0.0, np.empty(steps)
    residuals, step = -y, rate / len(y)
    for i in range(steps):
        coef -= step * (residuals @ X)
        intercept -= step * residuals.sum()
        residuals = X @ coef
        residuals += intercept
        residuals -= y
        costs[i] = residuals @ residuals
    return costs / (2 * len(y))


def normal_equations(X: Array, y: Array) -> tuple[Array, Array]:
    """A'A and A'y, where A is X after a column of ones, without a copy of X."""
    sums = np.ones(len(y)) @ X
    gram = np.block([[np.array([[len(y)]]), sums[None]], [sums[:, None], X.T @ X]])
    return gram, np.append(y.sum(), y @ X)


def numpy_gram(X: Array, y: Array, rate: float, steps: int) -> Array:
    gram, moment = normal_equations(X, y)
    theta, gradient, costs = np.zeros(len(moment)), -moment, np.empty(steps)
    step = rate / len(y)
    for i in range(steps):
        theta -= step * gradient
        gradient = gram @ theta - moment
        costs[i] = theta @ (gradient - moment)
    return (costs + y @ y) / (2 * len(y))


def jax_scan(X: Array, y: Array, rate: float, steps: int) -> Callable[[], Array]:
    """A jitted scan, on X'X if the data are tall. The data are on the device beforehand."""
    import jax

    jax.config.update("jax_enable_x64", True)
    n, p = X.shape

    @jax.jit
    def descend(A: jax.Array, y: jax.Array) -> jax.Array:
        gram, moment, total = (A.T @ A if n > p else None), y @ A, y @ y

        def step(state: tuple[jax.Array, jax.Array], _: None) -> tuple[object, jax.Array]:
            theta = state[0] - rate / n * state[1]
            gradient = (gram @ theta if n > p else (A @ theta) @ A) - moment
            return (theta, gradient), (theta @ (gradient - moment) + total) / (2 * n)

        return jax.lax.scan(step, (0 * moment, -moment), length=steps)[1]

    on_device = jax.device_put((np.c_[np.ones(n), X], y))
    return lambda: np.asarray(descend(*on_device))
