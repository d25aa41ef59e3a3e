"""From whatever holds the user's numbers to an array that the kernels can read."""

from numbers import Complex, Real
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import require_memory

Numbers: TypeAlias = NDArray[Any]

_READ_IN_PLACE = frozenset(map(np.dtype, ["float64", "float32", "uint16", "int16", "int32"]))


def as_numbers(values: object, name: str) -> Numbers:
    """Return `values` as a real array of up to two dimensions, without a copy where possible."""
    array = values if type(values) is np.ndarray else _convert(values, name)
    if not 1 <= array.ndim <= 2:
        raise ValueError(
            f"{name} must have one or two dimensions, with a row for each sample; "
            f"its shape is {array.shape}"
        )
    if array.dtype in _READ_IN_PLACE and array.flags.aligned:
        return array
    if array.dtype.kind not in "biufO":
        kind = {"c": "complex numbers", "U": "text", "S": "text", "T": "text"}.get(array.dtype.kind)
        raise ValueError(f"{name} holds {kind or array.dtype}; pass real numbers")
    if array.dtype.kind == "O":
        _check_objects(array, name)
    require_memory(array.size, f"a float64 copy of {name}", "pass float64, float32 or uint16")
    return array.astype(np.float64)


def _convert(values: object, name: str) -> Numbers:
    if isinstance(values, str | PathLike):
        raise ValueError(
            f"{name} is {str(values)[:200]!r}, not numbers; read a file with latentfit.read_csv"
        )
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is a sparse matrix; pass {name}.toarray()")
    try:
        # np.asarray would drop the mask of a masked array, and those of a list of masked rows.
        has_masked_rows = isinstance(values, list | tuple) and any(
            hasattr(row, "mask") for row in values
        )
        array = np.ma.asarray(values) if has_masked_rows else np.asanyarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be a table with rows of equal length") from error
    if hasattr(array, "mask") and np.ma.is_masked(array):
        place = _describe_place(np.argwhere(np.ma.getmaskarray(array))[0])
        raise ValueError(f"{name} is masked at {place}; fill or remove the masked entries")
    return np.asarray(array)


def _check_objects(array: Numbers, name: str) -> None:
    """Data frames of mixed types give object arrays, whose text NumPy would parse silently."""
    for kind in set(map(type, array.flat)):
        is_real = issubclass(kind, Real) or not issubclass(kind, Complex | str | bytes | np.ndarray)
        if not (is_real and hasattr(kind, "__float__")):
            index, value = next((i, v) for i, v in np.ndenumerate(array) if type(v) is kind)
            raise ValueError(
                f"{name} holds {value!r} at {_describe_place(index)}; pass real numbers only"
            )


def _describe_place(index: Any) -> str:
    words = zip(("row", "column"), index, strict=False)
    return ", ".join(f"{word} {position}" for word, position in words) + " (counted from 0)"
