"""What grows with the ledger, and what must not."""

from contextlib import suppress
from statistics import mean

from benchmarks import samples, scanning, workloads
from benchmarks.tables import Table, duration, size, verdict
from ledger_action import NeedsRecovery

_APPENDS = 20  # new runs fall into directories of different widths


def widened(bench):
    header = ("Opening a run in a ledger of", "Requests", "Down", "Up", "New Git objects", "Target")
    table, figures = Table("widened", header), {}
    few, most, many = bench.pick((1000, 3000, 100_000), (2, 3, 4))
    for runs, wide in ((few, True), (many, True), (few, False), (most, False)):
        env, before = bench.fresh(runs, wide=wide, records=1), bench.host.written_bytes()
        costs = [
            bench.cost(lambda: bench.library(env, "append", files=[record]), waiting=False)  # noqa: B023 - called at once
            for record in workloads.batch(bench.pick(_APPENDS, 1), 1)
        ]
        figures[runs, wide] = (
            *(mean(getattr(cost, part) for cost in costs) for part in ("requests", "down", "up")),
            (bench.host.written_bytes() - before) / len(costs),
        )
    for (runs, wide), (requests, *sizes) in figures.items():
        targets = []
        if (runs, wide) == (many, True):
            *traffic, objects = (a / b for a, b in zip(figures[many, True], figures[few, True], strict=True))
            targets.append(verdict("the same requests and bytes", max(traffic) <= 1.01))
            targets.append(verdict(f"{objects:.2f} times the objects, the same wanted", objects <= 1.01))
        label = f"{runs:,} runs, {'widened' if wide else 'not widened'}"
        table.add(label, f"{requests:g}", *map(size, sizes), "; ".join(targets))
    return [table]


def recovery(bench):
    table = Table("recover", ("`recover --checkpoint`", "Runs stored", "Time", "Requests", "Down", "Target"))
    later = []
    for runs in bench.pick((1000, 10_000), (2, 3)):
        env, checkpoint = bench.fresh(runs), bench.directory() / "checkpoint.json"

        def recover(env=env, checkpoint=checkpoint):
            with suppress(NeedsRecovery):
                bench.library(env, "recover", checkpoint=checkpoint)

        first = bench.cost(recover)
        bench.library(env, "append", files=workloads.batch(5, samples.RECORDS_PER_RUN))
        later.append(cost := bench.cost(recover))
        same = cost.requests == later[0].requests and cost.down <= 1.1 * later[0].down
        target = verdict("reads only what changed", same) if len(later) > 1 else ""
        for label, each, judged in (("The first scan", first, ""), ("After 5 more runs", cost, target)):
            table.add(label, f"{runs:,}", duration(each.seconds), each.requests, size(each.down), judged)
    return [table]


def scans(bench):
    runs = bench.pick(10_000, 2)
    table = Table("scans", (f"{runs:,} runs", "Records", "Time", "Peak memory", "Target"))

    def add(label, timing, *targets):
        figures = f"{timing.records:,}", duration(timing.seconds), f"{_megabytes(timing):.0f} MB"
        table.add(f"`{timing.operation}`, {label}", *figures, "; ".join(targets))

    def speed(timing, wanted):
        return verdict(
            f"{timing.speedup:.2f} times IDKMesh's rate, {wanted} wanted", timing.speedup >= wanted
        )

    for operation, most in bench.pick((("verify", 500), ("list", 300)), (("list", 300),)):

        def measure(times=1, operation=operation, **shape):
            timings = [scanning.measure(operation, runs, **shape) for _ in range(bench.pick(times, 1))]
            return sorted(timings, key=lambda timing: timing.speedup)[len(timings) // 2]

        whole, short = measure(3), measure(records=1)
        limits = [verdict(f"under {most} MB", _megabytes(whole) < most)]
        limits += [verdict("under 10 s", whole.seconds < 10)] if operation == "list" else []
        add("all in one commit", whole, speed(whole, 3), *limits)
        for wide in bench.pick((True, False), (True,)):
            each = measure(commit_each=True, wide=wide)
            add(f"one commit a record, {'widened' if wide else 'not widened'}", each, speed(each, 2))
        growth = _megabytes(whole) / _megabytes(short)
        add(
            "one record a run",
            short,
            verdict(f"ten times the records take {growth:.1f} times the memory, 2 allowed", growth <= 2),
        )
    return [table]


def _megabytes(timing):
    return max(timing.python_mb, timing.git_mb)
