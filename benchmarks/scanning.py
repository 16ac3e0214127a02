"""Time `verify` and `list` on a whole ledger, beside a reference loop on the same records.

    python -m benchmarks.scanning 10000 [--wide] [--commit-each]

The loop is `json.loads`, sorted `json.dumps` and SHA-256 of each record. IDKMesh's in-memory check, which
reads no Git and no schema, was measured at 4.3 times that loop, so `speedup` is ours over its rate.
"""

import argparse
import hashlib
import json
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from benchmarks import ledgers, samples
from ledger_action import Ledger

PEER_LOOPS = 4.3
OPERATIONS = ("verify", "list")

_SAMPLE_RUNS = 1000
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Timing:
    """Git works beside Python, so on idle cores `seconds` is less than the sum of their CPU times."""

    operation: str
    records: int
    seconds: float
    python_cpu: float
    git_cpu: float
    python_mb: float
    git_mb: float  # of the largest Git process
    reference_seconds: float

    @property
    def speedup(self):
        return PEER_LOOPS * self.reference_seconds / self.seconds

    def __str__(self):
        return (
            f"{self.operation}: {self.records:,} records in {self.seconds:.2f} s, {self.speedup:.1f} times"
            f" IDKMesh's rate (loop {self.reference_seconds:.2f} s); CPU {self.python_cpu:.2f} s in Python"
            f" and {self.git_cpu:.2f} s in Git; peak {self.python_mb:.0f} MB and {self.git_mb:.0f} MB"
        )


def reference_seconds(records):
    """The CPU time of the loop for this many records, from the best of three passes over a sample."""
    runs = (files for number in range(min(records, _SAMPLE_RUNS)) for files in samples.run_files(number))
    sample = [content for files in runs for path, content in files.items() if path.startswith("runs/")]

    def one_pass():
        began = time.process_time()
        for content in sample:
            text = json.dumps(json.loads(content), sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            hashlib.sha256(text.encode()).hexdigest()
        return time.process_time() - began

    return min(one_pass() for _ in range(3)) * records / len(sample)


def measure(operation, runs, **shape):
    """One of `OPERATIONS`, in a new process so that the peak of memory is its own."""
    path = _apart(_build, runs, shape)
    return _apart(_run, operation, path, runs * shape.get("records", samples.RECORDS_PER_RUN))


def _apart(function, *arguments):
    """Through a fork server, since a process inherits the peak of memory of the one that forked it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def _build(runs, shape):
    return ledgers.build(runs, **shape)


def _run(operation, path, records):
    ledger = Ledger(local=path)
    began, cpu = time.perf_counter(), time.process_time()
    if operation == "list":
        seen = sum(status.sequence for status in ledger.list().runs)
    else:
        result = ledger.verify()
        assert result.ok, result.problems[:3]
        seen = result.records
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    assert seen == records
    python, git = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    peaks = (usage.ru_maxrss * _RSS_UNIT / 1e6 for usage in (python, git))
    return Timing(
        operation, records, seconds, cpu, git.ru_utime + git.ru_stime, *peaks, reference_seconds(records)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("runs", type=int)
    parser.add_argument("--wide", action="store_true")
    parser.add_argument("--commit-each", action="store_true")
    parser.add_argument("--only", choices=OPERATIONS)
    given = parser.parse_args()
    for operation in [given.only] if given.only else OPERATIONS:
        print(measure(operation, given.runs, wide=given.wide, commit_each=given.commit_each), flush=True)


if __name__ == "__main__":
    main()
