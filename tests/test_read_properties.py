"""Random tables in random layouts read back exactly; damaged ones give a result or ValueError."""

import contextlib
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from latentfit import read_csv


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


def random_file(seed):
    """The bytes of a file, and its X, y, axis and IDs."""
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    n, p = pick.randint(1, 30), pick.randint(3, 40)
    X = rng.normal(pick.choice([0, 1, 1000]), pick.choice([1e-6, 1, 300]), (n, p))
    y = np.where(rng.random(n) < 0.2, np.nan, np.round(rng.normal(50, 10, n), 2))
    axis = pick.randint(200, 4000) + pick.choice([1, 2, 0.5, -2]) * np.arange(p)
    ids = [pick.choice(["S", "oil ", "lot-"]) + str(100 + 3 * i) for i in range(n)]
    delimiter, decimal = pick.choice([",.", ";.", ";,", "\t.", "\t,", " .", " ,", ",,"])
    missing = pick.choice(["NA", "NaN"] + [""] * (delimiter != " "))
    label = pick.choice(["{}", "{} nm", "X{}", "NIR.{} nm", "band{}"])

    def spell(value):
        return missing if np.isnan(value) else repr(float(value)).replace(".", decimal)

    columns = [[label.format(spell(w)), *map(spell, x)] for w, x in zip(axis, X.T, strict=True)]
    columns.insert(pick.choice([0, p]), ["Fat", *map(spell, y)])
    if n > 1 and pick.random() < 0.25:  # under one spectrum, "Fat" may pass for a footer
        rows = [["Wavelength", *ids], *columns]
    else:
        for extra in [["Year", *["2021"] * n], ["kind", *["a, b"] * n]][: pick.randint(0, 2)]:
            columns.insert(pick.choice([0, len(columns)]), extra)
        rows = zip([pick.choice(["ID", "Sample", ""]), *ids], *columns, strict=True)
    quote_all = pick.random() < 0.2
    end = delimiter * pick.randint(0, 1)
    lines = [
        delimiter.join(
            f'"{cell}"'
            if quote_all or delimiter in cell or (not cell and delimiter == " ")
            else cell
            for cell in row
        )
        + end
        for row in rows
    ]
    lines.insert(pick.randint(1, len(lines)), pick.choice(["", delimiter * 3]))
    top = pick.sample(
        ["Export of spectra", "# gain: 2", f"Scans:{delimiter}32", ""], pick.randint(0, 3)
    )
    text = pick.choice(["\n", "\r\n", "\r"]).join(
        top + lines + pick.choice([[], [""], ["End of data"]])
    )
    return text.encode(pick.choice(["utf-8", "utf-8-sig", "utf-16"])), X, y, axis, tuple(ids)


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_random_tables_read_back_exactly(path, seed):
    raw, X, y, axis, ids = random_file(seed)
    path.write_bytes(raw)
    data = read_csv(path, target="fat")
    assert_array_equal(data.X, X)
    assert_array_equal(data.y, y)
    assert_array_equal(data.axis, axis)
    assert data.ids == ids


def spoil_a_row(seed, path):
    """Save a table with one bad row."""
    pick = random.Random(seed)
    n, p = pick.randint(4, 12), pick.choice([3, 12, 40])
    named, headed = pick.random() < 0.7, pick.random() < 0.7
    rows = [[f"S{i}"] * named + [f"{pick.random():.4f}" for _ in range(p)] for i in range(n)]
    row, at = rows[pick.choice([0, 1, -2, -1])], pick.randrange(named, named + p)
    fault = pick.choice(["cut", "extra", "cell", "rest"])
    filler = pick.choice(["", "NA", "error", "#REF!"])
    if fault == "cut":
        del row[max(at, 1 + named) :]
    elif fault == "extra":
        row.insert(at, "0.5")
    elif fault == "cell":
        row[at] = filler
    else:
        row[p // 2 + 1 :] = [filler] * len(row[p // 2 + 1 :])
    header = [["id"] * named + [str(900 + 2 * j) for j in range(p)]] * headed
    path.write_text("".join(",".join(row) + "\n" for row in header + rows))


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_a_bad_row_is_never_dropped(path, seed):
    spoil_a_row(seed, path)
    with pytest.raises(ValueError, match="line"):
        read_csv(path)


def damage(raw, pick):
    pieces = [b'"', b",", b";", b"\t", b" ", b"\n", b"#", b"1e999", b"nm", b"\0", b"-", b"NA", b""]
    raw = raw[: pick.choice([20, 100, 400, 5000])]
    for _ in range(pick.randint(1, 8)):
        at = pick.randint(0, len(raw))
        raw = raw[:at] + pick.choice(pieces) + raw[at + pick.choice([0, 1, 30]) :]
    return raw


def read_damaged(path, seed):
    pick = random.Random(seed)
    path.write_bytes(damage(random_file(seed)[0], pick))
    options = [
        {"target": "fat"},
        {"target": -1},
        {"samples_in": "columns"},
        {"header": pick.choice([True, False, 1, 2])},
        {"skip_lines": False},
        {"targets_from": path},
        {"axis_from": path},
    ]
    chosen = {
        k: v for option in pick.sample(options, pick.randint(0, 2)) for k, v in option.items()
    }
    with contextlib.suppress(ValueError):
        data = read_csv(path, encoding="latin-1", **chosen)
        assert data.X.size
        assert np.isfinite(data.X).all()
        assert repr(data).startswith("Dataset")


@settings(max_examples=300)
@given(st.integers(0, 2**32))
def test_damaged_files_give_a_result_or_a_value_error(path, seed):
    read_damaged(path, seed)
