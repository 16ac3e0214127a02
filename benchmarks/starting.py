"""What a step costs before it can do its work: the imports of every step, and the install of the first."""

import shutil
import statistics
import time
from functools import partial

from benchmarks import samples
from benchmarks.bench import run
from benchmarks.tables import Table, duration, verdict
from tests.act import export

_BARE_IMPORT = "import sys; sys.path += sys.argv[1:]; import gql, jsonschema"


def later_step(bench):
    """Whole steps against a stand-in that answers at once, so a little more than start-up is counted."""
    env = bench.fresh(1)
    bench.warm_up(bench.action, env, "once", key="first", run="true")
    packages = next(bench.job.glob("ledger-action/packages-*"))
    bare = [export.PYTHON, "-I", "-S", "-c", _BARE_IMPORT, packages]
    calls = {
        "Python importing gql and jsonschema": lambda _: run(bare, {}, bench.scratch),
        "`append`": lambda n: bench.action(env, "append", key=f"append/{n}", state="proposed"),
        "`claim`": lambda n: bench.action(env, "claim", key=f"claim/{n}"),
        "`status`": lambda _: bench.action(env, "status", key=samples.key_of(0)),
    }
    # In rounds, so that a busy moment slows all of them alike.
    rounds = [
        [bench.cost(partial(call, number), waiting=False) for call in calls.values()]
        for number in range(bench.pick(15, 1))
    ]
    seconds = [statistics.median(cost.cpu for cost in costs) for costs in zip(*rounds, strict=True)]
    table = Table("later-step", ("A later step", "CPU time", "Target"))
    for name, taken in zip(calls, seconds, strict=True):
        ratio = taken / seconds[0]
        target = verdict(f"{ratio:.2f} times the import, 1.3 allowed", ratio <= 1.3) if table.rows else ""
        table.add(name, f"{taken * 1000:.0f} ms", target)
    return [table]


def first_step(bench):
    """From an empty cache and no bytecode, to the end of a first `append`. It needs the package index."""
    table = Table("first-step", ("The first step of a job", "Time", "Target"))

    def timed(call, *arguments):
        def measure(_):
            for bytecode in bench.pick(list(bench.download.rglob("__pycache__")), []):
                shutil.rmtree(bytecode)
            env, home = bench.fresh(1), bench.directory()
            env |= {
                "RUNNER_TEMP": str(home),
                "UV_CACHE_DIR": str(home / "uv"),
                "PIP_CACHE_DIR": str(home / "pip"),
            }
            began = time.perf_counter()
            call(bench.runner | bench.registry_env | env, home, *arguments)
            return time.perf_counter() - began

        return bench.typical(measure, 3)

    def by_action(env, home, *programs):
        env |= bench.offline if bench.quick else {}
        bench.action(env | {"PATH": export.runner_path(home / "bin", *programs)}, "append", key="first")

    def by_pip(env, home):
        python = home / "venv" / "bin" / "python"
        run([export.PYTHON, "-m", "venv", home / "venv"], env, home)
        pins = bench.download / "entrypoint" / "requirements.txt"
        # The pins are complete, and an older pip would look for a newer `pyjwt[crypto]` than the pinned one.
        run([python, "-m", "pip", "install", "--no-deps", "--require-hashes", "-r", pins], env, home)
        program = "from ledger_action.commands.cli import main; main()"
        run(
            [python, "-c", program, "append", "--key=first"],
            env | {"PYTHONPATH": str(bench.download / "src")},
            home,
        )

    if bench.quick:
        table.add("The action, from a warm cache", duration(timed(by_action, "uv")))
        return [table]
    baseline = timed(by_pip)
    for name, programs in (("with uv on `PATH`", ["uv"]), ("with only Python and pip", [])):
        seconds = timed(by_action, *programs)
        ratio = baseline / seconds
        table.add(
            f"The action, {name}",
            duration(seconds),
            verdict(f"{ratio:.1f} times as fast, 3 wanted", ratio >= 3),
        )
    table.add("`venv` and `pip install` of the same dependencies", duration(baseline))
    return [table]
