"""The stand-in, in a process of its own so that its CPU time is not counted as ours."""

import multiprocessing
import resource
import time
import zlib
from contextlib import contextmanager
from multiprocessing.managers import BaseManager
from typing import NamedTuple

from benchmarks import ledgers, samples
from tests.standin import GitHub, Latency


class Traffic(NamedTuple):
    requests: int
    writes: int
    down: int  # bytes of bodies, uncompressed
    up: int


class Cost(NamedTuple):
    seconds: float
    cpu: float  # of this process and the ones that it started
    requests: int
    writes: int
    down: int
    up: int


class Host:
    """One repository at a time. Requests are answered at once, except between `begin` and `end`."""

    def __init__(self, directory):
        self._github = GitHub(directory)
        self._repo = None

    def fresh(self, runs, **shape):
        """Start again with a ledger from `ledgers.build`, and return the variables that lead to it."""
        self._repo = self._github.create_repo(samples.REPOSITORY)
        ledgers.install(self._repo, runs, **shape)
        return self._github.env(self._repo)

    def arrange(self, helper, *arguments):
        """Call a helper of the stand-in's repository."""
        getattr(self._repo, helper)(*arguments)

    def written_bytes(self):
        """The size of the Git objects added since `fresh` by small commits, before any compression."""
        return sum(len(zlib.decompress(file.read_bytes())) for file in self._repo.path.glob("objects/??/*"))

    def begin(self, latency):
        self._github.log.clear()
        self._github.latency = latency

    def end(self):
        self._github.latency = Latency()
        assert not self._github.bugs, self._github.bugs[0]
        return traffic_of(self._github.log)


def traffic_of(log):
    return Traffic(len(log), *(sum(getattr(each, part) for each in log) for part in ("write", "down", "up")))


class _Manager(BaseManager):
    pass


_Manager.register("Host", Host)


@contextmanager
def hosted(directory):
    with _Manager(ctx=multiprocessing.get_context("spawn")) as manager:
        yield manager.Host(directory)


def cost_of(call, host, latency):
    host.begin(latency)
    began, cpu = time.perf_counter(), _cpu()
    call()
    return Cost(time.perf_counter() - began, _cpu() - cpu, *host.end())


def _cpu():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
