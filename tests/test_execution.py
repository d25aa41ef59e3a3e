"""Threads, forks, interruption, memory and the choice of instruction set."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import latentfit as lf
from backends import INSTRUCTION_SETS, backend, forms_for
from synthetic import spectra
from tools import run

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and /proc")


def python(script, **variables):
    prelude = "import latentfit as lf, numpy as np\nfrom synthetic import spectra\n"
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent), **variables}
    return run(sys.executable, "-c", prelude + script, env=environment, timeout=300)


@pytest.mark.parametrize(("scale", "form"), [(s, f) for s in (False, True) for f in forms_for(s)])
@pytest.mark.parametrize(("shape", "cv"), [((130, 150, 2), "loo"), ((1100, 300), 5)])
def test_cross_validation_is_the_same_on_any_number_of_threads(scale, form, shape, cv):
    X, y = spectra(*shape)
    with backend(form=form):
        one, *others = (
            lf.cross_validate(X, y, max_components=6, cv=cv, scale=scale, n_threads=threads)
            for threads in (1, 2, 5)
        )
    for other in others:
        assert_array_equal(other.predictions, one.predictions)
        assert_array_equal([other.press, other.rss], [one.press, one.rss])


@pytest.mark.parametrize("shape", [(20_000, 60), (150, 6_000)])
def test_fits_are_the_same_on_any_number_of_threads(shape):
    X, y = spectra(*shape)

    def results(threads):
        model = lf.fit_pls(X, y, n_components=8, scale=True, n_threads=threads)
        line = lf.gradient_descent(X, y, max_iter=50, tol=None, n_threads=threads)
        return np.r_[model.coef, model.predict(X, n_threads=threads), line.coef, line.cost_history]

    assert_array_equal([results(2), results(5)], [results(1)] * 2)


def test_calls_from_several_python_threads():
    X, y = spectra(200, 300)

    def press(_):
        return lf.cross_validate(X, y, max_components=8, scale=True, n_threads=2).press

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(press, range(8))), [press(0)] * 8)


@on_linux
def test_a_forked_child_gets_the_same_result():
    script = """
import os
X, y = spectra(200, 300)
press = lambda: lf.cross_validate(X, y, max_components=8, scale=True, n_threads=2).press
before = press()
if os.fork() == 0:
    os._exit(0 if (press() == before).all() else 1)
print(os.wait()[1])
"""
    assert python(script).strip() == "0"


@on_linux
@pytest.mark.parametrize(
    "call",
    [
        "cross_validate(X, y, max_components=200, scale=True, n_threads=2)",
        "cross_validate(X, y, max_components=200, n_threads=1)",
        "fit_pls(X, X[::-1], n_components=2000)",
        "gradient_descent(X, y, max_iter=10**8, tol=None)",
    ],
)
def test_ctrl_c_stops_a_long_run(call):
    # The timer is a Python thread, so it can fire only if the kernel has released the GIL.
    script = f"""
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
X, y = spectra(3000, 3000)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
signal.alarm(20)
try:
    lf.{call}
except KeyboardInterrupt:
    print("stopped")
"""
    assert python(script).strip() == "stopped"


@on_linux
@pytest.mark.memory
@pytest.mark.parametrize(
    ("shape", "call", "copies"),
    [
        ((100, 60_000), "cross_validate(X, y, max_components=10, scale=True)", 2),
        ((100, 60_000), "cross_validate(X, y, max_components=10)", 2),
        ((40_000, 100), "cross_validate(X, y, max_components=5)", 2),
        ((300_000, 100), "cross_validate(X, y, max_components=5, cv=10)", 0),
        ((300_000, 100), "fit_pls(X, y, n_components=5).predict(X)", 0),
        ((300_000, 100), "gradient_descent(X, y, max_iter=100, tol=None)", 0),
    ],
)
def test_memory_stays_within_its_bound(shape, call, copies):
    script = f"""
X = np.random.default_rng(0).random({shape})
y = X[:, 0] + X[:, 1] ** 2
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
lf.{call}
print(peak() - before)
"""
    assert int(python(script)) < copies * 8 * shape[0] * shape[1] + 100e6


@pytest.mark.parametrize("name", INSTRUCTION_SETS)
def test_an_instruction_set_can_be_forced(name):
    assert python("print(lf.build_info()['instruction_set'])", LATENTFIT_ISA=name).strip() == name


def test_an_unknown_instruction_set_is_refused():
    environment = {**os.environ, "LATENTFIT_ISA": "mmx"}
    command = [sys.executable, "-c", "import latentfit"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert "LATENTFIT_ISA=mmx cannot run here" in done.stderr


def test_omp_num_threads_caps_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert lf.build_info()["threads"] == 1


def test_importing_loads_no_heavy_library():
    heavy = "{'scipy', 'matplotlib', 'sklearn', 'pandas', 'tqdm', 'charset_normalizer'}"
    assert python(f"import sys; print({heavy} & set(sys.modules))").strip() == "set()"
