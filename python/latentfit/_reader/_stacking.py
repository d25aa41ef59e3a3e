"""Several files of spectra as one dataset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._dataset import Dataset
from .._result import Floats

_AXIS_TOLERANCE = 1e-6  # relative; above single precision's rounding, far below a channel
_MOST_NOTES = 12


def stack(parts: Sequence[Dataset], paths: Sequence[Path], numbered: Sequence[bool]) -> Dataset:
    """The samples of all the parts. `numbered` tells whose IDs mean nothing outside their file."""
    first = parts[0]
    stems = [path.stem for path in paths]
    if len(set(stems)) < len(stems):
        stems = list(map(str, paths))
    X: list[Floats] = []
    ids: list[str] = []
    notes: dict[str, str] = {}  # what is true of many files is said of the first
    for part, path, stem, counted in zip(parts, paths, stems, numbered, strict=True):
        X.append(_in_same_order(part, path, first, paths[0]))
        if part.ids and not counted:
            ids += part.ids
        else:
            ids += [stem] if len(part) == 1 else [f"{stem} #{i + 1}" for i in range(len(part))]
        for note in part.notes:
            notes.setdefault(note.removeprefix(path.name), note)
    y = [part.y for part in parts if part.y is not None]
    shared = [name for name in first.columns if all(name in part.columns for part in parts)]
    return replace(
        first,
        X=np.concatenate(X),
        y=np.concatenate(y) if y else None,
        ids=tuple(ids),
        columns={name: np.concatenate([part.columns[name] for part in parts]) for name in shared},
        notes=(f"files stacked: {len(parts)}", *list(notes.values())[:_MOST_NOTES]),
    )


def _in_same_order(part: Dataset, path: Path, first: Dataset, first_path: Path) -> Floats:
    """The X of `part`, with its channels in the order that `first` has them."""
    p = first.X.shape[1]
    where = {name: j for j, name in enumerate(part.feature_names or ())}
    if part.X.shape[1] != p:
        problem = f"has {part.X.shape[1]} variables where {first_path} has {p}"
    elif part.feature_names == first.feature_names:
        return part.X
    elif part.axis is not None and first.axis is not None:
        ranks = first.axis.argsort(kind="stable").argsort()
        order = part.axis.argsort(kind="stable")[ranks]
        same = np.isclose(part.axis[order], first.axis, rtol=_AXIS_TOLERANCE, atol=0)
        if same.all():
            return part.X[:, order]
        theirs, ours = part.axis[order[same.argmin()]], first.axis[same.argmin()]
        problem = f"has a channel at {theirs:.8g} where {first_path} has {ours:.8g}"
    elif len(where) == p and set(where) == set(first.feature_names or ()):
        return part.X[:, [where[name] for name in first.feature_names or ()]]
    else:
        problem = f"does not name the same variables as {first_path}"
    raise ValueError(f"{path} {problem}; only files with the same channels can be stacked")
