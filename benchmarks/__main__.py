"""Measure ledger-action beside two baselines on the GitHub stand-in, and print Markdown tables."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import commands, crowds, hosting, remembering, report, scale, starting, writing
from benchmarks.bench import Bench
from benchmarks.tables import Table, placed

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
BENCHMARKS = {
    "once": writing.once,
    "run": writing.whole_run,
    "batches": writing.batches,
    "crowds": crowds.crowds,
    "quotas": crowds.quotas,
    "later-step": starting.later_step,
    "first-step": starting.first_step,
    "commands": commands.commands,
    "widened": scale.widened,
    "recover": scale.recovery,
    "scans": scale.scans,
    "memory": remembering.memory,
    "report": report.report,  # it alone needs Chromium
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)}; default: all")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--quick", action="store_true", help="only show that they run: the figures mean nothing"
    )
    mode.add_argument("--write", action="store_true", help="also put the tables into docs/performance.md")
    given = parser.parse_args()
    if unknown := set(given.names) - BENCHMARKS.keys():
        parser.error(
            f"no benchmark is called {', '.join(sorted(unknown))}; choose from {', '.join(BENCHMARKS)}"
        )

    registry_env = dict(os.environ)
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_", "RUNNER_", "LEDGER_"))]:
        del os.environ[name], registry_env[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every process would compile all that it imports

    missed = []
    for table in measure(given.names or BENCHMARKS, given.quick, registry_env):
        print(f"## {table.name}\n\n{table}\n", flush=True)
        missed += [f"{table.name}: {row}" for row in table.misses]
        if given.write:
            PAGE.write_text(placed(table, PAGE.read_text("utf-8")), "utf-8")
    if given.quick:
        print("A quick run measures nothing, so no target was really met or missed.")
    else:
        print("\n- ".join(["Missed targets:", *missed]) if missed else "Every target was met.")


def measure(names, quick, registry_env):
    yield _machine()
    with tempfile.TemporaryDirectory() as scratch, hosting.hosted(Path(scratch, "github")) as host:
        bench = Bench(host, Path(scratch), quick, registry_env)
        for name in names:
            began = time.perf_counter()
            yield from BENCHMARKS[name](bench)
            print(f"({name} took {time.perf_counter() - began:.0f} s)", file=sys.stderr)


def _machine():
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )
    git = subprocess.run(["git", "--version"], capture_output=True, text=True, check=True).stdout.split()[2]
    table = Table("machine", ("Processor", "Cores", "System", "Python", "Git"))
    table.add(
        model, os.cpu_count(), f"{platform.system()} {platform.machine()}", platform.python_version(), git
    )
    return table


if __name__ == "__main__":
    main()
