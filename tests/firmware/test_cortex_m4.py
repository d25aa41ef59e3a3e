"""The example firmware, cross-compiled and run on an emulated Cortex-M4F."""

import re
import shutil
import sys

import numpy as np
import pytest
from device import EVERY_STEP, FIELDS, RUNTIME, Status, assert_same_diagnosis, exported, made_up

import latentfit as lf
from tools import require_tool, run


@pytest.fixture
def board(tmp_path):
    """A copy of the example's sources."""
    for tool in ("make", "arm-none-eabi-gcc", "qemu-system-arm"):
        require_tool(tool)
    built = shutil.ignore_patterns("*.elf", "*.lfm", "*.bin", "factory.h")
    return shutil.copytree(RUNTIME.parent / "examples/cortex_m4", tmp_path / "board", ignore=built)


def make(board, goal):
    return run("make", "-s", "-C", board, goal, f"PYTHON={sys.executable}", timeout=120)


def boot(board):
    """The status of the model in flash, the results, and the bytes of stack that were used."""
    *_, flash, results, stack = re.split(r"flash: status |\nstatus.*\n|stack: ", make(board, "run"))
    table = np.genfromtxt(results.splitlines(), names=["status", *FIELDS, "flags"])
    return int(flash), table, int(stack.split()[0])


def test_the_example_runs_as_it_stands(board):
    status, results, _ = boot(board)
    data = lf.load_tecator()
    calibration = lf.calibrate(data, preprocess=[lf.SNV(), lf.SavGol(11, deriv=1)])
    assert status == Status.OK
    assert_same_diagnosis(results, calibration.diagnose(data.X[:5].astype(np.float32)), data.y)


def test_the_board_takes_a_good_update_and_no_other(board):
    data = made_up()
    factory, update = (
        lf.calibrate(data),
        lf.calibrate(data, cv=3, scale=True, preprocess=EVERY_STEP),
    )
    shifted = lf.calibrate(lf.Dataset(data.X, data.y, axis=data.axis + 2, target_names=["fat"]))
    factory.export(board / "factory.h")
    X = np.vstack([data.X, data.X[0, ::-1]])
    np.append(X, np.full(40, np.nan)).astype("<f4").tofile(board / "spectra.bin")
    for file, expected_status, in_use in [
        (exported(update), Status.OK, update),
        (exported(update)[:-40], Status.DAMAGED, factory),
        (exported(shifted), Status.WRONG_AXIS, factory),
        (exported(lf.calibrate(made_up(name="water"))), Status.NO_SUCH_TARGET, factory),
        (exported(lf.calibrate(made_up(name="fat 2"))), Status.NO_SUCH_TARGET, factory),
        (b"\xff" * 100, Status.NOT_A_MODEL, factory),
    ]:
        (board / "update.lfm").write_bytes(file)
        status, results, stack = boot(board)
        assert status == expected_status
        assert_same_diagnosis(results[:-1], in_use.diagnose(X), data.y)
        assert results["flags"][-2] != 0
        assert results["status"][-1] == Status.NOT_FINITE
        assert 0 < stack < 256


@pytest.mark.parametrize(("diagnostics", "most_tables"), [(True, 32_000), (False, 4000)])
def test_gasoline_fits_its_budget(board, load_table, diagnostics, most_tables):
    X, y = load_table("gasoline", "octane")
    data = lf.Dataset(X, y, axis=np.arange(900, 1701, 2), target_names=["octane"])
    calibration = lf.calibrate(data, n_components=7)
    calibration.export(board / "factory.h", diagnostics=diagnostics)
    sizes = {line.split()[0]: int(line.split()[1]) for line in make(board, "sizes").splitlines()}
    assert sizes[".text"] < 4000
    assert sizes[".rodata"] < most_tables
    assert len(exported(calibration, diagnostics=diagnostics)) < most_tables
    X.astype("<f4").tofile(board / "spectra.bin")
    assert abs(boot(board)[1]["value"] - calibration.predict(X)).max() < 1e-3 * y.std(ddof=1)
