import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from latentfit import read_csv

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is not part of the repository."""
    if "LATENTFIT_TEST_DATA" not in os.environ:
        pytest.skip("LATENTFIT_TEST_DATA is not set")
    return Path(os.environ["LATENTFIT_TEST_DATA"])


@pytest.fixture(scope="session")
def load_table(shared_data):
    """load_table("gasoline", "octane") gives X and y; a list of names gives a 2-D y."""

    def load(name, target):
        folder = shared_data / "tables" / name
        X = np.loadtxt(folder / "X.csv", delimiter=",", skiprows=1)
        y = np.genfromtxt(folder / "y.csv", delimiter=",", names=True)
        if isinstance(target, str):
            return X, y[target].copy()
        return X, np.column_stack([y[column] for column in target])

    return load


@pytest.fixture
def read(tmp_path):
    """read(text, **options) saves the text as a.csv, and gives what read_csv makes of it."""

    def read(text, saved_as="utf-8", **options):
        (tmp_path / "a.csv").write_bytes(text.encode(saved_as))
        return read_csv(tmp_path / "a.csv", **options)

    return read
