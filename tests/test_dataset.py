import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from latentfit import Dataset


@pytest.fixture
def data():
    return Dataset(
        np.arange(6).reshape(3, 2),
        [[1, 10], [2, np.nan], [3, 30]],
        axis=[900, 902],
        ids=["a", "a", "b"],
        target_names=["fat", "Dry Matter"],
        columns={"year": [2001, 2002, 2003]},
    )


def test_it_is_read_only_and_leaves_its_input_writable():
    X = np.ones((2, 2))
    data = Dataset(X)
    assert np.shares_memory(data.X, X)
    assert X.flags.writeable
    assert not data.X.flags.writeable
    with pytest.raises(AttributeError):
        data.y = X


def test_pickling_keeps_it_whole_and_read_only(data):
    copy = pickle.loads(pickle.dumps(data))
    assert repr(copy) == repr(data)
    assert_array_equal(copy.X, data.X)
    assert not (copy.X.flags.writeable or copy.columns["year"].flags.writeable)


def test_a_data_frame_gives_the_feature_names():
    assert Dataset(pd.DataFrame({"a": [1], "b": [2]})).feature_names == ("a", "b")


@pytest.mark.parametrize("rows", [[0, 2], [True, False, True], slice(0, 3, 2), [0, -1]])
def test_take_keeps_rows_together(data, rows):
    part = data.take(rows)
    assert_array_equal(part.X, [[0, 1], [4, 5]])
    assert_array_equal(part.y, [[1, 10], [3, 30]])
    assert_array_equal(part.columns["year"], [2001, 2003])
    assert part.ids == ("a", "b")


@pytest.mark.parametrize("target", ["dry matter", 1, -1])
def test_with_target(data, target):
    assert_array_equal(data.with_target(target).y, [10, np.nan, 30])
    assert data.with_target(target).target_names == ("Dry Matter",)


def test_bad_picks_are_refused(data):
    with pytest.raises(ValueError, match="'fat', 'Dry Matter'"):
        data.with_target("oil")
    with pytest.raises(ValueError, match="3 samples"):
        data.take([3])


def test_printing(data):
    assert repr(data).splitlines() == [
        "Dataset: 3 × 2 (samples × variables)",
        "  axis       900 to 902",
        "  targets    fat (1 to 3), Dry Matter (10 to 30, 1 missing)",
        "  ids        a, a, b (2 distinct; the rest are replicates)",
        "  columns    year",
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"X": [1, 2]}, "X must be 2-D"),
        ({"X": [["1"]]}, "real numbers"),
        ({"X": [[1j]]}, "real numbers"),
        ({"X": np.ma.masked_equal([[1, 2]], 1)}, "masked"),
        ({"y": [1, 2]}, "y has 2 entries, but X has 1 rows"),
        ({"axis": [900]}, "axis has 1 entries, but X has 2 columns"),
        ({"axis": [900, np.nan]}, r"axis\[1\]"),
        ({"y": [1], "target_names": ["a", "b"]}, "y holds 1 targets"),
        ({"columns": {"year": [1, 2]}}, "'year'"),
    ],
)
def test_fields_that_do_not_fit_are_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        Dataset(**{"X": [[1, 2]], **fields})


def test_a_data_frame_keeps_its_wavelengths():
    assert_array_equal(Dataset(pd.DataFrame(np.eye(2), columns=[904, 900])).axis, [904, 900])
    assert Dataset(pd.DataFrame(np.eye(2))).axis is None
