"""The public data set that ships with the package."""

from collections.abc import Sequence
from pathlib import Path

from ._dataset import Dataset
from ._reader import read_csv

TECATOR = Path(__file__).parent / "data" / "tecator.csv"
PERMISSION = TECATOR.with_name("tecator-permission.txt")


def load_tecator(target: str | Sequence[str] = "fat") -> Dataset:
    """Near-infrared spectra of 215 samples of meat, from 850 to 1048 nm, for trying things out.

    `target` is "fat", "water" or "protein" (in percent), or a list of them. The data were recorded
    on a Tecator Infratec Food and Feed Analyzer, and are in the public domain provided that their
    permission note, ``data/tecator-permission.txt`` in this package, stays attached.
    """
    return read_csv(TECATOR, target=target)
