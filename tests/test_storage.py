"""`save` and `load`."""

import hashlib
import json
import os
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from synthetic import spectra

SAVED = Path(__file__).parent / "saved"
X, Y = spectra(20, 16, 2)
AXIS = np.linspace(1700, 900, 16)
DATA = lf.Dataset(X, Y[:, 0], axis=AXIS, ids=[f'é"{j}' for j in range(20)], target_names=["脂肪"])
STEPS = [lf.MSC(), lf.SavGol(5, deriv=1), lf.Detrend(), lf.Crop(1000, 1600), lf.SNV()]


def no_model():
    with pytest.warns(UserWarning, match="No model"):
        return lf.calibrate(X, np.ones(20))


MODELS = {
    "calibration": lambda: lf.calibrate(DATA, preprocess=STEPS, scale=True, n_components=3),
    "adjusted": lambda: lf.calibrate(X, X[:, 0]).adjust(X, 2 * X[:, 0]),
    "no model": no_model,
    "pls": lambda: lf.fit_pls(DATA, n_components=1),
    "one column of y": lambda: lf.fit_pls(X, Y[:, :1], n_components=3),
    "two targets": lambda: lf.fit_pls(X, Y, n_components=4, scale=True, scale_y=True),
    "linear": lambda: lf.gradient_descent(DATA, l2=1.0),
    "no intercept": lambda: lf.gradient_descent(DATA, max_iter=1, tol=None, fit_intercept=False),
}


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if is_dataclass(ours):
        for field in fields(ours):
            assert_same(getattr(ours, field.name), getattr(theirs, field.name))
    else:
        assert_array_equal(ours, theirs, strict=isinstance(ours, np.ndarray))


def signed(document):
    """As docs/model-format.md defines the checksum."""
    document = {key: value for key, value in document.items() if key != "checksum"}
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    return json.dumps(
        document | {"checksum": "sha256:" + hashlib.sha256(text.encode()).hexdigest()}
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.json"
    MODELS["calibration"]().save(path)
    return path


def load_bytes(saved, data):
    path = saved.with_name("other.json")
    path.write_bytes(data)
    return lf.load(path)


@pytest.mark.parametrize("kind", MODELS)
def test_everything_comes_back_to_the_last_bit(kind, tmp_path):
    model = MODELS[kind]()
    model.save(tmp_path / "a.json")
    loaded = lf.load(tmp_path / "a.json")
    assert_same(loaded, model)
    assert str(loaded) == str(model)
    for x in X, X[0]:
        assert_array_equal(loaded.predict(x), model.predict(x), strict=True)
    if isinstance(model, lf.Calibration):
        assert_same(loaded.diagnose(X), model.diagnose(X))
    else:
        assert_array_equal(loaded.intercept, model.intercept)
    if isinstance(model, lf.PLSModel):
        assert_array_equal(loaded.predict(X, n_components=1), model.predict(X, n_components=1))


@pytest.mark.parametrize("kind", ["calibration", "pls", "linear"])
def test_version_1_files_open_whole(kind, tmp_path):
    """These files stand for those that users keep. Never write them again."""
    path = SAVED / f"version-1-{kind}.json"
    expected = json.loads((SAVED / "version-1-predictions.json").read_text())
    model = lf.load(path)
    assert_allclose(model.predict(expected["X"]), expected[kind], rtol=1e-12)
    model.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_editor_may_change_the_layout(saved, encoding):
    text = json.dumps(json.loads(saved.read_text()), indent=4, ensure_ascii=False)
    assert_same(load_bytes(saved, text.replace("\n", "\r\n").encode(encoding)), lf.load(saved))


@given(st.floats(0, 1, exclude_max=True), st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_harmless(saved, place, bit):
    data = bytearray(saved.read_bytes())
    data[int(place * len(data))] ^= 1 << bit
    try:
        loaded = load_bytes(saved, data)
    except ValueError as error:
        assert "other.json" in str(error)
    else:
        assert_same(loaded, lf.load(saved))


@given(st.floats(0.01, 0.99))
def test_a_cut_off_file_is_refused(saved, share):
    data = saved.read_bytes()
    with pytest.raises(ValueError, match="cut off"):
        load_bytes(saved, data[: int(share * len(data))])


@pytest.mark.parametrize(
    "data", [b"", b"[1]", b"{}", b"a,b\n1,2", b"\x80\x04N.", b"[" * 100_000], ids=len
)
def test_other_files_are_refused(saved, data):
    with pytest.raises(ValueError, match="no latentfit model"):
        load_bytes(saved, data)


def test_an_edited_or_newer_file_is_refused(saved):
    with pytest.raises(ValueError, match="checksum"):
        load_bytes(saved, saved.read_bytes().replace(b'"slope":1.0', b'"slope":1.1'))
    with pytest.raises(ValueError, match=r"version 2.*newer latentfit"):
        load_bytes(saved, saved.read_bytes().replace(b'"version": 1', b'"version": 2'))


@pytest.mark.parametrize("part", [None, "model", "cv", "training", "limits"])
@pytest.mark.parametrize("junk", [[[1.0]], {"a": 1}, [None]])
def test_a_right_checksum_does_not_let_nonsense_in(saved, part, junk):
    document = json.loads(saved.read_text())
    assert_same(load_bytes(saved, signed(document).encode()), lf.load(saved))
    entries = document["content"][part] if part else document["content"]
    for name, value in entries.copy().items():
        entries[name] = junk
        with pytest.raises(ValueError, match="damaged"):
            load_bytes(saved, signed(document).encode())
        entries[name] = value


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"No space.*model\.json"):
        MODELS["pls"]().save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("method", "name"), [("save", "spectra.csv"), ("report", "model.json")])
def test_another_kind_of_file_is_not_replaced(tmp_path, method, name):
    write = getattr(MODELS["calibration"](), method)
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=rf"{name}' must end in"):
        write(tmp_path / name)
    assert (tmp_path / name).read_text() == "old"
    write(tmp_path / "bare")
    assert (tmp_path / "bare").stat().st_size
