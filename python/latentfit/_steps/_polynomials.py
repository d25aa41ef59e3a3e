"""The tables of the steps that fit polynomials."""

from functools import lru_cache

import numpy as np

from .._result import Floats


def orthonormal_polynomials(points: Floats, order: int) -> tuple[Floats, Floats]:
    """Polynomials of degree 0 to `order` that are orthonormal on the points.

    Returns their values, (order + 1, n), and the matrix H of their recurrence,
    ``x · q[k] = Σ H[i, k] · q[i]`` for i up to k + 1. Building each from the one before (Arnoldi's
    method) keeps the digits that a Vandermonde matrix would lose.
    """
    values = np.empty((order + 1, len(points)))
    recurrence = np.zeros((order + 1, order))
    values[0] = len(points) ** -0.5
    for k in range(order):
        following, earlier = points * values[k], values[: k + 1]
        for _ in range(2):  # the second pass removes the first one's rounding error
            overlap = (earlier * following).sum(axis=1)
            following -= (overlap[:, None] * earlier).sum(axis=0)
            recurrence[: k + 1, k] += overlap
        recurrence[k + 1, k] = np.sqrt(np.square(following).sum())
        values[k + 1] = following / recurrence[k + 1, k]
    return values, recurrence


def _derivatives(points: Floats, values: Floats, recurrence: Floats, deriv: int) -> Floats:
    """Differentiating the recurrence d times: ``x·q⁽ᵈ⁾[k] + d·q⁽ᵈ⁻¹⁾[k] = Σ H[i, k]·q⁽ᵈ⁾[i]``."""
    for d in range(1, deriv + 1):
        lower, values = values, np.zeros_like(values)
        for k in range(d - 1, len(values) - 1):
            known = (recurrence[: k + 1, k, None] * values[: k + 1]).sum(axis=0)
            values[k + 1] = (points * values[k] + d * lower[k] - known) / recurrence[k + 1, k]
    return values


@lru_cache(maxsize=32)
def filter_table(window: int, order: int, deriv: int, direction: int) -> tuple[Floats, int]:
    """The table that `latentfit_filter` reads, after its gain for noise, and its number of terms.

    `direction` is -1 where the axis falls from one channel to the next.
    """
    reach = window // 2
    points = np.arange(-reach, reach + 1.0)
    basis, recurrence = orthonormal_polynomials(points, order)
    # The fit is Σ (basis[k] · x) basis[k], so point i gets Σ (basis[k] · x) slopes[k, i].
    slopes = direction**deriv * _derivatives(points, basis, recurrence, deriv)
    weights = (slopes[:, reach, None] * basis).sum(axis=0)
    edges = np.hstack([basis, slopes[:, :reach]])[deriv:]
    gain = np.sqrt(np.square(weights).sum())
    return np.concatenate([[gain], weights[reach + 1 :], edges.ravel()]), len(edges)
