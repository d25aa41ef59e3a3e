"""``latentfit predict``"""

import contextlib
import csv
import io
import re
import sys
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np

from .._calibration import Calibration, row_names
from .._channels import Channels
from .._dataset import Dataset
from .._model import ONLY_THE_MEAN, Model
from .._progress import ProgressBar
from .._reader import read_csv
from .._reader._table import NoHeader
from .._storage import load
from . import _reading

USAGE = "MODEL.json FILE... [options]"
DESCRIPTION = """Predict new samples, as CSV on standard output.

The columns are id, value, lower and upper (the 95% interval), t2, q and outlier (1 or 0). A model
that is not a calibration gives id and value alone. With several files, a last column names each."""
EXAMPLES = """examples:
  latentfit predict octane.json new.csv > results.csv
  latentfit predict octane.json scans/*.csv"""

_DIAGNOSIS = "value", "lower", "upper", "t2", "q"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.json", help="a saved model")
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="the raw spectra")
    _reading.add_layout_arguments(parser)


def run(args: Namespace) -> None:
    model = load(args.model)
    fitted = model.model if isinstance(model, Calibration) else model
    if fitted._predicts_the_mean:
        warnings.warn(f"{args.model}: {ONLY_THE_MEAN}", stacklevel=1)
    layout = _reading.layout_options(args)
    channels = fitted.channels
    several = len(args.files) > 1
    rows: list[Any] = []
    # Nothing is printed until every file is done, so that half a table cannot pass for the whole.
    with ProgressBar("Predicting", several and sys.stderr.isatty()) as report:
        for done, path in enumerate(args.files, 1):
            # In a list, a file names its samples if they have no names of their own.
            data = _read([path] if several else path, channels, layout)
            try:
                header, columns = _predict(model, data)
            except ValueError as error:
                remedy = ", or pick them with --variables" * (data.X.shape[1] > channels.count)
                raise ValueError(f"{path}: {error}{remedy}") from None
            ids = map(_as_text, row_names(data.ids, np.arange(len(data))))
            source = [[_as_text(str(path))] * len(data)] * several
            rows += zip(ids, *columns, *source, strict=True)
            if report:
                report(done / len(args.files))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([["id", *map(_as_text, header), *["file"] * several], *rows])


def _read(path: Path | list[Path], channels: Channels, layout: dict[str, Any]) -> Dataset:
    """Read a file, in the light of what the model takes."""
    if channels.axis is None and channels.names:
        # Only the names tell such a model's variables from other columns, such as its target.
        with contextlib.suppress(NoHeader):
            return read_csv(path, **{"variables": channels.names, **layout})
    data = read_csv(path, **layout)
    if data.X.shape == (channels.count, 1) and channels.count > 1 and data.axis is None:
        return read_csv(path, **{"samples_in": "columns", **layout})  # one bare spectrum
    return data


def _predict(model: Calibration | Model, data: Dataset) -> tuple[list[str], list[Any]]:
    """The names of the columns, and their values."""
    if isinstance(model, Calibration):
        found = model.diagnose(data)
        columns = [getattr(found, name).tolist() for name in _DIAGNOSIS]
        return [*_DIAGNOSIS, "outlier"], [*columns, found.outlier.astype(int).tolist()]
    columns = model.predict(data).reshape(len(data), -1).T.tolist()
    names = model.target_names or [f"value{j + 1}" for j in range(len(columns))]
    return ["value"] if len(columns) == 1 else [*names], columns


def _as_text(text: str) -> str:
    """A spreadsheet runs a cell such as ``=1+1`` as a formula, unless an apostrophe comes first."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")  # csv would not quote a lone CR
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + text if is_formula and not re.fullmatch(r"-\d+(\.\d+)?", text) else text
