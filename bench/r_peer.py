"""R's pls as a peer, where it is installed. The data are loaded before the clock starts."""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from harness import Contender, shortest

# R evaluates each line that it is sent, and answers when it is done.
SERVER = """
suppressMessages(library(pls))
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) { eval(parse(text = line)); cat("done\\n") }
"""


@functools.cache
def start_r() -> subprocess.Popen[str] | None:
    rscript = shutil.which("Rscript")
    if (
        not rscript
        or subprocess.run([rscript, "-e", "library(pls)"], capture_output=True).returncode
    ):
        return None
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([rscript, "-e", SERVER], text=True, bufsize=1, **pipes)


def evaluate(code: str) -> None:
    r = start_r()
    assert r and r.stdin and r.stdout
    r.stdin.write(code + "\n")
    assert r.stdout.readline() == "done\n", f"R failed on {code}"


def send(name: str, table: np.ndarray) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "values")
        table.astype(np.float64).T.tofile(path)
        values = f'readBin("{path.as_posix()}", "double", {table.size})'
        evaluate(f"{name} <- matrix({values}, {len(table)})")


def fetch(expression: str) -> np.ndarray:
    """The values of an R matrix, row by row."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "values")
        evaluate(f'writeBin(as.vector(t({expression})), "{path.as_posix()}")')
        return np.fromfile(path)


def r_contenders(
    X: np.ndarray, Y: np.ndarray, count: int, scale: bool, folds: np.ndarray | None = None
) -> list[Contender]:
    if start_r() is None:
        return []
    send("X", X)
    send("Y", Y)
    options = f'{count}, method = "kernelpls", scale = {str(scale).upper()}'
    fit = functools.partial(evaluate, f"model <- plsr(Y ~ X, {options})")
    if folds is None:
        fitted = f"as.matrix(head(fitted(model), 200)[, , {count}])"
        return [Contender("R pls", "kernelpls", fit, lambda _: fetch(fitted))]
    send("folds", folds)
    return [
        Contender(
            "R pls",
            "kernelpls",
            lambda: evaluate(f"cv <- mvrCv(X, Y, {options}, segments = split(seq(folds), folds))"),
            lambda _: fetch(f"as.matrix(cv$pred[, , {count}])"),
            forecast=lambda: shortest(fit, 0.01) * folds.max() / 2,
        )
    ]
