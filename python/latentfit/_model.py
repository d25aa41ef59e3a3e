"""What PLS and linear models share: a linear map from preprocessed spectra to the targets."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

import numpy as np

from ._arrays import Numbers
from ._channels import Channels
from ._native import kernels, require_memory, thread_count
from ._result import Floats, Result
from ._steps import Preprocessing
from ._training import Data

ONLY_THE_MEAN = "No model was found: with 0 components, every spectrum gets the same prediction."


class Storable(Result):
    """A result that can be kept in a file, or put into an instrument."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write a ``.json`` file that `latentfit.load` reads back exactly."""
        from ._storage import save

        save(self, path)

    def export(
        self,
        path: str | PathLike[str],
        *,
        diagnostics: bool = True,
        precision: Literal["float", "double"] = "float",
    ) -> None:
        """Write a C99 header (``.h``) or a binary model (``.lfm``) for firmware.

        With ``diagnostics=False`` the tables behind the interval, T² and Q are left out.
        `precision` is the C type that the firmware computes in.
        """
        from ._export import export

        export(self, path, diagnostics=diagnostics, precision=precision)


@dataclass(frozen=True, eq=False, repr=False)
class Model(Storable):
    """The prediction is ``(x - x_mean) @ coef + y_offset``, with x after the preprocessing.

    That equals ``x @ coef + intercept``, but keeps its digits when x has a large offset.
    """

    coef: Floats
    x_mean: Floats
    y_offset: Floats  # (m,), even for a 1-D y
    channels: Channels
    preprocessing: Preprocessing
    target_names: tuple[str, ...]
    n_samples: int

    @property
    def intercept(self) -> Any:
        """A float, or one for each target."""
        intercept = self.y_offset - self.x_mean @ self.coef
        return float(intercept[0]) if self.coef.ndim == 1 else intercept

    @property
    def _predicts_the_mean(self) -> bool:
        return False

    def predict(self, X: Data, *, n_threads: int | None = None) -> Any:
        """Predict from raw X: (n,) or (n, m) from a table, a scalar or (m,) from one sample."""
        return self._predict(X, self.coef, n_threads)

    def _predict(self, X: Data, coef: Floats, n_threads: int | None) -> Any:
        if not self.preprocessing.steps:
            # For one plain spectrum, the general route's checks would cost ten times the product.
            value = kernels.predict_one(X, self.x_mean, coef, self.y_offset)
            if value is not None:
                return value
        directions = coef[None, :] if coef.ndim == 1 else coef.T
        values, is_one_sample = self._project(X, directions, self.y_offset, n_threads)
        if coef.ndim == 1:
            return float(values[0, 0]) if is_one_sample else values[:, 0]
        return values[0] if is_one_sample else values

    def _project(
        self, X: Data, directions: Floats, offsets: Floats, n_threads: int | None
    ) -> tuple[Floats, bool]:
        """``(x - x_mean) @ directions.T + offsets`` for each row, and whether X was one sample."""
        rows, is_one_sample = self._prepare(X, n_threads)
        require_memory(len(rows) * len(directions), "the result", "pass fewer rows at a time")
        directions = np.ascontiguousarray(directions)
        threads = thread_count(n_threads)
        return kernels.project(rows, self.x_mean, directions, offsets, threads), is_one_sample

    def _prepare(self, X: Data, n_threads: int | None) -> tuple[Numbers, bool]:
        """Raw X as preprocessed rows, and whether it was one 1-D sample."""
        rows, is_one_sample = self.channels.align(X)
        return self.preprocessing.apply(rows, n_threads), is_one_sample
