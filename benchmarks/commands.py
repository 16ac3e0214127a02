"""Every command through the action, the command line and the library, at the usual size and ten times it."""

import json

from benchmarks import ledgers, samples, workloads
from benchmarks.tables import Table, duration
from ledger_action.memory.stores.cache import key_prefix

_FRONTS = ("action", "command_line", "library")


def commands(bench):
    table = Table("commands", ("Command", "Action", "Command line", "Library", "Requests"))
    scales = bench.pick((1, 10), (1,))
    costs = {(front, scale): _tour(bench, front, scale) for front in _FRONTS for scale in scales}
    for command in costs["library", 1]:
        times = (
            " / ".join(duration(costs[front, scale][command].seconds) for scale in scales)
            if command in costs[front, 1]
            else ""
            for front in _FRONTS
        )
        requests = " / ".join(str(costs["library", scale][command].requests) for scale in scales)
        table.add(f"`{command}`", *times, requests)
    return [table]


def _tour(bench, front, scale):
    call, costs = getattr(bench, front), {}
    if scale == 1 and not bench.quick:  # compile what each command imports
        for env, command, options in _steps(bench, runs=1, items=1):
            call(env, command, **options)
    for env, command, options in _steps(
        bench, runs=bench.pick(100, 2) * scale, items=bench.pick(10, 2) * scale
    ):
        costs[command] = bench.cost(lambda: call(env, command, **options))  # noqa: B023 - called at once
        if bench.quick and front != "library" and command == "append":
            break
    return costs


def _steps(bench, runs, items):
    """Commands in an order in which each finds what it needs. What lies between them is not timed."""
    env = bench.fresh(runs)
    for steps in (_ledger_steps, _memory_steps):
        for command, options in steps(bench, env, items):
            yield env, command, options


def _ledger_steps(bench, env, items):
    folder, chain = bench.directory(), workloads.records(items)
    files, key = [workloads.saved(chain, folder)], chain[0]["idempotency"]["dispatch_key"]
    yield "validate", {"files": files}
    yield "append", {"files": files}
    yield "status", {"key": key}
    yield "log", {"key": key}
    yield "claim", {"key": "deploy/1"}
    yield "confirm", {"key": "deploy/1", "attempt": 1, "outcome": "success"}
    yield "once", {"key": "deploy/2", "run": "true"}
    yield "resolve", {"key": "deploy/2", "attempt": 1, "as_": "cancel", "reason": "Superseded."}
    proof = {"candidate_reference": {"files": [f"src/module_{number}.py" for number in range(10 * items)]}}
    bench.library(env, "append", key="deploy/1", state="candidate_observed", attach=proof)
    yield "evidence", {"key": "deploy/1", "kind": "candidate_reference"}
    yield "list", {}
    yield "recover", {"key_prefix": "deploy/"}
    yield "verify", {}
    yield "retention", {"require": "none"}
    bench.host.arrange("add_ruleset", f"{ledgers.BRANCH}*", "deletion", "non_fast_forward")
    yield "doctor", {}
    yield "report", {"out": folder / "report"}
    yield "widen", {"yes": True}


def _memory_steps(bench, env, items):
    notes = {
        f"notes/{number}.md": f"Finding {number}: {samples.key_of(number)} is flaky.\n" * 40
        for number in range(items)
    }
    bench.host.arrange("commit", "memory/other", notes)
    for level in ("none", "merged"):
        bench.library(env, "memory import", id="triage", from_="memory/other", level=level)
    bench.host.arrange("commit", "memory/theirs", {f"theirs/{path}": text for path, text in notes.items()})
    place = {"id": "triage", "path": bench.directory()}
    yield "memory restore", place
    for path, text in notes.items():
        (place["path"] / path).write_text(text + json.dumps({"seen again": path}) + "\n")
    yield "memory check", place
    yield "memory save", place
    yield "memory log", {"id": "triage"}
    yield "memory forget", {"id": "triage", "file": "notes/0.md", "reason": "It was fixed."}
    yield "memory import", {"id": "triage", "from_": "memory/theirs"}
    theirs = bench.library(env, "memory log", id="triage", file="theirs/notes/0.md").entries[0]
    yield "memory promote", {"id": "triage", "file": theirs.path, "from_": "none", "digest": theirs.digest}
    for number in range(items // 5 + 1):
        bench.host.arrange("add_cache", f"{key_prefix('triage', 'merged', '0' * 8)}{number}")
    yield "memory prune", {"id": "triage"}
