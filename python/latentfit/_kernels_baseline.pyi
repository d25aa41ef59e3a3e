"""The compiled kernels. Every instruction set's module has these functions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Numbers
from ._result import Floats, Indices

def supported_instruction_sets() -> list[str]: ...
def describe() -> dict[str, str]: ...
def fit_pls(
    X: Numbers,
    Y: Numbers,
    n_components: int,
    scale: bool,
    scale_y: bool,
    n_threads: int,
    form: str = "automatic",
) -> dict[str, Any]: ...
def cross_validate(
    X: Numbers,
    Y: Numbers,
    folds: Indices,
    max_components: int,
    scale: bool,
    scale_y: bool,
    distances: bool,
    n_threads: int,
    report: Callable[[float], None] | None,
    form: str = "automatic",
) -> dict[str, Any]: ...
def select_components(
    press: Floats, rss: Floats, bias: Floats, n: int, rule: int, threshold: float | None, /
) -> int: ...
def gradient_descent(
    X: Numbers,
    Y: Numbers,
    learning_rate: float | None,
    max_iter: int,
    tol: float | None,
    scale: bool,
    fit_intercept: bool,
    l2: float,
    start: Floats | None,
    n_threads: int,
    report: Callable[[float], None] | None,
    form: str = "automatic",
) -> dict[str, Any]: ...
def project(
    X: Numbers, mean: Floats, directions: Floats, offsets: Floats, n_threads: int, /
) -> Floats: ...
def predict_one(x: object, mean: Floats, coef: Floats, offset: Floats, /) -> float | None: ...
def distances(
    X: Numbers,
    mean: Floats,
    scale: Floats,
    rotations: Floats,
    loadings: Floats,
    score_variance: Floats,
    n_threads: int,
    /,
) -> tuple[Floats, Floats]: ...
def column_statistics(X: Numbers, n_threads: int, /) -> tuple[Floats, Floats]: ...
def check_finite(values: Numbers, name: str = "X") -> None: ...
def preprocess(
    X: Numbers, operations: NDArray[np.uint32], tables: Floats, n_variables: int, n_threads: int, /
) -> Floats: ...
