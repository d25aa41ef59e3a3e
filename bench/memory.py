"""What a fit, a 10-fold run and a prediction allocate on a memory-mapped 1,000,000 × 500 array.

Run it as ``python bench/memory.py``, on Linux, with 4 GB free in the temporary folder.
"""

import multiprocessing
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import latentfit as lf
from synthetic import spectra

ROWS, COLUMNS, BLOCK = 1_000_000, 500, 50_000


def private_memory() -> int:
    """Resident bytes, less the pages of the mapped file."""
    return 1024 * int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0])


def measure(path: Path, y: np.ndarray, job: str) -> None:
    X = np.load(path, mmap_mode="r")
    model = lf.fit_pls(X[:500], y[:500], n_components=10)
    call = {
        "fit": lambda: lf.fit_pls(X, y, n_components=10, scale=True).weights,
        "10-fold": lambda: lf.cross_validate(X, y, max_components=10, cv=10).predictions,
        "predict": lambda: model.predict(X),
    }[job]
    results: list[np.ndarray] = []
    worker = threading.Thread(target=lambda: results.append(call()))
    peak = before = private_memory()
    start = time.perf_counter()
    worker.start()
    while worker.is_alive():
        peak = max(peak, private_memory())
        time.sleep(0.001)
    seconds = time.perf_counter() - start
    extra = max(peak - before - results[0].nbytes, 0)
    print(f"{X.dtype} {job}: {seconds:.2f} s, {extra / 1e6:.0f} MB, {extra / X.nbytes:.1%} of X")


def main() -> None:
    block, y = spectra(BLOCK, COLUMNS)
    for dtype in ("float64", "float32"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "X.npy")
            X = np.lib.format.open_memmap(path, "w+", dtype, (ROWS, COLUMNS))
            X.reshape(-1, BLOCK, COLUMNS)[:] = block
            X.flush()
            for job in ("fit", "10-fold", "predict"):  # each in a process with a fresh heap
                process = multiprocessing.get_context("spawn").Process(
                    target=measure, args=(path, np.tile(y, ROWS // BLOCK), job)
                )
                process.start()
                process.join()


if __name__ == "__main__":
    main()
