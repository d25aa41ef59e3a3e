"""Files exactly as instruments and people saved them, against an independent reading."""

import json
import math

import numpy as np
import pytest

from latentfit import read_csv

WRAPPED = "foss_isiscan_wrapped.dat"  # each sample runs over many lines


def test_each_file_reads_as_expected(shared_data):
    folder = shared_data / "files"
    files = json.loads((folder / "expected.json").read_text("utf-8"))["files"]
    with pytest.raises(ValueError, match=r"line 1[56], column 9: .* on one line"):
        read_csv(folder / WRAPPED)
    for name, expected in files.items():
        print(name)  # shown if it fails
        targets = [column["name"] or column["index"] for column in expected["target_columns"]]
        if not expected["n_variables"]:
            spectra = folder / name.replace("_Y", "_X")
            check_targets(read_csv(spectra, targets_from=folder / name, target=targets), expected)
        elif name != WRAPPED:
            data = read_csv(folder / name, target=targets or None)
            check_spectra(data, expected)
            check_targets(data, expected)


def check_spectra(data, expected):
    assert data.X.shape == (expected["n_samples"], expected["n_variables"])
    assert (data.X[0, 0], data.X[-1, -1]) == (expected["first_value"], expected["last_value"])
    assert math.fsum(data.X.ravel()) == pytest.approx(expected["sum"], rel=1e-9)
    assert ends(data.axis) == (expected["first_wavelength"], expected["last_wavelength"])
    assert ends(data.feature_names) == (expected["first_label"], expected["last_label"])


def check_targets(data, expected):
    assert ends(data.ids) == (expected["first_id"], expected["last_id"])
    if expected["samples_in"] == "rows":
        assert list(data.columns) == [column["name"] for column in expected["other_columns"]]
    for j, column in enumerate(expected["target_columns"]):
        assert np.nansum(data.y[:, j]) == pytest.approx(column["sum"], rel=1e-9)
        assert np.isnan(data.y[:, j]).sum() == column["n_missing"]


def ends(items):
    return (None, None) if items is None else (items[0], items[-1])


def test_separate_files_match_numpy(shared_data):
    for folder in sorted(path.parent for path in shared_data.glob("tables/*/X.csv")):
        data = read_csv(folder / "X.csv", targets_from=folder / "y.csv")
        for values, name in (data.X, "X.csv"), (data.y, "y.csv"):
            expected = np.loadtxt(folder / name, delimiter=",", skiprows=1)
            np.testing.assert_array_equal(values, expected, err_msg=str(folder))


def test_regression_files_keep_every_column(shared_data):
    for path in [*shared_data.glob("regression/*.txt"), *shared_data.glob("regression/nist/*.csv")]:
        data = read_csv(path, target=-1)
        expected = np.loadtxt(path, delimiter=",", skiprows=int(path.suffix == ".csv"))
        np.testing.assert_array_equal(
            np.column_stack([data.X, data.y]), expected, err_msg=str(path)
        )
