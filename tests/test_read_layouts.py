"""Each kind of layout that `read_csv` understands without options, and each override."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from small_tables import AXIS, BODY, GERMAN, HEADER, PLAIN, SPECTRA, X, down, lines, quoted

SAME_TABLE = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "spaces": PLAIN.replace(",", "   "),
    "padding": PLAIN.replace(",", " , "),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": quoted(GERMAN, ";"),
    "quotes": quoted(PLAIN),
    "quotes after spaces": quoted(PLAIN).replace(",", ", "),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "BOM": "\ufeff" + PLAIN,
    "minus sign": PLAIN.replace("-", "−"),
    "empty rows": PLAIN.replace("\n", "\n\n,,,,\n"),
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "trailing separators on rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator on the header only": HEADER + ",\n" + BODY,
    "empty first column": "".join("," + line for line in PLAIN.splitlines(keepends=True)),
    "title": "Meat, 2021\n\n" + PLAIN,
    "padded title": "Meat,,,,\n,,,,\n" + PLAIN,
    "sep line": "sep=;\n" + GERMAN,
    "metadata": "Operator,Lab 2\nScans,32\nCoefficients:,1.5,2.5,3.5,4.5\n" + PLAIN,
    "long metadata": "# gain = 3, offset = 2\n" * 300 + PLAIN,
    "NumPy's header": "# " + PLAIN,
    "units": f"{HEADER}\n,%,AU,AU,AU\n{BODY}",
    "units in brackets": f"{HEADER}\n[-],[g/L],[log 1/R],[log 1/R],[log 1/R]\n{BODY}",
    "units in words": f"{HEADER}\n,percent,log(1/R),log(1/R),log(1/R)\n{BODY}",
    "end mark": PLAIN + "END,,,,\n",
    "rule": f"{HEADER}\n------------\n{BODY}",
    "groups above": ",Reference,Spectrum,Spectrum,Spectrum\n" + PLAIN,
    "wavelengths under names": "id,fat,Band A,Band B,Band C\n,,900,902,904\n" + BODY,
    "footer": PLAIN + "\nExported on 2 May\nPage,1\n",
    "summary": PLAIN + "Mean,2.3,0.29,0.46,0.17\nSD,0.7,0.2,0.3,0.6\n",
    "repeated header": PLAIN.replace("A3", HEADER + "\nA3"),
    "repeated header with a BOM": PLAIN.replace("A3", f"\ufeff{HEADER}\nA3"),
    "letter case": PLAIN.replace("fat", " FAT "),
    "R's row names": PLAIN.removeprefix("id,"),
    "pandas's row names": PLAIN.removeprefix("id"),
    "line break in a cell": PLAIN.replace("id", '"Sample\nID"'),
    "samples in columns": down(*(line.split(",") for line in PLAIN.replace("id", "nm").split())),
    **{
        label: f"id,fat,{','.join(label.format(w) for w in (900, 902, 904))}\n{BODY}"
        for label in ["{} nm", "X{}", "NIR.{} nm", "band{}", "{}.0", "X{}.nm", "{}cm-1", "s_{}_ref"]
    },
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_one_table_saved_many_ways(read, text):
    data = read(text, target="fat")
    assert_array_equal(data.X, X)
    assert_array_equal(data.y, [1.5, 2.5, 3])
    assert_array_equal(data.axis, [900, 902, 904])
    assert (data.ids, dict(data.columns)) == (("A1", "A2", "A3"), {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk", "cp1252"])
def test_encodings(read, encoding):
    data = read(PLAIN.replace("fat", "Matière sèche"), encoding, target="matière sèche")
    assert_array_equal(data.X, X)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ["Größe", "Año", "µg/L", "Prøve", "Humidità", "d 15 °C"]),
        ("辛烷值", "gbk"),
        ("Влажность", "cp1251"),
    ],
)
def test_one_word_in_a_code_page(read, name, encoding):
    assert read(PLAIN.replace("fat", name), encoding, target=1).target_names == (name,)


@pytest.mark.parametrize(
    ("name", "encoding"), [("タンパク質の測定", "cp932"), ("단백질", "cp949"), ("Číslo", "cp1250")]
)
def test_the_numbers_are_read_in_any_code_page(read, name, encoding):
    text = f"{name} " * 20 + "\n" + PLAIN.replace("fat", name)
    assert_array_equal(read(text, encoding, target=1).X, X)
    assert read(text, encoding, target=name, encoding=encoding).target_names == (name,)


@pytest.mark.parametrize("position", [0, 7, 19])
def test_a_channel_whose_label_was_overwritten_is_not_left_out(read, position):
    labels = [*AXIS[:position], "#REF!", *AXIS[position + 1 :]]
    smooth = np.round(np.sin(AXIS / 15) * [[1], [1.1], [0.8]] + 2, 4)
    with pytest.raises(ValueError, match=f"column {position + 1} .*adjoins the spectrum"):
        read(lines(labels, *smooth))


def test_a_reference_of_the_same_size_may_adjoin_the_spectrum(read):
    rows = ([density, *row] for density, row in zip([1.2, 0.9, 1.5], SPECTRA, strict=True))
    assert_array_equal(read(lines(["density", *AXIS], *rows)).X, SPECTRA)


def test_the_uneven_wavelengths_of_a_few_filters_are_no_sample(read):
    filters, counts = [1680, 1940, 2100, 2180, 2230, 2310], SPECTRA[:, 3:9] * 1000.1
    assert_array_equal(read(lines(filters, *counts)).axis, filters)
    with pytest.raises(ValueError, match="header=True"):
        read(lines(filters[:3], *counts[:, :3]))


@pytest.mark.parametrize("label", ["Tablet", "Code"])
@pytest.mark.parametrize("spell", ["t{}", "{}"])
def test_repeats_that_share_a_reference_value_are_replicates(read, label, spell):
    rows = [[spell.format(i // 3), 5 + i // 3 * 0.5, 0.1 * i, 0.5, 0.2] for i in range(18)]
    text = lines([label, "fat", 900, 902, 904], *rows)
    assert read(text, target="fat").ids == tuple(row[0] for row in rows)
    assert read(text, target="fat", ids=False).ids is None
    assert read(text, target="900").ids is None


def test_only_wavelengths_become_x_in_any_order(read):
    text = ",904,Year,900,fat,Sample ID,902,N2O,pH\n"
    text += "0,.4,2001,.1,5,007,.2,3,1\n1,.8,2002,.5,6,008,.6,4,0"
    data = read(text, target="fat")
    assert_array_equal(data.X, [[0.4, 0.1, 0.2], [0.8, 0.5, 0.6]])
    assert_array_equal(data.axis, [904, 900, 902])
    assert (data.ids, list(data.columns)) == (("007", "008"), ["column 1", "Year", "N2O", "pH"])


def test_a_year_as_a_label_is_no_wavelength(read):
    data = read(lines(["2019", *AXIS], *([5, *row] for row in SPECTRA)))
    assert_array_equal(data.X, SPECTRA)
    data = read(lines([*AXIS, "2019"], *([*row, 5] for row in SPECTRA)))
    assert_array_equal(data.X, SPECTRA)


def test_numbered_variables_are_a_spectrum_without_an_axis(read):
    labels = [f"V{j + 1}" for j in range(len(AXIS))]
    data = read(lines([*labels, "fat", "water"], *([*row, 1, 2] for row in SPECTRA)), target="fat")
    assert_array_equal(data.X, SPECTRA)
    assert data.axis is None


def test_a_table_without_an_axis_uses_what_was_measured(read):
    rows = [[i + 1, 2000 + i % 2, "red", 0.5 * i * i, 7 - i, i % 3, 2.5 * i] for i in range(5)]
    data = read(lines(["Day", "Year", "hue", "K232", "K270", "acid", "y"], *rows), target="y")
    assert (data.feature_names, data.axis, data.ids) == (("K232", "K270", "acid"), None, None)
    assert "'Day', 'Year'" in repr(data)


@pytest.mark.parametrize(
    ("label", "size", "are_ids"),
    [
        ("Sample ID", 30, True),
        ("sample", 3, True),
        ("tablet_id", 3, True),
        ("", 3, True),
        ("sample", 30, False),
        ("", 30, False),
        ("batch", 3, False),
        ("batch_id", 3, False),
        ("class", 3, False),
        ("Cultivar", 3, False),
        ("anything", 1, True),
    ],
)
def test_only_replicates_share_an_id(read, label, size, are_ids):
    rows = [[f"a{i // size}", 0.1 * i, 0.5, 0.2] for i in range(60)]
    assert (read(lines([label, 900, 902, 904], *rows)).ids is not None) == are_ids


def test_samples_without_an_id_are_not_replicates(read):
    assert len(set(read(PLAIN.replace("A1", "").replace("A2", "")).ids)) == 3


@pytest.mark.parametrize("marker", ["", "NA", "NaN", "#N/A", "-"])
@pytest.mark.parametrize("row", ["A1,1.5", "A3,3"])
def test_a_missing_reference_value_is_nan(read, marker, row):
    data = read(PLAIN.replace(row, f"{row[:2]},{marker}"), target="fat")
    assert_array_equal(np.isnan(data.y), [row[1] == "1", False, row[1] == "3"])
    assert_array_equal(data.X, X)


@pytest.mark.parametrize("name", ["Max", "End"])
def test_a_sample_may_be_named_like_a_footer(read, name):
    assert read(PLAIN.replace("A3", name)).ids == ("A1", "A2", name)


def test_no_header(read):
    text = lines(*([*row, 5 - i] for i, row in enumerate(SPECTRA)))
    data = read(text, target=[-1])
    assert_array_equal(data.X, SPECTRA)
    assert_array_equal(data.y, [[5], [4], [3]])
    data = read(text, names=[*AXIS, "fat"], target="fat")
    assert_array_equal(data.axis, AXIS)
    assert_array_equal(data.y, [5, 4, 3])


def test_rising_spectra_are_no_header(read):
    rising = np.round(np.exp(np.linspace(0, 1, 40)) * [[1], [1.2], [0.9]], 5)
    assert_array_equal(read(lines(*rising)).X, rising)


@pytest.mark.parametrize("axis", [AXIS, AXIS[::-1], AXIS / 1000, 1e7 / AXIS, np.arange(20)])
def test_a_header_of_bare_numbers(read, axis):
    data = read(lines(axis, *SPECTRA))
    assert_array_equal(data.axis, axis)
    assert_array_equal(data.X, SPECTRA)


@pytest.mark.parametrize(
    ("header", "ids"),
    [
        ("", None),
        (",a,b,c\n", "abc"),
        (",1,2,3\n", "123"),
        ("a,b,c\n", "abc"),
        ("Wavelength (nm),7,3,5\n", "735"),
        ("cm-1,S1,S2,S3\n", ["S1", "S2", "S3"]),
        (",S101,S102,S103\n", ["S101", "S102", "S103"]),
        ("nm,Abs,Abs,Abs\n", None),
        ("Wave,a,b,c\n[nm],[%],[%],[%]\n\n", "abc"),
    ],
)
def test_samples_down_the_columns(read, header, ids):
    side = [f'"{w}"' for w in AXIS] if header == "a,b,c\n" else AXIS
    data = read(header + down(side, *SPECTRA))
    assert_array_equal(data.X, SPECTRA)
    assert_array_equal(data.axis, AXIS)
    assert data.ids == (ids and tuple(ids))


def test_an_axis_among_other_columns(read):
    text = ",a,nm,b,remark\n" + down(range(20), SPECTRA[0], AXIS, SPECTRA[1], ["ok"] * 20)
    data = read(text)
    assert_array_equal(data.X, SPECTRA[:2])
    assert "left out 'remark'" in repr(data)


def test_a_reference_value_in_ppm_is_no_axis(read):
    data = read(lines(["ppm", *AXIS], *([10 * i + 5, *row] for i, row in enumerate(SPECTRA))))
    assert_array_equal(data.X, SPECTRA)


def test_channel_numbers_over_the_wavelengths(read):
    data = read(lines(range(20), AXIS, *SPECTRA))
    assert_array_equal(data.X, SPECTRA)
    assert_array_equal(data.axis, AXIS)


def test_sample_numbers_without_a_header_are_no_channel(read):
    X = np.tile(SPECTRA, 2)
    data = read(lines(*([number, *row] for number, row in zip([17, 4, 52], X, strict=True))))
    assert_array_equal(data.X, X)
    assert data.ids == ("17", "4", "52")


def test_wavelength_labels_down_the_side(read):
    data = read(",a,b,c\n" + down([f"X{w:g}" for w in AXIS], *SPECTRA))
    assert_array_equal(data.X, SPECTRA)


def test_a_pair_of_columns_for_each_spectrum(read):
    text = "oil,,gas,,\nWavelength (nm),Abs,Wavelength (nm),Abs,\n"
    text += (
        down(AXIS, SPECTRA[0], AXIS, SPECTRA[1], [""] * 20) + "\noil\nCollection Time: 1/1/2025\n"
    )
    data = read(text)
    assert_array_equal(data.X, SPECTRA[:2])
    assert data.ids == ("oil", "gas")


@pytest.mark.parametrize(
    ("top", "delimiter", "bottom"),
    [
        ("", ",", ""),
        ("Data from 1.txt Node\nPixels: 20\n>>>>>Begin<<<<<\n", "\t", ">>>>>End<<<<<\n"),
        ("TITLE\t\nNPOINTS\t20\nFIRSTX\t900\nXYDATA\n", "\t", "\n[Comments]\nGain\t2\n"),
        ('"scan 1 - RawData"\n"Wavelength nm.","Abs."\n', ",", ""),
        ("Wavelength (nm) Absorbance\n", " ", ""),
        ("#Wave\t\t#Intensity\n", "\t", ""),
        ("##NAMES=Quartz\n##ID=R1\n", ", ", "##END=\n"),
    ],
)
def test_exports_of_one_spectrum(read, top, delimiter, bottom):
    data = read(top + down(AXIS, SPECTRA[0], delimiter=delimiter) + bottom)
    assert_array_equal(data.X, SPECTRA[:1])
    assert_array_equal(data.axis, AXIS)


def test_raw_signals_are_not_samples(read):
    text = "Wave ;Sample ;Dark ;Reflectance\n[nm] ;[counts] ;[counts]\n\n"
    text += down(AXIS, *SPECTRA, delimiter=";").replace(".", ",")
    assert_array_equal(read(text).X, SPECTRA[2:])
    assert_array_equal(read(text, spectra="dark").X, SPECTRA[1:2])


@pytest.mark.parametrize("labels", ["Dark\tRef\tAbs", "Rad. (Ref.)\tRad. (Target)\tReflect. %"])
def test_other_names_for_raw_signals(read, labels):
    data = read(f"Data:\nWvl\t{labels}\n" + down(AXIS, *SPECTRA, delimiter="\t"))
    assert_array_equal(data.X, SPECTRA[2:])


def test_a_choice_of_axes(read):
    text = "Pixel,Wavelength,Raman Shift,Counts\n" + down(range(20), AXIS, AXIS - 800, SPECTRA[0])
    assert_array_equal(read(text).axis, AXIS)
    data = read(text, axis_column="raman shift")
    assert_array_equal(data.axis, AXIS - 800)
    assert_array_equal(data.X, SPECTRA[:1])


def test_a_coarsely_rounded_axis(read):
    axis = np.round(400 + 0.25 * np.arange(60), 1)
    assert_array_equal(read(down(axis, SPECTRA.ravel())).axis, axis)


def test_a_filtered_index_is_no_axis(read):
    index = [i for i in range(90) if i % 3]
    assert read(",a,b\n" + down(index, SPECTRA.ravel(), SPECTRA.T.ravel())).X.shape == (60, 2)


def test_printing_shows_what_was_understood(read):
    assert repr(read(f"Meat\n{GERMAN}End\n", target="fat")).splitlines() == [
        "Dataset: 3 × 3 (samples × variables)",
        "  axis       900 to 904",
        "  targets    fat (1.5 to 3)",
        "  ids        A1, A2, A3",
        "  a.csv: separated by semicolons; decimal commas; header on line 2; "
        "skipped line 1 ('Meat'), line 6 ('End')",
    ]


def test_overrides(read):
    assert read(PLAIN, ids=False).ids is None
    assert read(PLAIN, ids="fat").ids == ("1.5", "2.5", "3")
    assert_array_equal(read(PLAIN, variables=[4, "900"]).axis, [904, 900])
    assert read(PLAIN, variables=slice(1, 3)).feature_names == ("fat", "900")
    assert read(PLAIN, skip_lines=[2, -1]).ids == ("A2",)
    assert read(PLAIN.replace("A3", "Mean"), skip_lines=False).ids == ("A1", "A2", "Mean")
    assert read(lines(AXIS, *SPECTRA), header=False).X.shape == (4, 20)
    assert read("a,b\nc,d\n1,2\n3,5\n", header=2).feature_names == ("c", "d")
    assert read(down(AXIS, *SPECTRA), samples_in="rows").X.shape == (20, 4)
    assert_array_equal(read(down(*SPECTRA), samples_in="columns").X, SPECTRA)
    assert_array_equal(read(PLAIN.replace(",", ":"), delimiter=":").X, X)
    assert read("a\tb\n1,234\t5\n2,345\t7\n", decimal=",").X[0, 0] == 1.234
    assert read(PLAIN.replace("A1", "Ж"), "koi8-r", encoding="koi8-r").ids[0] == "Ж"
