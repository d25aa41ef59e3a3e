"""Which rows are held out together."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._options import check_count
from ._result import Indices

Folds: TypeAlias = Literal["loo"] | int | ArrayLike


def assign_folds(cv: Folds, groups: ArrayLike | None, n: int, seed: int) -> Indices:
    """Number each row's fold from 0."""
    group_of_row = np.arange(n) if groups is None else number_labels(groups, n, "groups")
    n_groups = n if groups is None else int(group_of_row.max()) + 1
    if isinstance(cv, str):
        if cv != "loo":
            raise ValueError(f'cv must be "loo", a number of folds or fold labels, not {cv!r}')
        folds = group_of_row
    elif isinstance(cv, int) or np.ndim(cv) == 0:
        n_folds = check_count("cv", cv, minimum=2)
        if n_folds > n_groups:
            unit = "rows" if groups is None else "groups"
            raise ValueError(f"cv is {n_folds}, but there are only {n_groups} {unit}; lower it")
        shuffled = np.random.default_rng(check_count("seed", seed, minimum=0)).permutation(n_groups)
        folds = (shuffled % n_folds)[group_of_row]
    else:
        folds = number_labels(cv, n, "cv")
        fold_of_group = np.empty(n_groups, dtype=np.intp)
        fold_of_group[group_of_row] = folds
        split = np.flatnonzero(fold_of_group[group_of_row] != folds)
        if split.size:
            raise ValueError(
                f"cv splits the group of row {split[0]} between folds; give a group one label"
            )
    if not np.count_nonzero(folds):
        raise ValueError("cross-validation needs at least two folds; check cv and groups")
    return folds


def number_labels(labels: ArrayLike, n: int, name: str) -> Indices:
    """Number the distinct labels from 0, in sorted order, and give each row's number."""
    values = np.asarray(labels)
    if values.shape != (n,):
        raise ValueError(f"{name} must have a label for each of {n} rows, not shape {values.shape}")
    try:
        missing = np.flatnonzero(values != values)
        distinct = np.unique(values, return_inverse=True)[1]
    except TypeError as error:
        raise ValueError(f"{name} has missing labels, or mixes text with numbers") from error
    if missing.size:
        raise ValueError(f"{name} has no label for row {missing[0]}; give every row one")
    return distinct
