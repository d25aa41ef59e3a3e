"""Models for firmware: a self-contained C header, or a binary file for the same runtime."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from .._files import check_suffix, write_atomically
from .._model import ONLY_THE_MEAN
from .._options import check_switch
from ._binary import binary_file
from ._header import header_file
from ._tables import tables_of


def export(
    obj: object,
    path: str | PathLike[str],
    *,
    diagnostics: bool = True,
    precision: Literal["float", "double"] = "float",
) -> None:
    """Write a Calibration, PLSModel or LinearModel as ``.h`` or ``.lfm``."""
    path = Path(path)
    check_suffix(path, ".h", ".lfm")
    if precision not in ("float", "double"):
        raise ValueError(f'precision must be "float" or "double", not {precision!r}')
    real = np.dtype("<f4" if precision == "float" else "<f8")
    tables = tables_of(obj, check_switch("diagnostics", diagnostics), real)
    if tables.model._predicts_the_mean:
        warnings.warn(ONLY_THE_MEAN, stacklevel=3)
    write_atomically(
        path, header_file(tables, path.stem) if path.suffix.lower() == ".h" else binary_file(tables)
    )
