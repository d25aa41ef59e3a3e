"""Splitting samples into a training set and a test set."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Numbers, as_numbers
from ._dataset import Dataset
from ._native import kernels
from ._options import check_count, check_number
from ._result import Floats, Indices
from ._samples import group_numbers, number_samples
from ._training import Data

MOST_KENNARD_STONE_SAMPLES = 20_000


def train_test_split(
    X: Data,
    y: ArrayLike | None = None,
    *,
    test_size: float = 0.3,
    method: Literal["random", "kennard_stone"] = "random",
    groups: ArrayLike | None = None,
    seed: int = 0,
) -> tuple[Any, ...]:
    """Return ``train, test`` for X alone, or ``X_train, X_test, y_train, y_test``.

    Rows that share an ID, a group or an identical spectrum are one sample, and stay on one side.
    Each side keeps the order of the rows, and a `Dataset` or a data frame stays one.

    Parameters
    ----------
    test_size
        A share of the samples, rounded to the nearest; or, as an int, their number.
    method
        "kennard_stone" trains on the samples that are most spread out, by the Euclidean distance
        between their (mean) spectra. It takes up to 20,000 samples.
    groups : (n,) labels, or the name of one of the Dataset's `columns`
    seed
        Fixes the random split.
    """
    values = as_numbers(X.X if isinstance(X, Dataset) else X, "X")
    if values.size == 0:
        raise ValueError(f"X must not be empty; its shape is {values.shape}")
    values = values.reshape(len(values), -1)
    if y is not None and np.shape(y)[:1] != (len(values),):
        raise ValueError(f"X has {len(values)} rows, but y has shape {np.shape(y)}")
    ids = X.ids if isinstance(X, Dataset) else None
    samples = number_samples(values, ids, group_numbers(X, groups, len(values)))
    n_test = count_test_samples(test_size, samples)
    if method == "random":
        rng = np.random.default_rng(check_count("seed", seed, minimum=0))
        sides = split_at_random(samples, n_test, rng)
    elif method == "kennard_stone":
        sides = _sides(samples, _left_by_kennard_stone(_mean_spectra(values, samples), n_test))
    else:
        raise ValueError(f'method must be "random" or "kennard_stone", not {method!r}')
    return tuple(_take(table, rows) for table in ((X,) if y is None else (X, y)) for rows in sides)


def count_test_samples(test_size: float, samples: Indices) -> int:
    n_samples = int(samples.max()) + 1
    if isinstance(test_size, int | np.integer):
        count = check_count("test_size", test_size)
    else:
        count = round(min(check_number("test_size", test_size), 1) * n_samples)
    if not 0 < count < n_samples:
        raise ValueError(
            f"test_size={test_size} leaves one side empty, with {n_samples} samples in "
            f"{len(samples)} rows; give a share between 0 and 1, or a number of samples"
        )
    return count


def split_at_random(
    samples: Indices, n_test: int, rng: "np.random.Generator"
) -> tuple[Indices, Indices]:
    """The training rows and the test rows."""
    return _sides(samples, rng.permutation(int(samples.max()) + 1)[:n_test])


def _sides(samples: Indices, test_samples: Indices) -> tuple[Indices, Indices]:
    is_test = np.isin(samples, test_samples)
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _take(table: Any, rows: Indices) -> Any:
    return (
        table.take(rows)
        if isinstance(table, Dataset) or hasattr(table, "iloc")
        else np.asanyarray(table)[rows]
    )


def _mean_spectra(X: Numbers, samples: Indices) -> Floats:
    counts = np.bincount(samples)
    if len(counts) > MOST_KENNARD_STONE_SAMPLES:
        raise ValueError(
            f"Kennard-Stone takes up to {MOST_KENNARD_STONE_SAMPLES:,} samples, not "
            f'{len(counts):,}, since it compares every pair; use method="random"'
        )
    kernels.check_finite(X)
    sums = np.zeros((len(counts), X.shape[1]))
    for sample, spectrum in zip(samples, X, strict=True):
        sums[sample] += spectrum
    sums /= counts[:, None]
    return sums


def _left_by_kennard_stone(points: Floats, n_left: int) -> Indices:
    """Take the two points farthest apart, then always the one farthest from all those taken."""
    n, block = len(points), 256
    points -= points.mean(axis=0)
    points /= np.ptp(points) or 1  # or the squares of extreme units would overflow
    norms = np.einsum("ij,ij->i", points, points)

    def squared_distances(rows: Indices, columns: Indices | slice = slice(None)) -> Floats:
        found: Floats = norms[rows, None] + norms[columns] - 2 * (points[rows] @ points[columns].T)
        return found

    blocks = np.split(np.arange(n), range(block, n, block))
    reach = np.concatenate([squared_distances(rows).max(axis=1) for rows in blocks])
    newly_taken, n_taken = [int(reach.argmax())], 1
    gaps = np.full(n, np.inf)  # from each point to the nearest that is taken
    while True:
        np.minimum(gaps, squared_distances(np.array(newly_taken)).min(axis=0), out=gaps)
        gaps[newly_taken] = -np.inf
        if n_taken == n - n_left:
            return np.flatnonzero(gaps > -np.inf)
        # Gaps only shrink. So while the widest in a block of leaders is no less than any was
        # outside, it is the next to take, and the others can wait for one matrix product.
        order = np.argsort(-gaps, kind="stable")
        leaders, outside = order[:block], gaps[order[block:]].max(initial=-np.inf)
        between, leading_gaps, newly_taken = squared_distances(leaders, leaders), gaps[leaders], []
        while n_taken < n - n_left and leading_gaps.max() >= outside:
            next_one = leading_gaps.argmax()
            newly_taken.append(int(leaders[next_one]))
            n_taken += 1
            np.minimum(leading_gaps, between[next_one], out=leading_gaps)
            leading_gaps[next_one] = -np.inf
