"""A job, the ways that peers can do it, and finding the fastest of those that agrees with us."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

Call = Callable[[], Any]

AGREEMENT = 1e-5  # of the answer's standard deviation


@dataclass
class Contender:
    """One library in one set-up. `answer` turns what `run` returns into comparable numbers."""

    name: str
    setup: str
    run: Call
    answer: Callable[[Any], Any] = np.asarray
    blas_threads: int | None = None
    forecast: Callable[[], float] | None = None  # of the time of `run`, where trying it is too slow

    @property
    def label(self) -> str:
        threads = f"BLAS threads {self.blas_threads}" if self.blas_threads else ""
        details = ", ".join(filter(None, [self.setup, threads]))
        return f"{self.name} ({details})" if details else self.name

    @contextmanager
    def ready(self) -> Iterator[None]:
        with threadpool_limits(self.blas_threads):
            yield


@dataclass
class Race:
    """`flops` and `bytes_read` are what our route needs at least, for its share of the limit."""

    ours: Contender
    peers: list[Contender]
    flops: float = 0
    bytes_read: float = 0
    log: list[str] = field(default_factory=list)

    def fastest_peer(self) -> tuple[Contender, float]:
        """Screen every set-up, then try the promising ones in full and check their answers."""
        expected = np.asarray(self.ours.answer(self.ours.run()))
        forecasts = []
        for peer in self.peers:
            with peer.ready():
                forecasts.append(peer.forecast() if peer.forecast else shortest(peer.run, 0.05))
            self.log.append(f"{peer.label}: about {forecasts[-1]:.2g} s")
        best, best_time = None, np.inf
        for forecast, peer in sorted(zip(forecasts, self.peers, strict=True), key=lambda x: x[0]):
            if forecast > 1.25 * best_time:
                break
            results = []
            with peer.ready():
                seconds = shortest(lambda: results.append(peer.run()), 0.1, results.clear)  # noqa: B023
                found = np.reshape(peer.answer(results[-1]), expected.shape)
            error = np.max(abs(found - expected)) / (np.std(expected) or 1.0)
            self.log.append(f"{peer.label}: {seconds:.3g} s, off by {error:.0e}")
            if error <= AGREEMENT and seconds < best_time:
                best, best_time = peer, seconds
        assert best, "no peer agrees with latentfit:\n" + "\n".join(self.log)
        return best, best_time


def shortest(call: Call, budget: float, before_each: Call = lambda: None) -> float:
    """The shortest time of the calls that fit the budget. A first call under 3 s is a warm-up."""
    times: list[float] = []
    while not times or sum(times[1:]) < budget:
        before_each()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[0] > 3:
            break
    return min(times)


def machine_limits() -> tuple[float, float]:
    """Flops per second in NumPy's matrix product, and bytes per second read by its ``X @ b``."""
    square, tall = np.ones((2400, 2400)), np.ones((100_000, 1000))
    other = square.copy()  # so that NumPy does not use the symmetric product
    return (
        2 * 2400**3 / shortest(lambda: square @ other, 1),
        tall.nbytes / shortest(lambda: tall @ tall[0], 0.5),
    )
