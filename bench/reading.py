"""Reading a square table of spectra: the file, and `read_csv` beside its peers.

Each reader takes the path and the decimal mark, and returns X. The peers are told the layout.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import latentfit as lf

DELIMITERS = {".": ",", ",": ";"}  # by decimal mark


def write_table(path: Path, decimal: str = ".", n: int = 2000, p: int = 2000) -> np.ndarray:
    """Write n spectra with six decimals under a header of p wavelengths, and return them."""
    X = np.random.default_rng(0).integers(0, 2_000_000, (n, p)) / 1e6
    row = DELIMITERS[decimal].join(["%.6f"] * p) + "\n"
    with path.open("w", encoding="ascii") as file:
        file.write(DELIMITERS[decimal].join(str(400 + j) for j in range(p)) + "\n")
        file.writelines((row % tuple(x)).replace(".", decimal) for x in X)
    return X


def read_with_latentfit(path: Path, decimal: str) -> np.ndarray:
    return lf.read_csv(path).X


def read_with_loadtxt(path: Path, decimal: str) -> np.ndarray:
    """NumPy has no decimal commas; replacing them line by line beats a converter."""
    with path.open(encoding="ascii") as file:
        lines = file if decimal == "." else (line.replace(",", ".") for line in file)
        return np.loadtxt(lines, delimiter=DELIMITERS[decimal], skiprows=1, comments=None)


def read_with_pandas(path: Path, decimal: str) -> np.ndarray:
    return pd.read_csv(path, sep=DELIMITERS[decimal], decimal=decimal, na_filter=False).to_numpy()


READERS = {
    "latentfit": read_with_latentfit,
    "loadtxt": read_with_loadtxt,
    "pandas": read_with_pandas,
}
