"""Standardising columns."""

from dataclasses import dataclass

import numpy as np

from ._arrays import as_numbers
from ._channels import Channels
from ._dataset import Dataset
from ._native import kernels, thread_count
from ._result import Floats, Result, format_table
from ._training import Data


@dataclass(frozen=True, eq=False, repr=False)
class Scaler(Result):
    """The `mean` and standard deviation `std` (divisor n - 1) of each column, both (p,).

    A constant column has a `std` of 0, and is centred but not divided.
    """

    mean: Floats
    std: Floats
    channels: Channels

    @classmethod
    def fit(cls, X: Data) -> "Scaler":
        """Learn from (n, p) data. A 1-D X is one variable."""
        values = as_numbers(X.X if isinstance(X, Dataset) else X, "X")
        if len(values) < 2 or values.size == 0:
            raise ValueError(f"X needs two rows or more to have a spread, not shape {values.shape}")
        table = values[:, None] if values.ndim == 1 else values
        mean, std = kernels.column_statistics(table, thread_count(None))
        return cls(mean, std, Channels.of(X, len(mean)))

    def transform(self, X: Data) -> Floats:
        """``(X - mean) / std``, in the shape of X."""
        return (self._checked(X) - self.mean) / self._divisor

    def inverse_transform(self, X: Data) -> Floats:
        """``X * std + mean``, in the shape of X."""
        return self._checked(X) * self._divisor + self.mean

    @property
    def _divisor(self) -> Floats:
        return np.where(self.std > 0, self.std, 1.0)

    def _checked(self, X: Data) -> Floats:
        rows, _ = self.channels.align(X)
        kernels.check_finite(rows)
        return rows if isinstance(X, Dataset) else rows.reshape(np.shape(X))

    def __repr__(self) -> str:
        shown = 10
        names = self.channels.names or range(len(self.mean))
        rows = list(zip(names, self.mean, self.std, strict=True))
        more = f"\n… and {len(rows) - shown} more" if len(rows) > shown else ""
        return format_table(["column", "mean", "std"], rows[:shown]) + more
