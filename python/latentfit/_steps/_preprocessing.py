"""Steps as fitted to data: how they are learned, applied and stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Numbers, as_numbers
from .._native import kernels
from .._result import Floats, Result
from ._catalog import MSC, STEPS, Step
from ._program import OPERATION_FIELDS, Operations, ProgramBuilder, run


@dataclass(frozen=True, eq=False, repr=False)
class Preprocessing(Result):
    """Steps as fitted to training data.

    They take `n_channels` raw channels and give `n_variables`. `axis` belongs to the latter, and
    is None if the data had none. Without steps these are 0, 0 and None, and any X passes through.
    """

    steps: tuple[Step, ...] = ()
    n_channels: int = 0
    n_variables: int = 0
    axis: Floats | None = None
    operations: Operations = field(
        default_factory=lambda: np.empty((0, len(OPERATION_FIELDS)), np.uint32)
    )
    tables: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def fit(
        cls,
        steps: Sequence[Step],
        X: Numbers,
        axis: Floats | None,
        n_threads: int | None,
        training_rows: NDArray[np.bool_] | None = None,
    ) -> tuple["Preprocessing", Numbers]:
        """Learn from the training rows of X (default: all), and return all of X, preprocessed."""
        if steps == () or not (steps := check_steps(steps)):
            return NO_PREPROCESSING, X
        builder = ProgramBuilder(X, None if axis is None else axis.copy(), n_threads, training_rows)
        for step in steps:
            step._compile(builder)
        fitted = cls(steps, X.shape[1], builder.count, builder.axis, *builder.program())
        return fitted, fitted.apply(X, n_threads)

    @property
    def learns(self) -> bool:
        """Whether any step learns from data, and so must be fitted inside each fold."""
        return any(isinstance(step, MSC) for step in self.steps)

    def apply(self, X: Numbers, n_threads: int | None = None) -> Numbers:
        """Preprocess raw spectra, (n, p) or (p,), with columns in the training data's order."""
        if not self.steps:
            return X
        X = as_numbers(X, "X")
        if X.shape[-1] != self.n_channels:
            raise ValueError(
                f"X has {X.shape[-1]} columns, but the steps were fitted on {self.n_channels}"
            )
        rows = run(np.atleast_2d(X), self.operations, self.tables, self.n_variables, n_threads)
        return rows if X.ndim == 2 else rows[0]

    def to_json(self) -> dict[str, Any]:
        """Plain lists and dicts. The tables are among them, since a refit may round differently."""
        return {
            "steps": [{"name": type(step).__name__, **vars(step)} for step in self.steps],
            "n_channels": self.n_channels,
            "n_variables": self.n_variables,
            "axis": None if self.axis is None else self.axis.tolist(),
            "operations": self.operations.tolist(),
            "tables": self.tables.tolist(),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Preprocessing":
        """The inverse of `to_json`. Anything that it could not have written is a ValueError."""
        try:
            options = [dict(step) for step in data["steps"]]
            steps = tuple(STEPS[step.pop("name")](**step) for step in options)
            if not steps:
                return NO_PREPROCESSING
            n_channels, n_variables = data["n_channels"], data["n_variables"]
            axis = None if data["axis"] is None else np.array(data["axis"], np.float64)
            operations = np.array(data["operations"], np.uint32).reshape(-1, len(OPERATION_FIELDS))
            tables = np.array(data["tables"], np.float64)
            if tables.ndim != 1 or not np.isfinite(tables).all():
                raise ValueError("the table is not a list of finite numbers")
            if axis is not None and axis.shape != (n_variables,):
                raise ValueError("the axis has the wrong length")
            # Given no rows, the kernel only checks that the operations stay within bounds.
            kernels.preprocess(np.empty((0, n_channels)), operations, tables, n_variables, 1)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
            raise ValueError(f"the stored preprocessing is damaged: {cause}") from error
        return cls(steps, n_channels, n_variables, axis, operations, tables)

    def __repr__(self) -> str:
        return f"Preprocessing({', '.join(map(repr, self.steps))})"


NO_PREPROCESSING = Preprocessing()


def check_steps(steps: object) -> tuple[Step, ...]:
    """Return the `preprocess` option as a tuple. One step, or None, may stand for a list."""
    if steps is None:
        return ()
    # An iterator is refused, since it would be empty from the second fold on.
    listed = (
        tuple(steps) if isinstance(steps, Sequence) and not isinstance(steps, str) else (steps,)
    )
    for step in listed:
        if type(step) not in STEPS.values():
            is_class = isinstance(step, type) and issubclass(step, Step)
            found = f"the class {step.__name__}, without brackets" if is_class else repr(step)
            raise ValueError(
                f"preprocess must be a list of steps, such as [SNV(), SavGol(11, deriv=1)], not "
                f"{found}; the steps are {', '.join(STEPS)}"
            )
    return listed
