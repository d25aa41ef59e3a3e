"""Made-up spectra for the tests and the benchmarks."""

import numpy as np


def spectra(n, p, targets=None, *, noise=1e-3, seed=0):
    """Mixtures of 25 overlapping bands on a sloping baseline, and targets linear in the amounts.

    Returns X, (n, p), and y, which is (n,) unless a number of `targets` is given.
    """
    rng = np.random.default_rng(seed)
    axis = np.linspace(0, 1, p)
    centres, widths = rng.uniform(0, 1, (25, 1)), rng.uniform(0.02, 0.12, (25, 1))
    bands = np.vstack([np.exp(-0.5 * ((axis - centres) / widths) ** 2), np.ones(p), axis])
    amounts = rng.normal(1, 0.3, (n, len(bands))) * rng.uniform(0.05, 0.5, len(bands))
    X = rng.normal(0, noise, (n, p))
    X += amounts @ bands
    y = amounts @ rng.normal(0, 10, (len(bands), targets or 1))
    y += rng.normal(50, 0.1, y.shape)
    return X, y if targets else y[:, 0]
