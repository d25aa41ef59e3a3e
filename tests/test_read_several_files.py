"""Spectra, reference values and wavelengths that come in separate files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from latentfit import read_csv

BARE = "0.1,0.5,0.3,0.2\n0.2,0.7,0.4,0.1\n0.5,0.1,0.6,0.9\n"
NAMED = "ID,900,902\nA,0.1,0.5\nB,0.2,0.7\nC,0.5,0.1\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def export(name, axis, level):
    return write(name, "nm,Absorbance\n" + "".join(f"{w},{level + w / 1000}\n" for w in axis))


@pytest.mark.parametrize(
    "text",
    [
        "85.5\n86\n87.25\n",
        "85.5,86,87.25\n",
        "85.5 86 87.25",
        "85,5;86;87,25\n",
        "85,5\n86\n87,25\n",
        "RON\n85,5\n86,0\n87,25\n",
        "RON\n[-]\n85.5\n86\n87.25\n",
        "RON,85.5,86,87.25\n",
        ",RON\n0,85.5\n1,86\n2,87.25\n",
        '"RON"\n"1" 85.5\n"2" 86\n"3" 87.25\n',
    ],
)
@pytest.mark.parametrize("spectra", [BARE, NAMED])
def test_targets_as_a_row_or_a_column(spectra, text):
    data = read_csv(write("A.csv", spectra), targets_from=write("RON.csv", text))
    assert_array_equal(data.y, [85.5, 86, 87.25])
    assert data.target_names == ("RON",)


@pytest.mark.parametrize(
    "text",
    ["900,902,904,906", "900\n902\n904\n906", "nm\n900\n902\n904\n906", "nm;900;902;904;906"],
)
def test_axis_as_a_row_or_a_column(text):
    data = read_csv(write("A.csv", BARE), axis_from=write("nm.csv", text))
    assert_array_equal(data.axis, [900, 902, 904, 906])


def test_decimal_commas_in_the_spectra_settle_those_in_the_targets():
    spectra = write("A.csv", BARE.replace(",", ";").replace(".", ","))
    data = read_csv(spectra, targets_from=write("y.csv", "85,5\n86,1\n87,2\n"))
    assert_array_equal(data.y, [85.5, 86.1, 87.2])


def test_several_target_files():
    files = [write("RON.csv", "85\n86\n87\n"), write("Olefin.csv", "5,4,6\n")]
    data = read_csv(write("A.csv", BARE), targets_from=files)
    assert data.target_names == ("RON", "Olefin")
    assert_array_equal(data.y, [[85, 5], [86, 4], [87, 6]])
    assert_array_equal(read_csv("A.csv", targets_from=files, target="olefin").y, [5, 4, 6])


def test_an_empty_line_among_targets_is_a_missing_value():
    data = read_csv(write("A.csv", BARE), targets_from=write("y.csv", "y\n1.5\n\n3.5\n"))
    assert_array_equal(data.y, [1.5, np.nan, 3.5])


@pytest.mark.parametrize(
    "text",
    [
        "Sample,fat\nC,3\nA,1\nB,\n",
        "C,3\nA,1\nB,NA\n",
        "fat,code\n3,C\n1,A\n,B\n",
        ",C,A,B\nfat,3,1,NA\n",
        "id,fat\nC,3\nA,1\nB,\nA,1\nD,4\n",
    ],
)
def test_join_on_ids(text):
    data = read_csv(write("A.csv", NAMED), targets_from=write("y.csv", text))
    assert_array_equal(data.y, [1, np.nan, 3])
    assert ("no spectrum for 'D'" in repr(data)) == ("D" in text)


def test_replicates_share_a_reference_value_and_numeric_ids_are_no_target():
    spectra = write("A.csv", "ID,900,902\n17,.1,.5\n17,.2,.7\n12,.5,.1\n")
    data = read_csv(spectra, targets_from=write("y.csv", "12,2.5\n17,1.5\n"))
    assert_array_equal(data.y, [1.5, 1.5, 2.5])


def test_shuffled_row_numbers_are_joined():
    spectra = write("A.csv", ",900,902\n0,.1,.5\n1,.2,.7\n2,.5,.1\n")
    data = read_csv(spectra, targets_from=write("y.csv", ",y\n2,3.5\n0,1.5\n1,2.5\n"))
    assert_array_equal(data.y, [1.5, 2.5, 3.5])


def test_ids_false_matches_by_order():
    targets = write("y.csv", "id,fat\nC,3\nA,1\nX,2\n")
    assert_array_equal(
        read_csv(write("A.csv", NAMED), targets_from=targets, ids=False).y, [3, 1, 2]
    )


@pytest.mark.parametrize(
    ("argument", "text", "message"),
    [
        ("targets_from", "id,fat\nA,1\nB,2\nX,3\n", "no row for 'C', and its 'X' match no"),
        ("targets_from", "id,fat\nA,1\nB,2\nC,3\nA,4\n", "line 5.*'A' is listed again"),
        ("targets_from", "1.5\n2.5\n3.5\n4.5\n", "4 rows for 3 samples"),
        ("targets_from", "y\n1.5\nlow\n3.5\n", "line 3, column 1"),
        ("axis_from", "900\n902\n904\n", "3 wavelengths for 2 variables"),
        ("axis_from", "1100\n1102\n", "disagrees"),
    ],
)
def test_files_that_do_not_match(argument, text, message):
    with pytest.raises(ValueError, match=message):
        read_csv(write("A.csv", NAMED), **{argument: write("b.csv", text)})


def test_exports_are_stacked_and_named_after_their_files():
    axis = range(500, 1001, 125)
    files = [export("oil.txt", axis, 1), export("gas.txt", axis[::-1], 2)]
    data = read_csv(files, targets_from=write("y.csv", "file,y\ngas.txt,5\noil.txt,7\n"))
    assert data.ids == ("oil", "gas")
    assert_array_equal(data.X, np.array(axis) / 1000 + [[1], [2]])
    assert_array_equal(data.y, [7, 5])


def test_stacking_makes_no_false_replicates():
    assert len(set(read_csv([export(f"{d}/scan.txt", [5, 6, 7], 1) for d in "ab"]).ids)) == 2
    counted = ",900,902\n0,.1,.5\n1,.2,.7\n"
    assert len(set(read_csv([write("a.csv", counted), write("b.csv", counted)]).ids)) == 4


def test_a_shifted_axis_is_not_stacked():
    files = [export("a.txt", [900, 902, 904], 1), export("b.txt", [902, 904, 906], 1)]
    with pytest.raises(ValueError, match=r"b\.txt has a channel at 902 where a\.txt has 900"):
        read_csv(files)


@pytest.mark.parametrize("label", ["Lab no", "No", "tube"])
@pytest.mark.parametrize("index", ["{}", "{1},{0}"], ids=["plain", "row numbers"])
def test_sample_numbers_under_any_shared_label_are_joined(label, index):
    def table(*rows):
        return "".join(index.format(row, i or "") + "\n" for i, row in enumerate(rows))

    write("x.csv", table(f"{label},900,902", "17,0.1,0.5", "4,0.2,0.7", "52,0.5,0.1"))
    write("y.csv", table(f"{label},RON", "4,86.5", "52,87.5", "17,85.5"))
    data = read_csv("x.csv", targets_from="y.csv")
    assert_array_equal(data.y, [85.5, 86.5, 87.5])
    assert data.ids == ("17", "4", "52")


@pytest.mark.parametrize("index", [True, False])
def test_unnamed_columns_as_pandas_saves_them(index):
    pd.Series([85.5, 86, 87.25]).to_csv("RON.csv", index=index)
    pd.Series([900, 902, 904, 906]).to_csv("nm.csv", index=index)
    data = read_csv(write("x.csv", BARE), targets_from="RON.csv", axis_from="nm.csv")
    assert_array_equal(data.y, [85.5, 86, 87.25])
    assert_array_equal(data.axis, [900, 902, 904, 906])


def test_sample_numbers_in_another_order_are_not_matched_by_order():
    write("x.csv", "Tube,900,902\n17,0.1,0.5\n4,0.2,0.7\n52,0.5,0.1\n9,0.3,0.2\n")
    write("y.csv", "Vial,RON\n4,86.5\n52,87.5\n17,85.5\n9,84\n")
    with pytest.raises(ValueError, match=r"'Vial' in y\.csv seems to list the samples in another"):
        read_csv("x.csv", targets_from="y.csv")
    assert read_csv("x.csv", targets_from="y.csv", target="RON", ids=False).y[0] == 86.5


@pytest.mark.parametrize("scan", ["ID", "File"])
@pytest.mark.parametrize("sample", ["Sample", "Sample ID"])
@pytest.mark.parametrize("spell", ["s{}", "10{}"])
def test_scans_of_one_sample_share_its_id(scan, sample, spell):
    samples = [spell.format(i % 4) for i in range(12)]
    rows = (f"r{i},{name},{i % 4}.5,0.{i},0.5\n" for i, name in enumerate([*samples, "", ""]))
    path = write("A.csv", f"{scan},{sample},fat,900,902\n" + "".join(rows))
    data = read_csv(path, target="fat")
    assert list(data.ids[:12]) == samples
    assert len(set(data.ids)) == 6
    assert len(set(read_csv(path, target="fat", ids=scan).ids)) == 14


def test_scans_are_joined_on_their_own_ids_and_then_gathered():
    spectra = write("A.csv", "ID,Sample,900,902\na,S,.1,.5\nb,T,.2,.7\nc,S,.5,.1\nd,T,.3,.2\n")
    data = read_csv(spectra, targets_from=write("y.csv", "ID,fat\nd,4.5\nc,3.5\nb,2.5\na,1.5\n"))
    assert_array_equal(data.y, [1.5, 2.5, 3.5, 4.5])
    assert data.ids == tuple("STST")
    assert tuple(data.columns["scan"]) == read_csv(spectra).ids == tuple("abcd")
