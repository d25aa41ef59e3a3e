"""The binary model, and the loader that stands between it and an instrument."""

import struct
import zlib

import numpy as np
import pytest
from device import EVERY_STEP, HERE, RUNTIME, Device, Status, exported, made_up

import latentfit as lf
from tools import require_tool, run

DATA = made_up()


@pytest.fixture(scope="module")
def calibration():
    return lf.calibrate(DATA, n_components=2, cv=3, scale=True, preprocess=EVERY_STEP)


def with_word(file, index, value):
    """The file with one 32-bit word replaced, and its checksum right again."""
    body = file[: 4 * index] + struct.pack("<I", value) + file[4 * index + 4 : -4]
    return body + struct.pack("<I", zlib.crc32(body))


def test_every_truncation_is_refused(calibration):
    file = exported(calibration)
    assert {Device(file[:size]).status for size in range(len(file))} == {Status.TRUNCATED}


def test_every_flipped_bit_is_refused_and_the_model_in_use_stays(calibration):
    device = Device.running(calibration)
    before = device.measure(DATA.X[0])
    for bit in range(8 * len(device.flash)):
        damaged = device.flash.copy()
        damaged[bit // 8] ^= 1 << bit % 8
        assert device.open(damaged) != Status.OK
    assert device.measure(DATA.X[0]) == before


def test_a_file_may_lie_in_a_larger_slot(calibration):
    assert Device(exported(calibration) + b"\xff" * 999).self_test() == Status.OK


def test_each_refusal_has_its_own_status(calibration):
    file = exported(calibration)
    assert Device(b"\xff" * 999).status == Status.NOT_A_MODEL
    assert Device(with_word(file, 1, 2)).status == Status.UNKNOWN_VERSION
    assert Device(file, "double").status == Status.WRONG_PRECISION
    assert Device(exported(calibration, precision="double")).status == Status.WRONG_PRECISION
    assert Device(file, offset=2).status == Status.MISALIGNED
    assert Device(with_word(file, 5, 4000)).status == Status.DAMAGED  # the number of channels
    assert Device(with_word(file, 16, 41)).status == Status.DAMAGED  # an operation's length


def test_a_model_that_never_opened_gives_a_status():
    device = Device(b"")
    assert device.measure(DATA.X[0])[0] == device.self_test() == Status.NOT_A_MODEL


def test_a_file_of_version_1_still_opens():
    """It is `lf.calibrate(made_up(), n_components=2, cv=3, scale=True, preprocess=EVERY_STEP)`."""
    device = Device((HERE / "version-1.lfm").read_bytes())
    assert (device.status, device.self_test(), device.name) == (Status.OK, Status.OK, "fat")


def test_the_layout_is_as_documented(calibration):
    file, model = exported(calibration), calibration.model
    magic, version, size, width, features, p, v, m, A, k, tables, axis, scales, names = (
        struct.unpack_from("<4s13I", file)
    )
    assert (magic, version, size, width, features) == (b"\x89LFM", 1, len(file), 4, 3)
    assert (p, v, m, A, axis, scales) == (40, 34, 1, 2, 2, 34)
    lengths = [tables, axis, v, v, scales, A * (2 * v + 1), m * v, m * 15]
    reals = np.frombuffer(file, "<f4", sum(lengths), 56 + 24 * k)
    *_, center, _, inverse_scale, _, coef, constants = np.split(reals, np.cumsum(lengths)[:-1])
    np.testing.assert_allclose(center, model.x_mean, rtol=1e-7)
    np.testing.assert_allclose(inverse_scale, 1 / model.x_scale, rtol=1e-7)
    np.testing.assert_allclose(coef, model.coef, rtol=1e-7)
    assert constants[5] == np.float32(calibration.limits.t2)
    assert file[56 + 24 * k + reals.nbytes + p : -4] == b"fat\0".ljust(names, b"\0")
    assert file[-4:] == struct.pack("<I", zlib.crc32(file[:-4]))


@pytest.mark.parametrize("precision", ["float", "double"])
def test_fuzzing_the_loader_under_the_sanitizers_finds_nothing(tmp_path, precision):
    fuzzer, corpus = tmp_path / "fuzzer", tmp_path / "corpus"
    flags = ["-O1", "-g", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    flags += ["-DLATENTFIT_DOUBLE"] * (precision == "double")
    run(require_tool("clang"), *flags, f"-I{RUNTIME}", HERE / "fuzz_loader.c", "-o", fuzzer)
    corpus.mkdir()
    for index, step in enumerate(EVERY_STEP):
        data = made_up(p=9, targets=2 if index % 2 else None)
        fit = lf.fit_pls if index % 2 else lf.calibrate
        model = fit(data, n_components=1, scale=index == 2, preprocess=[step])
        model.export(corpus / f"{index}.lfm", diagnostics=index != 3, precision=precision)
    limits = ["-seed=1", "-runs=30000", "-max_len=1024", "-detect_leaks=0"]
    run(fuzzer, *limits, corpus, cwd=tmp_path, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert len(list(corpus.iterdir())) > 50  # each added file reached code that no other had
