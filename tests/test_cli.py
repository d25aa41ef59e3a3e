"""The command line."""

import csv
import inspect
import io
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from latentfit._cli import main
from synthetic import spectra

X, Y = spectra(40, 30, 2)
AXIS = np.arange(900, 960, 2)


def write(name, *rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def write_samples(name, rows, ids=None):
    ids = ids or [f"s{row}" for row in rows]
    lines = ([id_, *Y[row], *X[row]] for id_, row in zip(ids, rows, strict=True))
    write(name, ["sample", "oil", "fat/dry", *AXIS], *lines)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command beside a.csv and b.csv. Gives its output or, if it must fail, its error."""
    monkeypatch.chdir(tmp_path)
    write_samples("a.csv", range(30))
    write_samples("b.csv", range(30, 40))

    def run(line, *, fails=False):
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        assert len(err.splitlines()) == fails, err
        return err if fails else out

    return run


def table(text):
    header, *rows = csv.reader(io.StringIO(text))
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def test_calibrate_then_predict_equals_python(cli):
    out = cli(
        "calibrate a.csv -t OIL --step snv --step savgol:5,2,1 --step crop:910,950 --cv 5 "
        "--test b.csv --holdout 2 --test-size 5 -o m.json --report r.html"
    )
    steps = [lf.SNV(), lf.SavGol(5, 2, 1), lf.Crop(910, 950)]
    data = lf.Dataset(X[:30], Y[:30, 0], axis=AXIS)
    cal = lf.calibrate(data, preprocess=steps, cv=5)
    assert str(cal.evaluate(X[30:], Y[30:, 0])) in out
    assert str(lf.repeated_holdout(data, preprocess=steps, cv=5, n_repeats=2, test_size=5)) in out
    assert "Repeated hold-out" in Path("r.html").read_text(encoding="utf-8")
    columns, found = table(cli("predict m.json b.csv")), cal.diagnose(X[30:])
    assert columns.pop("id") == tuple(f"s{row}" for row in range(30, 40))
    assert list(columns) == ["value", "lower", "upper", "t2", "q", "outlier"]
    for name, values in columns.items():
        assert_array_equal(np.array(values, float), getattr(found, name))
    assert table(cli("predict m.json b.csv a.csv"))["file"] == ("b.csv",) * 10 + ("a.csv",) * 30


def test_several_targets_give_a_model_each(cli):
    cli("calibrate a.csv -t oil -t fat/dry --test b.csv -o m.json")
    for j, name in enumerate(["m-oil.json", "m-fat_dry.json"]):
        assert_array_equal(lf.load(name).predict(X), lf.calibrate(X[:30], Y[:30, j]).predict(X))


def test_separate_files(cli):
    for name, values in {
        "A": X[:30],
        "RON": Y[:30, 0],
        "B": X[30:],
        "B_RON": Y[30:, 0],
        "nm": AXIS,
    }.items():
        np.savetxt(f"x{name}.csv", values, delimiter=",")
    out = cli(
        "calibrate xA.csv --targets-from xRON.csv --axis-from xnm.csv -o m.json "
        "--test xB.csv --test-targets-from xB_RON.csv"
    )
    cal = lf.load("m.json")
    assert_array_equal(cal.model.channels.axis, AXIS)
    assert f"{cal.evaluate(X[30:], Y[30:, 0]).rmsep:#.5g}" in out
    assert table(cli("predict m.json xB.csv"))["id"][:2] == ("1", "2")


def test_names_stay_text_in_the_csv(cli):
    names = ["=1+1", "@x", "-5", 'a,"b"', "脂"]
    write_samples("new.csv", range(5), names)
    lf.fit_pls(lf.Dataset(X, Y, target_names=["=1+1", "oil"]), n_components=2).save("m.json")
    columns = table(cli("predict m.json new.csv"))
    assert list(columns) == ["id", "'=1+1", "oil"]
    assert columns["id"] == ("'=1+1", "'@x", *names[2:])


def test_regress_then_predict_by_column_name(cli):
    rows = [(a, b, 1 + 2 * a - b) for a, b in X[:, ::15]]
    write("t.csv", ["area", "rooms", "price"], *rows, [1.5, 1.5, ""])
    assert "reference value: 1" in cli("regress t.csv -t price -o m.json --plot p.png")
    assert_allclose(lf.load("m.json").coef, [2, -1])
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    write("new.csv", ["price", "rooms", "area"], *(row[::-1] for row in rows))
    values = table(cli("predict m.json new.csv"))["value"]
    assert_allclose(np.array(values, float), [row[2] for row in rows])
    assert len(table(cli("predict m.json t.csv"))["value"]) == 41
    write("less.csv", ["price", "area"], [1.5, 2.5])
    assert "'rooms'" in cli("predict m.json less.csv", fails=True)


@pytest.mark.parametrize("name", ["oil.h", "oil.lfm"])
@pytest.mark.parametrize(
    ("flags", "options"),
    [("", {}), ("--no-diagnostics --double", {"diagnostics": False, "precision": "double"})],
)
def test_export(cli, name, flags, options):
    cli("calibrate a.csv -t oil -o m.json")
    cli(f"export m.json -o {name} {flags}")
    written = Path(name).read_bytes()
    lf.load("m.json").export(name, **options)
    assert written == Path(name).read_bytes()


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize(
    "line",
    [
        "calibrate b.csv -t oil -o same.json",
        "calibrate a.csv -t oil --test b.csv -o same.json",
        "regress b.csv -t oil -o same.json",
    ],
)
def test_an_input_is_never_overwritten(cli, line, link):
    link("b.csv", "same.json")
    before = Path("b.csv").read_bytes()
    assert "is an input" in cli(line, fails=True)
    assert Path("b.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("calibrate a.csv", "--target"),
        ("calibrate -t oil -o a.csv b.csv", "must end in .json"),
        ("calibrate no_such.csv -t oil", "no_such.csv"),
        ("calibrate a.csv -t max_components", "--target 'max_components' is not a column"),
        ("calibrate a.csv -t oil -t oil -o m.json", "twice"),
        ("calibrate a.csv -t oil -o m.json --report no/r.html", "no folder"),
        ("calibrate a.csv -t oil -o m.json --max-components 99", "--max-components is 99"),
        ("calibrate a.csv -t oil -o m.json --holdout 2 --test-size 1.5", "--test-size 1.5"),
        ("calibrate a.csv -t oil --test-size 0.2", "--holdout"),
        ("calibrate a.csv -t oil --step savgol:4", "odd"),
        ("calibrate a.csv -t oil --step snv:3", "number of values"),
        ("calibrate a.csv -t oil --step emsc", "savgol"),
        ("regress a.csv -t oil -t fat/dry", "one target"),
        ("regress a.csv -t oil --learning-rate 99", "--learning-rate"),
        ("predict a.csv b.csv", "no latentfit model"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(cli, line, words):
    assert words in cli(line, fails=True)
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.csv"]


@pytest.mark.parametrize("command", ["", "demo", "calibrate", "predict", "export", "regress"])
def test_help(cli, command):
    assert cli(f"{command} --help").startswith(f"usage: latentfit {command}")


def test_each_option_of_read_csv_has_a_flag(cli):
    text, (_, *options) = cli("calibrate --help"), inspect.signature(lf.read_csv).parameters
    assert [name for name in options if f"--{name.replace('_', '-')} " not in text] == []


def test_a_terminal_gets_a_progress_bar(cli, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    cli("calibrate a.csv -t oil --holdout 2")
    assert "Holding out" in terminal.getvalue()


def test_demo(cli):
    out = cli("demo")
    assert all(words in out for words in ["Tecator", "RMSECV", "one_sigma", "RMSEP"])
    assert "repeat a calibration row" not in out
    assert "Tecator" in Path("tecator-report.html").read_text(encoding="utf-8")


def test_demo_without_matplotlib(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "No report was written" in cli("demo")
    assert "Matplotlib" in cli("calibrate a.csv -t oil -o m.json --report r.html", fails=True)
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.csv"]


def test_an_ascii_terminal_and_a_closed_pipe(cli):
    command = [sys.executable, "-m", "latentfit", "calibrate", "a.csv", "-t", "oil"]
    options = {"env": os.environ | {"PYTHONIOENCODING": "ascii"}, "stderr": subprocess.PIPE}
    assert b"RMSECV" in subprocess.check_output(command, **options)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, stdout=writer, check=False, **options)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_predict_takes_files_without_a_header(cli):
    write("towns.csv", [1.5, 4], [2.5, 6], [0.5, 2], [4.5, 10])
    write("new.csv", [3.5], [7])
    cli("regress towns.csv --names people,profit -t profit -o t.json")
    assert_allclose(np.array(table(cli("predict t.json new.csv"))["value"], float), [8, 15])

    cli("calibrate a.csv -t oil -o m.json")
    write("row.csv", X[0])
    write("column.csv", *X[0, :, None])
    assert cli("predict m.json column.csv") == cli("predict m.json row.csv")


def test_a_read_only_output_is_kept(cli):
    Path("m.json").write_text("validated")
    Path("m.json").chmod(0o444)
    assert "m.json: the file is read-only" in cli("calibrate a.csv -t oil -o m.json", fails=True)
    assert Path("m.json").read_text() == "validated"


@pytest.mark.parametrize("line", ["predict m.json b.csv", "export m.json -o m.lfm"])
def test_using_no_model_warns(cli, capsys, line):
    with pytest.warns(UserWarning, match="No model"):
        lf.calibrate(X, np.ones(40)).save("m.json")
    assert main(line.split()) == 0
    (warning,) = capsys.readouterr().err.splitlines()
    assert "No model was found" in warning


def test_predict_says_how_to_leave_out_a_column(cli):
    write("towns.csv", [1.5, 4], [2.5, 6], [0.5, 2], [4.5, 10])
    cli("regress towns.csv -t 1 -o t.json")
    assert "--variables" in cli("predict t.json towns.csv", fails=True)
    assert len(table(cli("predict t.json towns.csv --variables 0"))["value"]) == 4


def test_the_convergence_warning_names_options(cli, capsys):
    assert main(["regress", "a.csv", "-t", "oil", "--no-scale", "--max-iter", "2"]) == 0
    warning = capsys.readouterr().err
    assert all(words in warning for words in ["leave out --no-scale", "--max-iter", "--l2"])
