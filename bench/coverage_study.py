"""How often the 95% interval holds, and how often the outlier flag is raised, on held-out rows.

    python bench/coverage_study.py FOLDER

FOLDER holds tables/tablets and tables/diesel, each with X.csv (a header, then a spectrum in each
row) and y.csv (a header of names; NaN where not measured). It prints the table of
docs/calibration.md.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np

import latentfit as lf

TARGETS = {
    "tablets": ["assay", "weight", "hardness"],
    "diesel": ["BP50", "CN", "D4052", "FLASH", "FREEZE", "TOTAL", "VISC"],
}
TRAINING_SIZES = 60, 250
N_SPLITS = 50


def read(folder: Path, target: str) -> lf.Dataset:
    X = np.loadtxt(folder / "X.csv", delimiter=",", skiprows=1)
    y = np.genfromtxt(folder / "y.csv", delimiter=",", names=True)[target]
    return lf.Dataset(X, y).take(~np.isnan(y))


def rates(data: lf.Dataset, n_training: int) -> np.ndarray:
    """For each split, the shares of the held-out rows that are covered and that are flagged."""
    found = []
    for seed in range(N_SPLITS):
        held_out, training = lf.train_test_split(data, test_size=n_training, seed=seed)
        test = lf.calibrate(training).evaluate(held_out)
        found.append((test.coverage, test.diagnosis.outlier.mean()))
    return np.array(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    tables = parser.parse_args().folder / "tables"
    warnings.filterwarnings("ignore", "No model was found")  # those splits count like any other
    header = [f"{name}, n = {n}" for n in TRAINING_SIZES for name in ("Covered", "Flagged")]
    print("| Set | Property | Rows |", " | ".join(header), "|")
    print("|---|---|---:|" + "---:|" * len(header))
    for name, targets in TARGETS.items():
        for target in targets:
            data = read(tables / name, target)
            percent = 100 * np.hstack([rates(data, n) for n in TRAINING_SIZES])
            cells = (f"{column.mean():.1f} ± {column.std(ddof=1):.1f}" for column in percent.T)
            print(f"| {name} | {target} | {len(data)} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
