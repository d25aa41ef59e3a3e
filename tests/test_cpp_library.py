"""The C++ library as instrument software uses it: its example, built in each supported way."""

import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import latentfit as lf
from reference import held_out, nipals
from synthetic import spectra
from tools import require_tool, run

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "cpp" / "examples" / "recalibrate"
PACKAGES = Path(sysconfig.get_path("purelib"))  # where pip puts Eigen 3.4
STRICT = ["-O1", "-Wall", "-Wextra", "-pedantic", "-Werror"]
BARE = ["-fno-exceptions", "-fno-rtti"]


def cmake(*arguments):
    beside_python = Path(sysconfig.get_path("scripts"), "cmake")
    return run(beside_python if beside_python.exists() else require_tool("cmake"), *arguments)


def build_with_cmake(folder, flags, *settings):
    require_tool("make")
    cmake("-S", EXAMPLE, "-B", folder, f"-DCMAKE_CXX_FLAGS={' '.join(flags)}", *settings)
    cmake("--build", folder)
    return folder / "recalibrate"


def build_by_hand(folder, compiler, eigen_prefix, *flags):
    includes = "-I", lf.get_include(), "-isystem", Path(eigen_prefix, "include", "eigen3")
    source, program = EXAMPLE / "recalibrate.cpp", folder / "recalibrate"
    run(require_tool(compiler), "-std=c++17", *STRICT, *flags, *includes, source, "-o", program)
    return program


def assert_agrees_with_the_reference(*command):
    for n, p in [(45, 131), (150, 37)]:
        X, y = spectra(n + 5, p, noise=0.02)
        X, y, new = X[:n], y[:n], X[n:]
        numbers = [*np.c_[y, X].flat, *new.flat]
        printed = run(*command, input=f"{n} 5 {p} " + " ".join(map(str, numbers)))
        count, rmsecv, *values = (float(line.split()[1]) for line in printed.splitlines())

        press = ((held_out(X, y, np.arange(n), 10)[0] - y) ** 2).sum(axis=1)
        chosen = np.argmax(stats.f.cdf(press / press.min(), n, n) < 0.75)
        assert count == chosen
        assert rmsecv == pytest.approx(np.sqrt(press[chosen] / n), rel=1e-9)
        assert_allclose(values, nipals(X, y, chosen).predict(new)[-1], rtol=1e-9)


def test_an_installed_package_is_found(tmp_path):
    require_tool("make")
    cmake("-S", ROOT, "-B", tmp_path / "library", f"-DCMAKE_PREFIX_PATH={PACKAGES}")
    cmake("--install", tmp_path / "library", "--prefix", tmp_path / "prefix")
    assert "Python_EXECUTABLE" not in (tmp_path / "library" / "CMakeCache.txt").read_text()
    prefixes = f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'};{PACKAGES}"
    program = build_with_cmake(tmp_path / "example", STRICT, prefixes)
    assert_agrees_with_the_reference(program)

    table = "3 0 1  1 1  2 nan  3 3"
    refusal = subprocess.run(program, input=table, capture_output=True, text=True, check=False)
    assert (refusal.returncode, refusal.stderr) == (1, "recalibrate: X holds NaN or infinity\n")


def test_a_subdirectory_builds_without_exceptions_rtti_or_threads(tmp_path):
    settings = f"-DLATENTFIT_SOURCE={ROOT}", "-DLATENTFIT_THREADS=OFF"
    program = build_with_cmake(
        tmp_path, STRICT + BARE, *settings, f"-DCMAKE_PREFIX_PATH={PACKAGES}"
    )
    assert b"St6thread" not in program.read_bytes()  # the mangled name of std::thread
    assert_agrees_with_the_reference(program)


def test_eigen_5_with_clang_and_the_headers_of_the_wheel(tmp_path):
    prefix = os.environ.get("LATENTFIT_TEST_EIGEN5") or pytest.skip(
        "LATENTFIT_TEST_EIGEN5 is not set"
    )
    assert "EIGEN_MAJOR_VERSION 5" in Path(prefix, "include/eigen3/Eigen/Version").read_text()
    flags = *BARE, "-pthread", "-march=native", "-include", "latentfit/preprocess.hpp"
    assert_agrees_with_the_reference(build_by_hand(tmp_path, "clang++", prefix, *flags))


def test_aarch64(tmp_path):
    emulator = require_tool("qemu-aarch64")
    eigen, flags = PACKAGES / "cmeel.prefix", [*BARE, "-pthread", "-static", "-Wno-psabi"]
    program = build_by_hand(tmp_path, "aarch64-linux-gnu-g++", eigen, *flags)
    assert_agrees_with_the_reference(emulator, program)
