"""The rows that have a reference value for one property."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._dataset import Dataset
from ._native import kernels
from ._result import Indices
from ._samples import group_numbers
from ._steps import Preprocessing, Step
from ._training import Data, Training, training_data

_ROW = re.compile(r"\brow (\d+)")


class Referenced(NamedTuple):
    """Some rows of the user's table. `rows` are their positions in `table`, which is all of it."""

    data: Training
    ids: tuple[str, ...] | None
    groups: Indices | None
    rows: Indices
    table: Training

    def take(self, picked: Indices) -> "Referenced":
        return Referenced(
            self.data._replace(X=self.data.X[picked], Y=self.data.Y[picked]),
            None if self.ids is None else tuple(self.ids[row] for row in picked),
            None if self.groups is None else self.groups[picked],
            self.rows[picked],
            self.table,
        )

    @contextmanager
    def naming_the_users_rows(self, steps: Sequence[Step]) -> Iterator[None]:
        """If a spectrum is refused, give its number in the user's table, not in a part of it."""
        try:
            yield
        except ValueError as error:
            if not _ROW.search(str(error)):
                raise
            # The error may count within a split, so find the spectrum again among all of ours.
            try:
                X = Preprocessing.fit(steps, self.data.X, self.data.channels.axis, None)[1]
                kernels.check_finite(X)
            except ValueError as found:
                message = _ROW.sub(lambda row: f"row {self.rows[int(row[1])]}", str(found))
                raise ValueError(message) from None
            raise


def referenced_rows(X: Data, y: ArrayLike | None, groups: ArrayLike | None = None) -> Referenced:
    """Unpack data with one target, and set aside the rows where it is NaN."""
    table = training_data(X, y)._replace(y_is_1d=True)
    n, m = table.Y.shape
    if m != 1:
        raise ValueError(
            f"y has {m} targets, but a calibration is for one; pass one column of y, or "
            "data.with_target(name)"
        )
    reference = table.Y[:, 0]
    if np.isinf(reference).any():
        raise ValueError(
            f"y is infinite at row {np.isinf(reference).argmax()} (counted from 0); "
            "use NaN for a reference value that was not measured"
        )
    known = np.flatnonzero(~np.isnan(reference))
    if not known.size:
        raise ValueError("no row has a reference value: y is NaN throughout")
    ids = X.ids if isinstance(X, Dataset) else None
    whole = Referenced(table, ids, group_numbers(X, groups, n), np.arange(n), table)
    return whole if known.size == n else whole.take(known)
