"""Steps in the form that `latentfit_steps.h` runs: a list of operations and a table of numbers."""

from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays import Numbers
from .._native import kernels, require_memory, thread_count
from .._result import Floats

Operations: TypeAlias = NDArray[np.uint32]  # (k, 6): the fields of latentfit_operation

OPERATION_FIELDS = ("kind", "first", "count", "reach", "terms", "table")


class Kind(IntEnum):
    """The LATENTFIT_OP_ constants."""

    MOVE = 1
    CENTER = 2
    SNV = 3
    MSC = 4
    DETREND = 5
    SMOOTH = 6
    ODD_DERIVATIVE = 7
    EVEN_DERIVATIVE = 8


def run(
    X: Numbers, operations: Operations, tables: Floats, n_variables: int, n_threads: int | None
) -> Floats:
    """Apply the operations to each row of X, and keep the first `n_variables` channels."""
    require_memory(len(X) * n_variables, "the preprocessed spectra", "pass fewer rows at a time")
    return kernels.preprocess(X, operations, tables, n_variables, thread_count(n_threads))


class ProgramBuilder:
    """Collects each step's operations. `count` and `axis` describe the channels at that point."""

    def __init__(
        self,
        X: Numbers,
        axis: Floats | None,
        n_threads: int | None,
        training_rows: NDArray[np.bool_] | None,
    ) -> None:
        self.count: int = X.shape[1]
        self.axis = axis
        self._X, self._n_threads, self._training_rows = X, n_threads, training_rows
        self._operations: list[tuple[int, ...]] = []
        self._tables = [np.empty(0)]
        self._is_centered = False

    def store(self, table: Floats) -> int:
        """Append numbers to the table, and return where they start."""
        self._tables.append(table.ravel())
        return sum(map(len, self._tables[:-1]))

    def add(
        self,
        kind: Kind,
        channels: range | None = None,
        *,
        reach: int = 0,
        terms: int = 0,
        table: int = 0,
    ) -> None:
        """Append an operation on some of the channels, by default all."""
        if kind != Kind.MOVE and not self._is_centered:
            self._is_centered = True
            self.add(Kind.CENTER)
        channels = channels or range(self.count)
        self._operations.append((kind, channels.start, len(channels), reach, terms, table))

    def program(self) -> tuple[Operations, Floats]:
        operations = np.array(self._operations, np.uint32).reshape(-1, len(OPERATION_FIELDS))
        return operations, np.concatenate(self._tables)

    def training_mean(self) -> tuple[Floats, Floats]:
        """The mean of the training rows after the operations so far, and a few of those rows."""
        rows = self._training_rows
        weights = np.ones(len(self._X)) if rows is None else rows.astype(np.float64)
        X = run(self._X, *self.program(), self.count, self._n_threads)
        # einsum adds the rows in order; BLAS's order would depend on its thread count.
        mean: Floats = np.einsum("i,ij->j", weights, X) / weights.sum()
        return mean, X[np.flatnonzero(weights)[:8]]
