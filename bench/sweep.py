"""Random shapes that nothing was tuned to: is the chosen form the best, and is any peer faster?

Run it as ``python bench/sweep.py``. Set LATENTFIT_ISA to sweep another instruction set. For one
thread, put ``taskset -c 0`` in front, which also holds the peers that start threads of their own.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import latentfit as lf
from backends import FIT_FORMS, forms_for
from harness import shortest
from jobs import CORES, fit_race, fold_race
from latentfit._native import kernels
from synthetic import spectra

MOST_VALUES = 4e6
MOST_WORK = 3e10  # rows × columns × components × folds, which bounds the peers' time


class Case(NamedTuple):
    n: int
    p: int
    m: int
    components: int
    folds: int  # 1 for a single fit
    scale: bool
    order: str


def cases(count: int, seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    while count:
        n, p = (int(size) for size in 10 * 2000 ** rng.random(2))
        m = 1 if rng.random() < 0.6 else int(rng.integers(2, 21))
        components = int(rng.integers(2, min(n * 3 // 4 - 1, p, 20) + 1))
        folds = int(rng.choice([1, 5, 10, n]))
        if n * p <= MOST_VALUES and n * p * components * folds <= MOST_WORK:
            count -= 1
            scale, order = bool(rng.integers(2)), str(rng.choice(["C", "F"]))
            yield Case(n, p, m, components, folds, scale, order)


class TooSlowError(Exception):
    """Stops a form that has already lost."""


def time_forms(case: Case, X: np.ndarray, Y: np.ndarray, folds: np.ndarray) -> dict[str, float]:
    """The kernel's time in the automatic form, and in each other that is not hopeless."""
    times: dict[str, float] = {}

    def run(form: str) -> object:
        if case.folds == 1:
            return kernels.fit_pls(X, Y, case.components, case.scale, False, CORES, form)
        deadline = time.perf_counter() + times.get("automatic", np.inf)

        def watch(_: float) -> None:
            if time.perf_counter() > deadline:
                raise TooSlowError

        options = case.components, case.scale, False, False, CORES, watch, form
        return kernels.cross_validate(X, Y, folds, *options)

    for form in ["automatic", *(FIT_FORMS if case.folds == 1 else forms_for(case.scale))]:
        side = case.n if form.startswith("compressed") else case.p
        matrices = 0 if form in ("automatic", "rows", "samples") else 1
        if side**2 * (case.folds if form == "fold_grams" else matrices) < 2e7:
            try:
                times[form] = shortest(partial(run, form), 0.03)
            except TooSlowError:
                continue
    return times


def lead_over_peers(
    case: Case, X: np.ndarray, Y: np.ndarray, folds: np.ndarray
) -> tuple[float, str]:
    problem = X, Y, case.components, case.scale
    if case.folds == 1:
        race = fit_race(*problem, optional=False)
    else:
        race = fold_race(*problem, optional=False, cv=folds)
    seconds = shortest(race.ours.run, 0.05)
    peer, peer_seconds = race.fastest_peer()
    return peer_seconds / seconds, peer.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peers", action="store_true", help="check the cost model alone")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    regrets, leads = [], []
    for case in cases(arguments.cases, arguments.seed):
        X, Y = spectra(case.n, case.p, case.m, seed=case.n)
        X, folds = np.asarray(X, order=case.order), np.arange(case.n) % case.folds
        time.sleep(0.2)  # until the threads of BLAS sleep
        times = time_forms(case, X, Y, folds)
        best = min(times, key=times.__getitem__)
        regrets.append(times["automatic"] / times[best])
        line = f"{case}: {1e3 * times['automatic']:.3g} ms, {regrets[-1]:.2f}× {best}"
        if not arguments.no_peers:
            lead, peer = lead_over_peers(case, X, Y, folds)
            leads.append(lead)
            line += f"; {lead:.1f}× ahead of {peer}"
        print(line, flush=True)
    print(f"{lf.build_info()['instruction_set']}, {len(regrets)} cases")
    print(f"Beside the best form: median {np.median(regrets):.2f}×, worst {max(regrets):.2f}×")
    if leads:
        print(f"Lead over the best peer: median {np.median(leads):.1f}×, least {min(leads):.2f}×")


if __name__ == "__main__":
    main()
