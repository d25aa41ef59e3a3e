"""The options of the benchmark, and its summary."""

from pathlib import Path

import numpy as np
import pytest

import jobs
import latentfit as lf
import publish
from synthetic import spectra

ROWS: dict[str, publish.Row] = {}


def pytest_addoption(parser):
    option = parser.getgroup("latentfit").addoption
    option("--quick", action="store_true", help="only the small jobs")
    option("--shape", help="made-up spectra of ROWSxCOLUMNS, or ROWSxCOLUMNSxTARGETS")
    option("--csv", type=Path, help="your own table, with --target")
    option("--target", action="append", help="a target of --csv")
    option("--components", type=int, default=10, help="for --shape and --csv")
    option("--publish", action="store_true", help="write the results into docs/performance.md")


def own_data(options):
    if options.csv:
        if not options.target:
            raise pytest.UsageError("--csv needs --target")
        data = lf.read_csv(options.csv, target=options.target)
        known = np.isfinite(data.y).all(axis=1)
        return data.X[known], data.y[known]
    sizes = options.shape.lower().split("x")
    if len(sizes) not in (2, 3) or not all(size.isdecimal() for size in sizes):
        raise pytest.UsageError("--shape must look like 300x700 or 300x700x3")
    return spectra(*[*map(int, sizes), 1][:3])


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    options = config.option
    if options.csv or options.shape:
        config.jobs = jobs.own_jobs(*own_data(options), options.components)
    else:
        config.jobs = [job for job in jobs.standard_jobs() if job.is_quick or not options.quick]


def pytest_generate_tests(metafunc):
    chosen = metafunc.config.jobs
    names = [job.name.replace(" × ", "x").replace(",", "").replace(" ", "_") for job in chosen]
    metafunc.parametrize("job", chosen, ids=names, scope="module")


@pytest.fixture
def rows():
    return ROWS


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    finished = [row for row in ROWS.values() if row.peer]
    if not finished:
        return
    text = publish.report(finished, jobs.import_time())
    terminalreporter.write(f"\n{text}\n")
    if config.option.publish and exitstatus == 0:
        publish.write(finished, text, config.rootpath.parent / "docs")
