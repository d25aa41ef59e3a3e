"""The jobs that are timed, with the lead over the fastest peer that each should have."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import descent_peers
import latentfit as lf
import peers
import reading
from harness import Contender, Race, shortest
from synthetic import spectra

Array = np.ndarray
CORES = int(lf.build_info()["threads"])
BLAS_THREADS = sorted({1, CORES})


@dataclass(frozen=True)
class Job:
    kind: str
    size: str
    target: float | None
    prepare: Callable[[], Race]
    is_quick: bool = False

    @property
    def name(self) -> str:
        return f"{self.kind}: {self.size}"


def ours(run: Callable[[], object], answer: Callable[..., object] = np.asarray) -> Contender:
    return Contender("latentfit", "", run, answer)


def fit_race(X: Array, Y: Array, count: int, scale: bool = True, *, optional: bool = True) -> Race:
    n, p = X.shape
    run = partial(lf.fit_pls, X, Y, n_components=count, scale=scale)
    race = Race(
        ours(run, lambda m: m.predict(X[:200])),
        peers.fit_contenders(X, Y, count, scale, CORES, optional=optional),
    )
    race.flops = n * p * p if X.size > 2e7 else 0
    return race


def fold_race(
    X: Array, Y: Array, count: int, scale: bool, *, optional: bool = True, **folding: object
) -> Race:
    n, p = X.shape
    run = partial(lf.cross_validate, X, Y, max_components=count, scale=scale, **folding)
    folds = run().folds
    race = Race(
        ours(run, lambda cv: cv.predictions[-1]),
        peers.fold_contenders(X, Y, count, scale, folds, CORES, optional=optional),
    )
    if scale and X.size > 4e5 and folds.max() > 100:  # the products alone, by Gram matrix or rows
        race.flops = min(2 * p * p, 4 * n * p) * count * (folds.max() + 1)
    elif X.size > 2e7:
        race.flops = n * p * p
    return race


def descent_race(n: int, p: int, *, with_jax: bool = False) -> Race:
    X, y = spectra(n, p)
    options = {"scale": False, "tol": None}
    problem = X, y, lf.gradient_descent(X, y, max_iter=1, **options).learning_rate, 1000
    run = partial(lf.gradient_descent, X, y, learning_rate=problem[2], max_iter=1000, **options)
    us = ours(run, lambda model: model.cost_history)
    if with_jax:
        return Race(us, [Contender("JAX", "jitted scan", descent_peers.jax_scan(*problem))])
    loop, gram = (
        partial(f, *problem) for f in (descent_peers.numpy_loop, descent_peers.numpy_gram)
    )

    def forecast_loop() -> float:
        return 100 * shortest(partial(descent_peers.numpy_loop, *problem[:3], 10), 0.01)

    versions = [Contender("NumPy", "X'X first", gram, blas_threads=t) for t in BLAS_THREADS]
    versions += [
        Contender("NumPy", "loop", loop, np.asarray, t, forecast_loop) for t in BLAS_THREADS
    ]
    return Race(us, versions, *((n * p * p, 0) if p > 50 and n > p else (0, X.nbytes * (n > 1e5))))


def estimator_race(n: int, p: int, count: int) -> Race:
    from sklearn.cross_decomposition import PLSRegression

    from latentfit.sklearn import PLS

    X, y = spectra(n, p)

    def answer(model: PLS) -> Array:
        return model.predict(X[:200])

    theirs = [
        Contender("scikit-learn", "", lambda: PLSRegression(count).fit(X, y), answer, threads)
        for threads in BLAS_THREADS
    ]
    return Race(ours(lambda: PLS(count).fit(X, y), answer), theirs)


def one_spectrum_race() -> Race:
    from ikpls.numpy import PLS

    X, y = spectra(60, 401)
    model, theirs = lf.fit_pls(X, y, n_components=7), PLS(**peers.ikpls_options(False))
    theirs.fit(X, y, 7)
    rows, tables = list(X[:50]) * 20, list(X[:50, None]) * 20
    peer = Contender("ikpls", "", lambda: [theirs.predict(row, 7) for row in tables])
    return Race(ours(lambda: [model.predict(row) for row in rows]), [peer])


def batch_race(dtype: str) -> Race:
    X, y = spectra(100_000, 500)
    X = (1000 * X + 5000).astype(dtype)
    model = lf.fit_pls(X[:1000], y[:1000], n_components=10)
    coef, intercept = model.coef, model.intercept
    theirs = [
        Contender("NumPy", "X @ b", lambda: X @ coef + intercept, blas_threads=t)
        for t in BLAS_THREADS
    ]
    return Race(ours(partial(model.predict, X)), theirs, bytes_read=X.nbytes)


def steps_race() -> Race:
    from chemotools.derivative import SavitzkyGolay
    from chemotools.scatter import StandardNormalVariate
    from scipy.signal import savgol_filter

    from latentfit.sklearn import Preprocessor

    X, _ = spectra(10_000, 1000)
    steps = Preprocessor([lf.SNV(), lf.SavGol(11, 2, 1)]).fit(X)
    snv, derivative = StandardNormalVariate().fit(X), SavitzkyGolay(11, 2, 1).fit(X)

    def with_scipy() -> Array:
        centred = X - X.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred) / 999)[:, None]
        return savgol_filter(centred, 11, 2, deriv=1)

    def inside(result: Array) -> Array:  # the libraries differ at the ends, and in SNV's divisor
        return result[:, 5:-5] / result[:, 5:-5].std()

    theirs = [
        Contender("SciPy", "", with_scipy, inside),
        Contender("chemotools", "", lambda: derivative.transform(snv.transform(X)), inside),
    ]
    return Race(ours(partial(steps.transform, X), inside), theirs)


def reading_race(decimal: str) -> Race:
    folder = tempfile.TemporaryDirectory()
    reading.write_table(Path(folder.name, "table.csv"), decimal)
    us, *theirs = (
        Contender(name, "", lambda read=read: read(Path(folder.name, "table.csv"), decimal))
        for name, read in reading.READERS.items()
    )
    return Race(us, theirs)


def import_time() -> float:
    """Seconds to import latentfit in a new process that has NumPy already."""
    script = "import numpy, time; t = time.time(); import latentfit; print(time.time() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(7))


def describe(n: int, p: int, count: int, m: int = 1) -> str:
    return f"{n:,} × {p:,}, {count} components" + f", {m} targets" * (m > 1)


def fold_jobs(
    kind: str,
    size: str,
    load: Callable[[], tuple[Array, Array]],
    count: int,
    targets: tuple[float | None, float | None],
    is_quick: bool,
    **folding: object,
) -> list[Job]:
    def prepare(scale: bool) -> Race:
        return fold_race(*load(), count, scale, **folding)

    return [
        Job(f"{kind}, {word}", size, target, partial(prepare, word == "scaled"), is_quick)
        for word, target in zip(("centred", "scaled"), targets, strict=True)
    ]


def own_jobs(X: Array, Y: Array, count: int) -> list[Job]:
    """The fit and both cross-validations, on the user's data."""
    size = describe(*X.shape, count, Y.shape[1])
    return [
        *fold_jobs("leave-one-out", size, lambda: (X, Y), count, (None, None), True),
        *fold_jobs("10-fold", size, lambda: (X, Y), count, (None, None), True, cv=10),
        Job("one fit, scaled", size, None, partial(fit_race, X, Y, count), True),
    ]


def tecator() -> tuple[Array, Array]:
    data = lf.load_tecator(["fat", "water", "protein"])
    return np.array(data.X), np.array(data.y)


def ikpls_race(scale: bool) -> Race:
    """The smallest leave-one-out, beside ikpls's fast cross-validation alone."""
    race = fold_race(*spectra(60, 401, 1), 10, scale)
    race.peers = [peer for peer in race.peers if peer.setup.startswith("fast,")]
    return race


def standard_jobs() -> list[Job]:
    def folds(
        kind: str, n: int, p: int, count: int, m: int, *targets: float, **folding: object
    ) -> list[Job]:
        size, load = describe(n, p, count, m), partial(spectra, n, p, m)
        return fold_jobs(kind, size, load, count, (targets[0], targets[-1]), n * p < 1e5, **folding)

    def fit(n: int, p: int, count: int, m: int) -> Job:
        size = describe(n, p, count, m)
        return Job(
            "one fit, scaled", size, 2, lambda: fit_race(*spectra(n, p, m), count), n * p < 1e5
        )

    def descents(kind: str, with_jax: bool) -> list[Job]:
        sizes = [
            (97, 2, 50),
            (60, 401, 4),
            (100_000, 100, 2),
            (1_000_000, 10, 2),
            (5000, 1000, 1.5),
        ]
        return [
            Job(
                kind,
                f"{n:,} × {p:,}",
                None if with_jax else target,
                partial(descent_race, n, p, with_jax=with_jax),
                n < 100,
            )
            for n, p, target in sizes
        ]

    gasoline_size = describe(60, 401, 10) + ", beside ikpls alone"
    return [
        *folds("leave-one-out", 60, 401, 10, 1, 50, 25),
        Job("leave-one-out, centred", gasoline_size, 50, partial(ikpls_race, False)),
        Job("leave-one-out, scaled", gasoline_size, 25, partial(ikpls_race, True)),
        *folds("leave-one-out", 215, 100, 20, 3, 30, 25),
        *fold_jobs(
            "leave-one-out", "Tecator, 20 components, 3 targets", tecator, 20, (30, 25), False
        ),
        *folds("leave-one-out", 655, 650, 20, 1, 40, 15),
        *folds("leave-one-out", 200, 10_000, 15, 1, 200, 12),
        *folds("leave-one-out", 3000, 500, 20, 1, 100, 12),
        *folds("10-fold", 60, 401, 10, 1, 4, cv=10),
        *folds("10-fold", 655, 650, 20, 1, 4, cv=10),
        *folds("10-fold", 200, 10_000, 15, 1, 4, cv=10),
        *folds("10-fold", 100_000, 500, 20, 1, 2, cv=10),
        *folds("groups of three", 180, 125, 15, 1, 10, groups=np.arange(180) // 3),
        *folds("groups of three", 900, 700, 20, 1, 10, groups=np.arange(900) // 3),
        fit(60, 401, 10, 1),
        fit(215, 100, 20, 3),
        fit(655, 650, 20, 1),
        fit(200, 10_000, 15, 1),
        fit(100_000, 500, 20, 1),
        *descents("1,000 descent steps", False),
        *(descents("1,000 descent steps beside JAX", True) if find_spec("jax") else []),
        Job(
            "sklearn.PLS fit", describe(60, 401, 10), 5, partial(estimator_race, 60, 401, 10), True
        ),
        Job(
            "sklearn.PLS fit",
            describe(10_000, 500, 20),
            5,
            partial(estimator_race, 10_000, 500, 20),
        ),
        Job("predict one spectrum", "401 channels, 1,000 times", 2, one_spectrum_race, True),
        *(
            Job(f"predict {dtype}", "100,000 × 500", target, partial(batch_race, dtype))
            for dtype, target in (("float64", 1), ("float32", 2), ("uint16", 2))
        ),
        Job("SNV, then Savitzky-Golay", "10,000 × 1,000", 2, steps_race),
        Job("read_csv, decimal points", "2,000 × 2,000", 0.8, partial(reading_race, ".")),
        Job("read_csv, decimal commas", "2,000 × 2,000", 0.8, partial(reading_race, ",")),
    ]
