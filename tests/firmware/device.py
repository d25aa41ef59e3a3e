"""The C runtime, built for this computer and called as firmware would call it."""

import ctypes
import re
import tempfile
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

import latentfit as lf
from synthetic import spectra
from tools import require_tool, run

HERE = Path(__file__).parent
RUNTIME = HERE.parents[1] / "cpp" / "runtime"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
FIELDS = ["value", "lower", "upper", "t2", "q"]
EVERY_STEP = [lf.Crop(1004, 1070), lf.MSC(), lf.SavGol(5), lf.Detrend(), lf.SavGol(7, 3, 1)]
EVERY_STEP += [lf.SavGol(5, 2, 2), lf.SNV()]

_STATUSES = re.search(
    r"enum latentfit_status {.*?}", (RUNTIME / "latentfit_steps.h").read_text(), re.S
)
Status = IntEnum("Status", {k: int(v) for k, v in re.findall(r"FIT_(\w+) = (\d+)", _STATUSES[0])})


def made_up(n=30, p=40, targets=None, name="fat"):
    """A data set whose spectra float holds exactly."""
    X, y = spectra(n, p, targets)
    names = [f"{name} {k}" for k in range(targets)] if targets else [name]
    return lf.Dataset(X.astype(np.float32), y, axis=1000 + 2 * np.arange(p), target_names=names)


def exported(model, name="model.lfm", **options):
    with tempfile.TemporaryDirectory() as folder:
        model.export(Path(folder, name), **options)
        return Path(folder, name).read_bytes()


def result_type(real):
    return np.dtype([*((field, real) for field in FIELDS), ("flags", "u4")], align=True)


@cache
def _library(precision, flags):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"bridge_{precision}.so")
        options = [*STRICT, *flags, *["-DLATENTFIT_DOUBLE"] * (precision == "double")]
        source = [f"-I{RUNTIME}", HERE / "bridge.c"]
        run(require_tool("gcc"), "-std=c99", "-shared", "-fPIC", *options, *source, "-o", path)
        library = ctypes.CDLL(str(path))
    library.axis.restype = ctypes.c_double
    return library


class Device:
    """Holds an .lfm file as flash would. `status` is what latentfit_open said of it."""

    def __init__(self, file, precision="float", *, target=0, offset=0, flags=("-O2",)):
        self.library = _library(precision, flags)
        self.real = np.dtype(np.float32 if precision == "float" else np.float64)
        self.flash = np.frombuffer(bytes(offset) + file, np.uint8).copy()[offset:]
        self._model = np.zeros(512, np.uint8)
        counts = ["n_channels", "scratch_length", "n_targets", "features"]
        public = [("slope", self.real), ("bias", self.real), ("name", np.uintp)]
        layout = np.dtype(public + [(count, "u4") for count in counts], align=True)
        self.model = self._model[: layout.itemsize].view(layout)[0]
        self.status = self.open(self.flash, target)
        self.scratch = np.empty(self.model["scratch_length"], self.real)

    @classmethod
    def running(cls, model, precision="float", diagnostics=True, **options):
        file = exported(model, precision=precision, diagnostics=diagnostics)
        device = cls(file, precision, **options)
        assert (device.status, device.self_test()) == (Status.OK, Status.OK)
        return device

    @property
    def name(self):
        return ctypes.string_at(int(self.model["name"])).decode()

    @property
    def axis(self):
        channels = map(ctypes.c_size_t, range(self.model["n_channels"]))
        return np.array([self.library.axis(self._model.ctypes, j) for j in channels])

    def open(self, flash, target=0):
        return self._call("open_model", flash, len(flash), target)

    def measure(self, spectrum):
        """The status and the result for one spectrum."""
        x, result = np.ascontiguousarray(spectrum, self.real), np.ones(1, result_type(self.real))
        return self._call("predict", x, len(x), self.scratch, len(self.scratch), result), result[0]

    def predict(self, X):
        statuses, results = zip(*map(self.measure, X), strict=True)
        assert set(statuses) == {Status.OK}
        return np.array(list(results))

    def self_test(self):
        return self._call("self_test", self.scratch, len(self.scratch))

    def same_channels(self, other):
        return self._call("same_channels", other._model)

    def _call(self, function, *arguments):
        words = [a.ctypes if isinstance(a, np.ndarray) else ctypes.c_size_t(a) for a in arguments]
        return Status(getattr(self.library, function)(self._model.ctypes, *words))


def assert_same_diagnosis(results, expected, y, tolerance=1e-3):
    """The value and its bounds agree to `tolerance` times sd(y), and T² and Q to ten times it."""
    for field in FIELDS[:3]:
        assert abs(results[field] - getattr(expected, field)).max() < tolerance * y.std(ddof=1)
    for field in FIELDS[3:]:
        np.testing.assert_allclose(results[field], getattr(expected, field), rtol=10 * tolerance)
