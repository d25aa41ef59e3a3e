"""The other PLS libraries, each in every set-up that could be its fastest."""

import io
import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from importlib.util import find_spec
from typing import Any

import joblib
import numpy as np

from harness import Contender, shortest
from r_peer import r_contenders

Array = np.ndarray
Predictor = Callable[[Array], Array]
Fitter = Callable[[Array, Array, int, bool], Predictor]


def ikpls_options(scale: bool) -> dict[str, Any]:
    return {"scale_X": scale, "scale_Y": False, "ddof": 1}


def fit_ikpls(algorithm: int, X: Array, Y: Array, count: int, scale: bool) -> Predictor:
    from ikpls.numpy import PLS

    model = PLS(algorithm, **ikpls_options(scale))
    model.fit(X, Y, count)
    return partial(model.predict, n_components=count)


def fit_plskit(X: Array, Y: Array, count: int, scale: bool) -> Predictor:
    import plskit

    if scale:
        return partial(plskit.pls1_predict, plskit.pls1_fit(X, Y[:, 0], count))
    # It always scales unless it is told that this has been done.
    x_mean, y_mean = X.mean(axis=0), Y.mean()
    model = plskit.pls1_fit(X - x_mean, Y[:, 0] - y_mean, count, pre_standardized=True)
    return lambda rows: (rows - x_mean) @ model.beta + y_mean


def fit_scikit_learn(X: Array, Y: Array, count: int, scale: bool) -> Predictor:
    from sklearn.cross_decomposition import PLSRegression

    # Its own scaling would scale y too, and with several targets its default tolerance is too wide.
    std = X.std(axis=0, ddof=1) if scale else 1.0
    model = PLSRegression(count, scale=False, tol=1e-14, max_iter=5000, copy=True).fit(X / std, Y)
    return lambda rows: model.predict(rows / std)


def fit_pls4all(solver: str, X: Array, Y: Array, count: int, scale: bool) -> Predictor:
    from pls4all.sklearn import PLSRegression

    return PLSRegression(count, solver=solver, scale_x=scale).fit(X, Y).predict


def fit_fastpls(X: Array, Y: Array, count: int, scale: bool) -> Predictor:
    from fastpls import PLS

    return PLS(count, scaling="autoscaling" if scale else "centering").fit(X, Y).predict


def ikpls_algorithms(n: int, p: int) -> list[int]:
    """The second forms X'X, which is hopeless for very wide data."""
    return [1, 2] if p <= max(4 * n, 1000) else [1]


def fitters(n: int, p: int, m: int) -> Iterator[tuple[str, str, Fitter]]:
    for algorithm in ikpls_algorithms(n, p):
        yield "ikpls", f"algorithm {algorithm}", partial(fit_ikpls, algorithm)
    yield "scikit-learn", "", fit_scikit_learn
    for solver in ["nipals", "simpls"] if m == 1 else ["nipals"]:
        yield "pls4all", solver, partial(fit_pls4all, solver)
    if m == 1:  # plskit takes one target, and SIMPLS equals NIPALS only for one
        yield "plskit", "", fit_plskit
        if find_spec("fastpls"):
            yield "fastpls", "", fit_fastpls


def forecast_fit(fit: Fitter, X: Array, Y: Array, count: int, scale: bool) -> float:
    """Very tall data are tried on a part of their rows, which favours the peer."""
    rows = len(X) if X.size < 1e7 or len(X) < 20 * count else max(len(X) // 8, X.shape[1])
    rows = min(rows, len(X))
    return shortest(lambda: fit(X[:rows], Y[:rows], count, scale), 0.01) * len(X) / rows


def fit_contenders(
    X: Array, Y: Array, count: int, scale: bool, cores: int, *, optional: bool = True
) -> list[Contender]:
    """Each one's answer is its predictions for the first 200 rows."""
    ways = list(fitters(*X.shape, Y.shape[1]))
    if optional and find_spec("jax"):
        ways.append(("ikpls", "JAX", fit_ikpls_jax))
    contenders = [
        Contender(
            name,
            setup,
            partial(fit, X, Y, count, scale),
            lambda predict: predict(X[:200]),
            threads,
            partial(forecast_fit, fit, X, Y, count, scale),
        )
        for name, setup, fit in ways
        for threads in sorted({1, cores})
    ]
    return contenders + (r_contenders(X, Y, count, scale) if optional else [])


def refit(fit: Fitter, X: Array, Y: Array, count: int, scale: bool, out: Array) -> Array:
    if multiprocessing.parent_process():
        # joblib gives each worker one BLAS thread, but does not know of plskit's own threads.
        os.environ["RAYON_NUM_THREADS"] = "1"
    return np.reshape(fit(X[~out], Y[~out], count, scale)(X[out]), (-1, Y.shape[1]))


def refit_loop(
    fit: Fitter, X: Array, Y: Array, count: int, scale: bool, jobs: int, folds: Array
) -> dict[int, Array]:
    """It predicts with the last number of components alone, which is less than we do."""
    labels = np.unique(folds)
    tasks = (joblib.delayed(refit)(fit, X, Y, count, scale, folds == label) for label in labels)
    return dict(zip(labels, joblib.Parallel(jobs)(tasks), strict=True))


def last_count(_: Array, predictions: Array) -> Array:
    return predictions[-1]


def fast_ikpls(
    algorithm: int, X: Array, Y: Array, count: int, scale: bool, pool: tuple[str, int], folds: Array
) -> dict[int, Array]:
    from ikpls.fast_cross_validation.numpy import PLS

    model = PLS(algorithm, **ikpls_options(scale))
    with redirect_stdout(io.StringIO()), joblib.parallel_config(pool[0]):
        return model.cross_validate(X, Y, count, folds, last_count, n_jobs=pool[1], verbose=0)


def jax_algorithm(X: Array) -> int:
    import jax

    jax.config.update("jax_enable_x64", True)
    return 1 if len(X) < X.shape[1] else 2


JAX_MODELS: dict[object, Any] = {}  # kept, so that what they have compiled is used again


def fit_ikpls_jax(X: Array, Y: Array, count: int, scale: bool) -> Predictor:
    from ikpls.jax import PLS

    key = "fit", jax_algorithm(X), scale
    model = JAX_MODELS.setdefault(key, PLS(key[1], **ikpls_options(scale)))
    model.fit(X, Y, count)
    model.B.block_until_ready()
    return partial(model.predict, n_components=count)


def fast_ikpls_jax(X: Array, Y: Array, count: int, scale: bool, folds: Array) -> dict[int, Array]:
    from ikpls.fast_cross_validation.jax import PLS

    key = "folds", jax_algorithm(X), scale
    model = JAX_MODELS.setdefault(key, PLS(key[1], **ikpls_options(scale)))
    batch = int(np.clip(2e7 // X.size, 1, 64))
    with redirect_stdout(io.StringIO()):
        found = model.cross_validate(X, Y, count, folds, last_count, None, batch, False)
    return {int(label): np.asarray(values) for label, values in found.items()}


def forecast_folds(run: Callable[[Array], object], folds: Array) -> float:
    """From the time that each further fold adds to a run of a few."""
    n_folds, rows = folds.max() + 1, np.arange(len(folds))
    if n_folds <= 64:
        return shortest(lambda: run(folds), 0.01)
    few, more = (shortest(partial(run, rows % count), 0.01) for count in (8, 24))
    # Large folds cost more than small ones, so this errs high; the discount is the peer's.
    return few + 0.7 * max(more - few, 0.0) / 16 * (n_folds - 8)


def fold_contenders(
    X: Array, Y: Array, count: int, scale: bool, folds: Array, cores: int, *, optional: bool = True
) -> list[Contender]:
    """Each one's answer is its held-out predictions with `count` components."""
    problem = X, Y, count, scale

    def in_row_order(by_fold: dict[int, Array]) -> Array:
        predictions = np.empty_like(Y)
        for label, values in by_fold.items():
            predictions[folds == label] = values
        return predictions

    def built_in(setup: str, run: Callable[[Array], object], threads: int | None) -> Contender:
        forecast = partial(forecast_folds, run, folds)
        return Contender("ikpls", setup, partial(run, folds), in_row_order, threads, forecast)

    def looped(name: str, setup: str, fit: Fitter, jobs: int, threads: int) -> Contender:
        return Contender(
            name,
            ", ".join(filter(None, [setup, f"refitted on {jobs} process{'es' * (jobs > 1)}"])),
            partial(refit_loop, fit, *problem, jobs, folds),
            in_row_order,
            threads,
            lambda: forecast_fit(fit, *problem) * folds.max() / jobs,
        )

    splits = sorted({(1, 1), (1, cores), (cores, 1)})  # of the cores, between jobs and BLAS
    contenders = [
        looped(*way, jobs, threads)
        for way in fitters(*X.shape, Y.shape[1])
        for jobs, threads in splits
    ]
    for algorithm in ikpls_algorithms(*X.shape):
        if algorithm == 1 and len(X) > 50 * X.shape[1] and X.size > 1e7:
            continue  # it passes over all rows for each component, as the refitting loops do
        for jobs, threads in splits:
            for backend in ["loky", "threading"] if jobs > 1 else ["sequential"]:
                run = partial(fast_ikpls, algorithm, *problem, (backend, jobs))
                pool = f", {jobs} {'processes' if backend == 'loky' else 'threads'}" * (jobs > 1)
                contenders.append(built_in(f"fast, algorithm {algorithm}{pool}", run, threads))
    if optional and find_spec("jax"):
        contenders.append(built_in("fast, JAX", partial(fast_ikpls_jax, *problem), None))
    return contenders + (r_contenders(*problem, folds) if optional else [])
