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
            targets.append(verdict(f"the same objects, and they are {objects:.2f} times", objects <= 1.01))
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
    table = Table("scans", (f"{runs:,} runs", "Records", "Time", "Records a second", "Peak memory", "Target"))
    for operation in bench.pick(("verify", "list"), ("verify",)):
        for label, wanted, shape in bench.pick(_SHAPES, _SHAPES[:1]):
            timing = scanning.measure(operation, runs, **shape)
            megabytes = max(timing.python_mb, timing.git_mb)
            speed = f"{timing.speedup:.1f} times IDKMesh's rate, {wanted} wanted"
            most = {"verify": 500, "list": 300}[operation]
            targets = [
                verdict(speed, timing.speedup >= wanted),
                verdict(f"under {most} MB", megabytes < most),
            ]
            if operation == "list":
                targets.append(verdict("under 10 s", timing.seconds < 10))
            figures = (
                duration(timing.seconds),
                f"{timing.records / timing.seconds:,.0f}",
                f"{megabytes:.0f} MB",
            )
            table.add(
                f"`{operation}`, {label}",
                f"{timing.records:,}",
                *figures,
                "; ".join(targets) if wanted else "",
            )
    return [table]


_SHAPES = (
    ("in one commit", 3, {}),
    ("one commit a record", 2, {"commit_each": True}),
)
