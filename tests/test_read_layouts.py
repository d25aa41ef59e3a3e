"""Each kind of layout that `read_csv` understands without options, and each override."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from latentfit import read_csv

X = [[0.125, 0.5, 0.375], [0.25, 0.75, -0.5], [0.5, 0.125, 0.625]]
PLAIN = "id,fat,900,902,904\nA1,1.5,0.125,0.5,0.375\nA2,2.5,0.25,0.75,-0.5\nA3,3,0.5,0.125,0.625\n"
HEADER, BODY = PLAIN.split("\n", 1)
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
AXIS = np.arange(900, 940, 2.0)
SPECTRA = np.round(np.sin(AXIS / 5) * [[1], [1.1], [0.8]] + 2, 4)


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "a.csv").write_bytes(text.encode(saved_as))
        return read_csv(tmp_path / "a.csv", **options)

    return read


def quoted(text, delimiter=","):
    return "\n".join(
        ",".join(f'"{cell}"' for cell in line.split(delimiter)) for line in text.splitlines()
    )


def lines(*rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def down(*columns, delimiter=","):
    return lines(*zip(*columns, strict=True), delimiter=delimiter)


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030"])
def test_encodings(read, encoding):
    data = read(PLAIN.replace("fat", "Matière sèche"), encoding, target="matière sèche")
    assert_array_equal(data.X, X)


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


def test_a_sample_may_be_called_max(read):
    assert read(PLAIN.replace("A3", "Max")).ids == ("A1", "A2", "Max")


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


REFUSED = [
    (PLAIN[:-7], {}, "line 4, column 5: the row is cut off"),
    (PLAIN + "A4,2", {}, "line 5, column 3: the row is cut off"),
    (PLAIN + "\nblank,2,0.1,over,0.3", {}, "line 6, column 4"),
    (PLAIN + "A4", {}, "line 5, column 2: the row is cut off"),
    (PLAIN + "A4,,,,", {}, "line 5, column 3 .*missing"),
    (PLAIN.replace(",0.125,0.5,0.375", ""), {}, "line 2, column 3: the row is cut off"),
    (PLAIN.replace("0.75", "0,75"), {}, r"line 3, column 6: the row is too long.*skip_lines=\[3\]"),
    (PLAIN.replace("0.75", "0,75").replace("\n", ",\n"), {}, "line 3, column 6: .* too long"),
    (PLAIN.replace(",904", ""), {}, "line 2, column 5: the row is too long"),
    ("1.5,2.5\n" + lines(*SPECTRA), {}, "line 1, column 3: the row is cut off"),
    ("Meat\n\n" + PLAIN.replace("0.75", "high"), {}, r"line 5, column 4 \('902'\): 'high' is not"),
    (PLAIN.replace("0.125,0.5,0.375", "#DIV/0!,#DIV/0!,#DIV/0!"), {}, "line 2, column 3"),
    (PLAIN.replace("0.5,0.125,0.625", "err,err,err"), {}, "line 4, column 3"),
    (PLAIN.replace("0.75", ""), {}, "line 3, column 4 .*missing"),
    (PLAIN.replace("0.75", "inf"), {}, "line 3, column 4"),
    (PLAIN.replace("0.75", "1_0"), {}, "line 3, column 4"),
    (PLAIN.replace("2.5", "<0.1"), {"target": "fat"}, "line 3, column 2 .*leave it empty"),
    (GERMAN.replace("0,75", "1.075"), {}, "line 3, column 4 .*thousands"),
    ('a,b,c\n"1,234.5",2.5,3.5\n"2,234.5",1.5,3.1\n', {}, "line 2, column 1 .*thousands"),
    ("a\tb\n1,234\t5\n2,345\t7\n", {}, "decimals or thousands"),
    ('998,"1,000","1,002",996\n.1,.2,.3,.4\n.2,.1,.5,.3\n', {}, "thousands separator"),
    ("85,3\n86,25\n", {}, "one number or two"),
    (PLAIN.replace("902", "9O2"), {}, "column 4 .*adjoins the spectrum"),
    (PLAIN.replace("900", ""), {}, "column 3.*adjoins the spectrum"),
    (PLAIN.replace("0.125,0.5,", "n.d.,low,"), {}, "line 2, column 3 .*'n.d.'"),
    ("size;rooms\n2.104;3\n1.600;4\n950;2\n", {}, "'2.104' may mark decimals or thousands"),
    ("size,rooms,y\n2 104,3,399 900\n1 600,4,329 900\n", {}, "line 2, column 1 .*thousands"),
    (PLAIN, {"target": "oil"}, "target='oil' is not a column.*'id', 'fat'"),
    (PLAIN, {"target": 5}, "position from 0 to 4"),
    (BODY, {"target": "fat"}, "has none; give a position, or pass names="),
    (PLAIN.replace("id", "fat"), {"target": "fat"}, "names 2 columns"),
    (PLAIN, {"names": ["a"]}, "names has 1 entries.* 5 columns"),
    (PLAIN, {"target": "fat", "variables": slice(1, 5)}, "includes the target"),
    (PLAIN, {"samples_in": "cols"}, "must be 'rows' or 'columns'"),
    (PLAIN, {"encoding": "klingon"}, "encoding='klingon'"),
    ("1,2,3\n2.5,1.5,3.5\n1.5,4.5,2.5\n", {}, "line 1: .*header=True or header=False"),
    ("t,a,b,c\n" + down(AXIS, *SPECTRA), {}, "samples_in='columns'"),
    ("nm,a,b,c\n" + down(AXIS, *SPECTRA).replace("904.0,", "904.0,x"), {}, "line 4, column 2"),
    ("nm,Absorbance,Transmittance\n" + down(AXIS, *SPECTRA[:2]), {}, "pick with spectra="),
    ("id,nm,value\n" + lines(*([s, w, 0.5] for s in "ab" for w in AXIS)), {}, "pivot"),
    ("A900,A902,A904,B400,B402,B404\n1,2,3,4,5,6\n", {}, "several runs of wavelengths"),
    ("##XYDATA=(X++(Y..Y))\n900 1 2 3\n906 4 5 6\n", {}, "JCAMP-DX"),
    ("PK\x03\x04 and so on", {}, "workbook"),
    ("\0\1\2\3" * 50, {}, "binary"),
    ("", {}, "empty"),
    ("a,b\n", {}, "no rows"),
]


@pytest.mark.parametrize(("text", "options", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refusals(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(ValueError, match="limit of 1,073,741,824 bytes"):
        read_csv(tmp_path / "big.csv")
