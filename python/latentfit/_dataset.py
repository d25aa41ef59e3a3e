"""A table of samples: the variables, the reference values and what is known about both."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._result import Floats, Result


class Columns(Mapping[str, NDArray[Any]]):
    """A mapping from name to array. Neither it nor its arrays can be changed."""

    def __init__(self, columns: Mapping[str, ArrayLike]) -> None:
        self._arrays = {str(name): np.asarray(values).view() for name, values in columns.items()}
        for values in self._arrays.values():
            values.setflags(write=False)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return Columns, (self._arrays,)

    def __repr__(self) -> str:
        return repr(self._arrays)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Dataset(Result):
    """Samples with their reference values, from `read_csv` or built by hand.

    Arrays are kept as read-only views; one that is float64 already is not copied.

    Attributes:
        X: the variables, (n, p).
        y: the reference values, (n,) or (n, m), NaN where not measured; or None.
        axis: the wavelength of each variable, (p,); or None.
        ids: the name of each sample; or None. Rows that share one are replicates.
        feature_names: the name of each variable; or None.
        target_names: the name of each target; empty if they have none.
        columns: anything else known about the samples, by name, each (n,).
        notes: how the file was understood, a line each. They are printed.
    """

    X: Floats
    y: Floats | None
    axis: Floats | None
    ids: tuple[str, ...] | None
    feature_names: tuple[str, ...] | None
    target_names: tuple[str, ...]
    columns: Mapping[str, NDArray[Any]]
    notes: tuple[str, ...]

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        axis: ArrayLike | None = None,
        ids: Iterable[object] | None = None,
        feature_names: Iterable[object] | None = None,
        target_names: Iterable[object] = (),
        columns: Mapping[str, ArrayLike] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        if hasattr(X, "columns"):  # a data frame's labels are its names and, if numbers, its axis
            from ._channels import Channels

            labelled = Channels.of(X, len(X.columns))
            axis = labelled.axis if axis is None else axis
            feature_names = labelled.names if feature_names is None else feature_names
        self.__dict__.update(
            X=_floats("X", X, (2,)),
            y=None if y is None else _floats("y", y, (1, 2)),
            axis=None if axis is None else _floats("axis", axis, (1,)),
            ids=None if ids is None else _strings(ids),
            feature_names=None if feature_names is None else _strings(feature_names),
            target_names=_strings(target_names),
            columns=Columns({} if columns is None else columns),
            notes=_strings(notes),
        )
        self._check_shapes()
        self.__post_init__()

    def _check_shapes(self) -> None:
        n, p = self.X.shape
        for name, size, unit in [
            ("y", n, "rows"),
            ("ids", n, "rows"),
            ("axis", p, "columns"),
            ("feature_names", p, "columns"),
        ]:
            value = getattr(self, name)
            if value is not None and len(value) != size:
                raise ValueError(f"{name} has {len(value)} entries, but X has {size} {unit}")
        for name, values in self.columns.items():
            if values.shape != (n,):
                raise ValueError(f"columns[{name!r}] has shape {values.shape}, but X has {n} rows")
        if self.target_names and len(self.target_names) != self._n_targets:
            raise ValueError(
                f"target_names has {len(self.target_names)} entries, "
                f"but y holds {self._n_targets} targets"
            )
        if self.axis is not None and not np.isfinite(self.axis).all():
            raise ValueError(f"axis[{np.isfinite(self.axis).argmin()}] is not a finite number")

    @property
    def _n_targets(self) -> int:
        return 0 if self.y is None else 1 if self.y.ndim == 1 else self.y.shape[1]

    def __len__(self) -> int:
        return len(self.X)

    def take(self, rows: ArrayLike | slice) -> "Dataset":
        """The samples picked by a list of positions, a boolean mask or a slice."""
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows) if np.size(rows) else slice(0)
        try:
            picked = np.arange(len(self))[rows]
        except IndexError as error:
            raise ValueError(f"rows does not pick from {len(self)} samples: {error}") from None
        return replace(
            self,
            X=self.X[rows],
            y=None if self.y is None else self.y[rows],
            ids=None if self.ids is None else tuple(self.ids[i] for i in picked),
            columns={name: values[rows] for name, values in self.columns.items()},
        )

    def with_target(self, target: str | int) -> "Dataset":
        """The same samples with one of the targets, by name or position, as a 1-D `y`."""
        m = self._n_targets
        if self.y is None:
            raise ValueError("the dataset has no targets; pass target= to read_csv")
        found = find_name(target, self.target_names) if isinstance(target, str) else [target]
        if len(found) != 1 or not -m <= found[0] < m:
            choices = abridge([repr(name) for name in self.target_names]) or f"0 to {m - 1}"
            raise ValueError(f"target={target!r} does not pick one of the targets: {choices}")
        return replace(
            self,
            y=self.y if self.y.ndim == 1 else self.y[:, found[0]],
            target_names=self.target_names and (self.target_names[found[0]],),
        )

    def __repr__(self) -> str:
        facts = {
            "axis": "none" if self.axis is None else _describe_axis(self.axis),
            "variables": abridge(self.feature_names or (), 8) if self.axis is None else "",
            "targets": abridge(self._describe_targets()) or "none",
            "ids": abridge(self.ids or (), 4),
            "columns": abridge(list(self.columns)),
        }
        if self.ids and len(set(self.ids)) < len(self):
            facts["ids"] += f" ({len(set(self.ids))} distinct; the rest are replicates)"
        lines = [f"Dataset: {len(self)} × {self.X.shape[1]} (samples × variables)"]
        lines += [f"  {name:<9}  {fact}" for name, fact in facts.items() if fact]
        return "\n".join(lines + [f"  {note}" for note in self.notes])

    def _describe_targets(self) -> list[str]:
        if self.y is None:
            return []
        described = []
        for j, values in enumerate(np.atleast_2d(self.y.T)):
            known = values[~np.isnan(values)]
            facts = [f"{known.min():g} to {known.max():g}"] if known.size else []
            facts += [f"{values.size - known.size} missing"] if known.size < values.size else []
            name = self.target_names[j] if self.target_names else "unnamed"
            described.append(f"{name} ({', '.join(facts)})")
        return described


def find_name(name: str, names: Sequence[str]) -> list[int]:
    """Where `name` stands in `names`: as written or, failing that, in any case and spacing."""

    def fold(text: str) -> list[str]:
        return text.casefold().split()

    exact = [j for j, other in enumerate(names) if other == name]
    return exact or [j for j, other in enumerate(names) if fold(other) == fold(name)]


def abridge(items: Sequence[str], limit: int = 12) -> str:
    """Join the items with commas, leaving out those before the last if there are too many."""
    return ", ".join(items if len(items) <= limit else [*items[: limit - 1], "...", items[-1]])


def _describe_axis(axis: Floats) -> str:
    steps = np.diff(axis)
    if (steps > 0).all() or (steps < 0).all():
        return f"{axis[0]:g} to {axis[-1]:g}" if axis.size else "empty"
    return f"{axis.min():g} to {axis.max():g}, not in order"


def _floats(name: str, values: ArrayLike, ndims: tuple[int, ...]) -> Floats:
    """A float64 view, so that locking it leaves the caller's array writable."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill them or leave their rows out")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        floats = array.astype(np.float64, copy=False).view()
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if floats.ndim not in ndims:
        wanted = " or ".join(f"{ndim}-D" for ndim in ndims)
        raise ValueError(f"{name} must be {wanted}, but its shape is {floats.shape}")
    return floats


def _strings(values: Iterable[object]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(map(str, values))
