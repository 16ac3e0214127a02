"""Many writers at once, each with a record of its own for one branch.

The product, HTTP and the stand-in are real. Time is simulated unless a row says otherwise: a crowd has a
runner for each writer, and here they would queue for a few cores.
"""

import heapq
import itertools
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from statistics import mean
from typing import NamedTuple
from unittest import mock

from benchmarks import idkmesh, ledgers, samples, workloads
from benchmarks.cloning import Clone
from benchmarks.tables import Table, duration, verdict
from ledger_action import Ledger, Unreachable
from ledger_action.runtime import Runtime
from ledger_action.storage import branch
from tests.standin import MODEL_LATENCY, GitHub, Quota

_TURN = MODEL_LATENCY.read + MODEL_LATENCY.commit
_COLUMNS = ("Writers", "Landed", "Time", "Writes each", "Requests in all")


class Outcome(NamedTuple):
    landed: float
    seconds: float
    writes: float
    requests: float


class SharedClock:
    """Time for some threads. It stands still until all of them sleep, and then wakes the one that is due."""

    def __init__(self, threads):
        self.now = 1_800_000_000.0
        self._awake = threads
        self._sleepers = []
        self._order = itertools.count()
        self._lock = threading.Lock()

    def sleep(self, seconds):
        """A server's thread may call this for the client that is waiting on it."""
        alarm = threading.Event()
        with self._lock:
            heapq.heappush(self._sleepers, (self.now + seconds, next(self._order), alarm))
        self.leave()
        alarm.wait()

    def leave(self):
        with self._lock:
            self._awake -= 1
            if not self._awake and self._sleepers:
                self.now, _, alarm = heapq.heappop(self._sleepers)
                self._awake = 1
                alarm.set()


class FullJitter(branch.Backoff):
    """The usual advice: sleep up to 2 seconds, then up to 4, then up to 8."""

    def __init__(self, chance, now):
        super().__init__(chance, now)
        self._limits = itertools.chain([2, 4], itertools.repeat(8))

    def lost(self, write_seconds):
        pass  # so it never measures the crowd

    def pause(self, now):
        return self._chance.uniform(0, next(self._limits))


def crowds(bench):
    table = Table("crowds", ("At once", *_COLUMNS, "Target"))
    usual, large = bench.pick((64, 256), (3, 4))

    def add(label, writers, outcome, turn=_TURN, *, judged=False):
        ratio, targets = outcome.seconds / writers / turn, []
        if judged:
            targets.append(verdict("all land", outcome.landed == writers))
        if judged and writers == usual:
            targets.append(verdict(f"{ratio:.2f} times taking turns, 1.5 allowed", ratio <= 1.5))
            targets.append(verdict("5 writes each at most", outcome.writes <= 5 * writers))
        table.add(label, *_cells(writers, outcome), "; ".join(targets))

    for writers, seeds in ((usual, bench.pick(5, 1)), (large, 1)):
        add("ledger-action", writers, _average(bench, writers, by_us, seeds), judged=True)
        with mock.patch.object(branch, "Backoff", FullJitter):
            add("The same, with full jitter", writers, _average(bench, writers, by_us, min(seeds, 3)))
    add("ledger-action, on a real clock", usual, *_in_real_time(bench, usual), judged=True)
    add("IDKMesh's protocol", usual, simulate(bench.directory(), usual, by_idkmesh))
    add("Clone, commit and push", usual, simulate(bench.directory(), usual, by_clone))
    return [table]


def quotas(bench):
    table = Table("quotas", (*_COLUMNS, "Through `append.yml`"))
    for writers in bench.pick((16, 24, 32, 64, 128, 256), (2,)):
        crowd = simulate(bench.directory(), writers, by_us, quota=Quota())
        env, drafts = bench.fresh(0), workloads.drafts(writers)
        limits = {"key_prefix": "matrix/", "allowed_states": "proposed"}
        one = bench.cost(lambda: bench.library(env, "append", files=drafts, **limits))  # noqa: B023 - called at once
        table.add(*_cells(writers, crowd), f"{duration(one.seconds)}, {one.requests} requests")
    return [table]


def simulate(directory, writers, write, *, seed=0, quota=None):
    """`write(env, record, runtime, directory)` says whether its record landed. All share one token."""
    clock = SharedClock(writers)
    began = clock.now
    with GitHub(directory / "github", latency=MODEL_LATENCY, quota=quota) as github:
        repo = github.create_repo(samples.REPOSITORY)
        ledgers.install(repo, 0)
        github.sleep, github.now = clock.sleep, lambda: clock.now

        def writer(number):
            runtime = Runtime(github.now, github.now, clock.sleep, random.Random(f"{seed} {number}"))
            (own := directory / str(number)).mkdir()
            try:
                clock.sleep(number / 1e4)  # a fixed order, so that a seed gives the same result again
                return write(github.env(repo), workloads.records(1, number)[0], runtime, own)
            finally:
                clock.leave()

        landed = _together(writers, writer)
        assert landed == sum(path.startswith("runs/") for path in repo.files(ledgers.BRANCH))
        charged = [each for each in github.log if each.status != 403 and "RATE_LIMITED" not in each.errors]
        return Outcome(landed, clock.now - began, sum(each.write for each in charged), len(charged))


def _in_real_time(bench, writers):
    """The outcome, and how long one writer takes alone."""
    env, landed = bench.fresh(0), []

    def writer(number):
        return by_us(
            env, workloads.records(1, number)[0], Runtime(sleep=bench.pick(time.sleep, lambda _: None))
        )

    alone = bench.typical(lambda number: bench.cost(lambda: writer(writers + number)), 3)
    cost = bench.cost(lambda: landed.append(_together(writers, writer)))
    return Outcome(*landed, cost.seconds, cost.writes, cost.requests), alone.seconds


def _together(writers, writer):
    with ThreadPoolExecutor(writers) as pool:
        return sum(pool.map(writer, range(writers)))


def _average(bench, writers, write, seeds):
    outcomes = [simulate(bench.directory(), writers, write, seed=seed) for seed in range(seeds)]
    return Outcome(*map(mean, zip(*outcomes, strict=True)))


def by_us(env, record, runtime, directory=None):
    with suppress(Unreachable):
        return Ledger(env=os.environ | env, runtime=runtime).append(record).outcome == "appended"
    return False


def by_idkmesh(env, record, runtime, directory):
    with suppress(idkmesh.GaveUp), closing(idkmesh.Store(env)) as store:
        store.admit(record)
        return True
    return False


def by_clone(env, record, runtime, directory):
    return Clone(env, directory).push(workloads.files_of(record))


def _cells(writers, outcome):
    landed, seconds, writes, requests = outcome
    return writers, f"{landed:g}", duration(seconds), f"{writes / writers:.1f}", f"{requests:,.0f}"
