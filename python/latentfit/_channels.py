"""What the columns of X are, so that a model can check the data that it is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Numbers, as_numbers
from ._dataset import Dataset
from ._result import Floats, Indices, Result

# Two axis values name the same channel if they differ by less than this share of the closest
# spacing, which forgives rounded headers but not a shifted instrument.
_AXIS_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Channels(Result):
    """The number of raw columns that a model takes, with their axis and names where known."""

    count: int
    axis: Floats | None = None
    names: tuple[str, ...] | None = None

    @classmethod
    def of(cls, X: object, count: int) -> "Channels":
        """Describe the columns of a `Dataset`, a data frame or a bare array."""
        if isinstance(X, Dataset):
            return cls(count, None if X.axis is None else X.axis.copy(), X.feature_names)
        labels = getattr(X, "columns", None)
        return cls(count) if labels is None else cls._from_labels(labels, count)

    @classmethod
    def _from_labels(cls, labels: Any, count: int) -> "Channels":
        labels = list(labels)
        if labels == list(range(count)):  # pandas's default labels say nothing
            return cls(count)
        names = tuple(map(str, labels))
        try:
            axis = np.array(names, dtype=np.float64)
        except ValueError:
            return cls(count, None, names)
        return cls(count, axis if np.isfinite(axis).all() else None, names)

    def align(self, X: object) -> tuple[Numbers, bool]:
        """Return X as (n, count), in the model's column order, and whether it is one sample."""
        values = as_numbers(X.X if isinstance(X, Dataset) else X, "X")
        is_one_sample = values.ndim == 1 and self.count > 1
        if values.ndim == 1:
            values = values[None, :] if is_one_sample else values[:, None]
        if values.shape[1] != self.count:
            raise ValueError(
                f"X has {values.shape[1]} columns, but the model was fitted on {self.count}; "
                "pass the same channels, with a row for each sample"
            )
        if isinstance(X, np.ndarray):
            return values, is_one_sample
        is_frame_row = is_one_sample and hasattr(X, "iloc")
        given = (
            self._from_labels(getattr(X, "index"), self.count)  # noqa: B009
            if is_frame_row
            else self.of(X, self.count)
        )
        order = self.find_in(given)
        return (values if order is None else values[:, order]), is_one_sample

    def find_in(self, given: "Channels") -> Indices | None:
        """Where each of our channels is among the given ones; None if there is nothing to move."""
        if self.axis is not None and given.axis is not None:
            ours, theirs = self.axis, given.axis
            gaps = np.diff(np.unique(ours))
            tolerance = _AXIS_TOLERANCE * gaps.min() if gaps.size else 0.0
            what = "axis"
        elif self.names is not None and given.names is not None:
            ours, theirs = np.array(self.names), np.array(given.names)
            tolerance, what = None, "column names"
        else:
            return None
        our_order, their_order = np.argsort(ours, kind="stable"), np.argsort(theirs, kind="stable")
        ours, theirs = ours[our_order], theirs[their_order]
        differs = ours != theirs if tolerance is None else abs(ours - theirs) > tolerance
        if differs.any():
            missing = np.setdiff1d(ours[differs], theirs)
            extra = np.setdiff1d(theirs[differs], ours)
            wanted = (missing if missing.size else ours[differs])[0].item()
            found = (extra if extra.size else theirs[differs])[0].item()
            raise ValueError(
                f"X differs from the model in its {what}: it lacks {wanted!r} and has {found!r}; "
                "pass the channels that the model was fitted on"
            )
        if np.array_equal(our_order, their_order):
            return None
        return their_order[np.argsort(our_order)]
