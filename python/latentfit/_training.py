"""The `X, y` of a fit, checked and in the kernels' shapes."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Numbers, as_numbers
from ._channels import Channels
from ._dataset import Dataset
from ._result import Floats

Data: TypeAlias = ArrayLike | Dataset


class Training(NamedTuple):
    """X is (n, p) in its own dtype and Y is (n, m). The kernels check that they are finite."""

    X: Numbers
    Y: Floats
    y_is_1d: bool
    channels: Channels
    target_names: tuple[str, ...]


def training_data(X: Data, y: ArrayLike | None) -> Training:
    """Unpack a `Dataset`, or a pair of arrays, lists or data frames."""
    values = as_numbers(X.X if isinstance(X, Dataset) else X, "X")
    target_names = _names_of(y)
    if y is None:
        if not isinstance(X, Dataset) or X.y is None:
            raise ValueError("y is missing; pass y, or a Dataset that was read with target=...")
        y, target_names = X.y, X.target_names
    if values.ndim == 1:
        values = values[:, None]
    targets = as_numbers(y, "y").astype(np.float64, copy=False)
    if len(values) != len(targets):
        raise ValueError(
            f"X has {len(values)} rows and y has {len(targets)}; give each a row for every sample"
        )
    if values.size == 0 or targets.size == 0:
        raise ValueError(f"X and y must not be empty; they are {values.shape} and {targets.shape}")
    y_is_1d = targets.ndim == 1
    channels = Channels.of(X, values.shape[1])
    return Training(
        values, targets[:, None] if y_is_1d else targets, y_is_1d, channels, target_names
    )


def _names_of(y: Any) -> tuple[str, ...]:
    """The names that a data frame or a series gives its targets."""
    labels: Any = y.columns if hasattr(y, "columns") else [getattr(y, "name", None)]
    return tuple(labels) if all(isinstance(label, str) for label in labels) else ()
