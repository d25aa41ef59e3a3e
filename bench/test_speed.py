"""Times each job for latentfit, then for its fastest peer. Nothing here fails for being slow."""

import time

import pytest

from harness import shortest
from publish import Row


@pytest.fixture(scope="module")
def race(job):
    return job.prepare()


def measure(benchmark, job, contender, seconds):
    """The median of the rounds that fit two seconds, once other libraries' threads have slept."""
    benchmark.group = job.name
    benchmark.extra_info["contender"] = contender.label
    time.sleep(0.3)
    with contender.ready():
        benchmark.pedantic(contender.run, rounds=min(max(int(2 / seconds), 2), 1000))
    return benchmark.stats.stats.median


def test_latentfit(benchmark, job, race, rows):
    seconds = measure(benchmark, job, race.ours, shortest(race.ours.run, 0.05))
    rows[job.name] = Row(job.kind, job.size, job.target, race.flops, race.bytes_read, seconds)


def test_fastest_peer(benchmark, job, race, rows):
    peer, seconds = race.fastest_peer()
    benchmark.extra_info["screening"] = race.log
    print(*race.log, sep="\n")
    row = rows[job.name]
    row.peer, row.peer_seconds = peer.label, measure(benchmark, job, peer, seconds)
