"""What `read_csv` refuses, and the place and remedy that it gives."""

import pytest

from latentfit import read_csv
from small_tables import AXIS, BODY, GERMAN, PLAIN, SPECTRA, down, lines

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
    (PLAIN, {"ids": True}, "ids=True is not a column"),
    (PLAIN, {"header": "yes"}, "header='yes' is no filled line"),
    (PLAIN, {"skip_lines": True}, "skip_lines has True"),
    (lines(AXIS, *SPECTRA, AXIS + 1, *SPECTRA), {}, "line 5.*second line of wavelengths"),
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
