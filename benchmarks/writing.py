"""One writer beside the baselines: `once`, a run written record by record, and large batches."""

import json
import os
import sys
from contextlib import closing

from benchmarks import idkmesh, workloads
from benchmarks.bench import run
from benchmarks.cloning import Clone
from benchmarks.tables import Table, duration, size, verdict
from ledger_action import Ledger

_COLUMNS = ("Time", "Requests", "Writes", "Down")


def once(bench):
    stored, chain = bench.pick(3000, 3), workloads.records(3)  # admitted, meant to be sent, sent
    table = Table("once", ("Whole process", "Runs stored", *_COLUMNS, "Target"))

    def by_idkmesh(_):
        env, program = bench.fresh(0), [sys.executable, "-I", "-S", idkmesh.__file__]
        return bench.cost(lambda: run(program, env, bench.scratch, json.dumps(chain).encode()))

    def by_clone(runs):
        env = bench.fresh(runs)
        commits = workloads.files_of(*chain[:2]), workloads.files_of(chain[2])
        return bench.cost(lambda: _push_each(env, bench.directory(), commits))

    baseline = bench.typical(by_idkmesh, 1)
    env = bench.fresh(stored)
    for name, front in (("the action", bench.action), ("the command line", bench.command_line)):
        bench.warm_up(front, env, "once", key=name, run="true")
        ours = bench.typical(
            lambda n, name=name, front=front: bench.cost(
                lambda: front(env, "once", key=f"{name} {n}", run="true")
            )
        )
        ratio = baseline.seconds / ours.seconds
        targets = (
            verdict(f"{ratio:.1f} times as fast as IDKMesh, 2.5 wanted", ratio >= 2.5),
            verdict("under 30 KB down", ours.down < 30_000),
        )
        table.add(f"`once`, through {name}", f"{stored:,}", *_cells(ours), "; ".join(targets))
    table.add("IDKMesh's protocol", 0, *_cells(baseline))
    for runs in (0, stored):
        table.add("Clone, commit and push", f"{runs:,}", *_cells(by_clone(runs)))
    return [table]


def whole_run(bench):
    chain = workloads.records(bench.pick(11, 2))
    table = Table("run", (f"A run of {len(chain)} records, one call each", *_COLUMNS, "Target"))

    def append_each(ledger):
        for record in chain:
            assert ledger.append(record).outcome == "appended"

    def by_library(_):
        env = os.environ | bench.fresh(0)
        return bench.cost(lambda: append_each(Ledger(env=env)))

    ours = bench.typical(by_library, 3)
    baseline = _by_idkmesh(bench, chain)
    ratio = baseline.seconds / ours.seconds
    targets = (
        verdict(f"{ratio:.1f} times as fast as IDKMesh, 3 wanted", ratio >= 3),
        verdict("one request a record once the head is known", ours.requests == len(chain) + 1),
    )
    table.add("The library", *_cells(ours), "; ".join(targets))
    table.add("IDKMesh's protocol", *_cells(baseline))
    env, commits = bench.fresh(0), [workloads.files_of(record) for record in chain]
    table.add(
        "One clone, then commit and push",
        *_cells(bench.cost(lambda: _push_each(env, bench.directory(), commits))),
    )
    return [table]


def batches(bench):
    table = Table("batches", ("One `append` through the action", *_COLUMNS, "CPU a record", "Target"))
    runs, length = bench.pick((100, 10), (2, 2))
    count, usual = runs * length, workloads.batch(runs, length)

    def add(label, documents, *, has_target=False):
        env, file = bench.fresh(0), workloads.saved(documents, bench.directory())
        cost = bench.cost(lambda: bench.action(env, "append", files=[file]))
        target = verdict("under 10 s", cost.seconds < 10) if has_target else ""
        table.add(label, *_cells(cost), f"{cost.cpu / len(documents) * 1000:.2f} ms", target)

    bench.warm_up(bench.action, bench.fresh(0), "append", key="first")
    add(f"{count:,} records of {runs:,} runs", usual, has_target=True)
    if not bench.quick:
        add(f"{count:,} records of {count:,} runs", workloads.batch(count, 1), has_target=True)
        add(f"{10 * count:,} records of {10 * runs:,} runs", workloads.batch(10 * runs, length))
        add(f"{2 * count:,} records of one run", workloads.records(2 * count))
    add(f"{2 * count:,} drafts, each of a new run", workloads.drafts(2 * count))

    one_run = _by_idkmesh(bench, usual[:length])
    all_runs = one_run._make(runs * figure for figure in one_run)
    table.add(f"IDKMesh's protocol, the first row ({runs} times one run's cost)", *_cells(all_runs))
    env, files = bench.fresh(0), workloads.files_of(*usual)
    cost = bench.cost(lambda: _push_each(env, bench.directory(), [files]))
    table.add("Clone, commit and push, the first row (nothing checked)", *_cells(cost))
    return [table]


def _by_idkmesh(bench, chain):
    with closing(idkmesh.Store(bench.fresh(0))) as store:
        return bench.cost(lambda: store.write_run(*chain))


def _push_each(env, directory, commits):
    clone = Clone(env, directory)
    assert all(map(clone.push, commits))


def _cells(cost):
    return duration(cost.seconds), f"{cost.requests:,}", f"{cost.writes:,}", size(cost.down)
