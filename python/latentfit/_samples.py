"""Which rows are one sample, and so must stay on one side of every split."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Numbers
from ._dataset import Dataset, abridge, find_name
from ._folds import Folds, assign_folds, number_labels
from ._result import Floats, Indices

MOST_SAMPLES_LEFT_OUT_SINGLY = 1000
_PROBED_COLUMNS = 8
_PROBED_ROWS, _COMPARED_COLUMNS = 50, 32


def group_numbers(X: object, groups: ArrayLike | None, n: int) -> Indices | None:
    """Number the groups, which are a label for each row or the name of a `Dataset`'s column."""
    if isinstance(groups, str):
        names = list(X.columns) if isinstance(X, Dataset) else []
        found = find_name(groups, names)
        if not isinstance(X, Dataset) or len(found) != 1:
            raise ValueError(
                f"groups={groups!r} names none of the Dataset's other columns "
                f"({abridge(names) or 'there are none'}); name one, or give each row a label"
            )
        groups = X.columns[names[found[0]]]
    return None if groups is None else number_labels(groups, n, "groups")


def number_samples(X: Numbers, ids: Sequence[str] | None, groups: Indices | None) -> Indices:
    """Number each row's sample from 0, in order of first appearance.

    Rows are one sample if a chain of shared IDs, shared groups or identical spectra links them.
    """
    first_twin = _first_identical_row(X)
    # If every spectrum is the same, that says nothing about which rows are repeats.
    return _link_rows(len(X), [first_twin] if first_twin.any() else [], ids, groups)


def declared_samples(X: object, groups: ArrayLike | None, n: int) -> Indices | None:
    """Like `number_samples`, from groups and IDs alone; None if they say nothing."""
    numbers = group_numbers(X, groups, n)
    if isinstance(X, Dataset) and X.ids is not None and len(set(X.ids)) < n:
        return _link_rows(n, [], X.ids, numbers)
    return numbers


def _link_rows(
    n: int, links: list[Indices], ids: Sequence[str] | None, groups: Indices | None
) -> Indices:
    """Each of `links` gives, for each row, an earlier row of the same sample, or the row itself."""
    if ids is not None:
        links.append(_first_occurrence(name.strip() or row for row, name in enumerate(ids)))
    if groups is not None:
        links.append(_first_occurrence(groups.tolist()))

    leader = list(range(n))  # union-find, in which a sample's first row leads it

    def find(row: int) -> int:
        while leader[row] != row:
            leader[row] = leader[leader[row]]
            row = leader[row]
        return row

    linked = set()
    for earlier in links:
        for row in np.flatnonzero(earlier != np.arange(n)).tolist():
            low, high = sorted((find(row), find(int(earlier[row]))))
            leader[high] = low
            linked.add(high)
    first_rows = np.arange(n)
    first_rows[list(linked)] = [find(row) for row in linked]
    return np.unique(first_rows, return_inverse=True)[1]


def plan_folds(
    cv: Folds, samples: Indices, groups: Indices | None, seed: int
) -> tuple[Indices, str]:
    """Each row's fold, and the plan in words. `cv` may also be "auto"."""
    n, n_samples = len(samples), int(samples.max()) + 1
    if np.ndim(cv) > 0:
        folds = assign_folds(cv, groups, n, seed)
        return folds, f"{folds.max() + 1} folds, as given"
    if isinstance(cv, str) and cv not in ("auto", "loo"):
        raise ValueError(f'cv must be "auto", "loo", a number of folds or fold labels, not {cv!r}')
    if n_samples < 2 or n < 3:
        raise ValueError(
            f"there are too few samples to cross-validate: n_samples={n_samples}, in {n} rows with "
            "a reference value (rows that share an ID, a group or a spectrum are one sample); "
            "add samples, or check the IDs"
        )
    if cv == "auto":
        cv = "loo" if n_samples <= MOST_SAMPLES_LEFT_OUT_SINGLY else 10
    plan = "leave one sample out" if cv == "loo" else f"{cv} random folds (seed {seed})"
    return assign_folds(cv, samples, n, seed), f"{plan}, {n_samples} samples"


def has_unmarked_repeats(X: Numbers, reference: Floats, units: Indices) -> bool:
    """Whether most rows seem to have a repeat scan in another of the `units` that are held out.

    Rounded reference values are often equal by chance. So a row must also look more like one with
    its own value than like any of four times as many rows with the values next to it.
    """
    n, p = X.shape
    order = np.lexsort((X[:, 0], reference))
    values, units = reference[order], units[order]
    probes = np.linspace(0, n - 1, min(n, _PROBED_ROWS)).astype(np.intp)
    starts, ends = (np.searchsorted(values, values[probes], side) for side in ("left", "right"))
    tied = ends - starts > 1
    if 2 * tied.sum() <= len(probes) or np.count_nonzero(np.diff(values)) < 4:
        return False
    columns = np.linspace(0, p - 1, min(p, _COMPARED_COLUMNS)).astype(np.intp)
    spectra = X[:, columns][order].astype(np.float64, copy=False)
    found = 0
    for row, start, end in zip(probes[tied], starts[tied], ends[tied], strict=True):
        reach = 2 * (end - start - 1)
        near = slice(max(0, start - reach), end + reach)
        gaps = spectra[near] - spectra[row]
        distances = np.where(units[near] == units[row], np.inf, np.einsum("ij,ij->i", gaps, gaps))
        nearest = near.start + distances.argmin()
        found += start <= nearest < end and units[nearest] != units[row]
    return bool(2 * found > len(probes))


def _first_occurrence(keys: Iterable[Hashable]) -> Indices:
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, row) for row, key in enumerate(keys)], dtype=np.intp)


def _first_identical_row(X: Numbers) -> Indices:
    """A few columns tell most spectra apart; only the rest are read in full."""
    from hashlib import blake2b

    n, p = X.shape
    columns = np.linspace(0, p - 1, min(p, _PROBED_COLUMNS)).astype(np.intp)
    # Adding 0.0 turns -0.0 into 0.0, so that equal numbers have equal bits.
    bits = (X[:, columns].astype(np.float64) + 0.0).view(np.uint64)
    keys = (bits * np.arange(1, 2 * len(columns), 2, dtype=np.uint64)).sum(axis=1)
    _, key_of_row, counts = np.unique(keys, return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(counts[key_of_row] > 1)
    digests = (blake2b((X[row] + 0.0).tobytes(), digest_size=16).digest() for row in suspects)
    first = np.arange(n)
    first[suspects] = suspects[_first_occurrence(digests)]
    return first
