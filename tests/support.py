"""Ways to use the product as its users do, shared by the tests."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ledger_action import Ledger
from ledger_action.runtime import Runtime

BRANCH = "idkmesh-ledger"
CLI = [sys.executable, "-c", "from ledger_action.commands.cli import main; main()"]
ACTION = [sys.executable, "-c", "from ledger_action.commands.action import main; main()"]


class Clock:
    """Time that passes only when the product sleeps, or when a test says so."""

    def __init__(self, start=1_800_000_000.0):
        self.now = start
        self.sleeps = []

    def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.now += seconds

    def runtime(self):
        return Runtime(wall_clock=lambda: self.now, monotonic=lambda: self.now, sleep=self.sleep)


def job(run=100, attempt=1, name="work", runner="one", step="step", actor="octocat", event="issues"):
    """The variables of a workflow step."""
    return {
        "GITHUB_RUN_ID": str(run),
        "GITHUB_RUN_ATTEMPT": str(attempt),
        "GITHUB_JOB": name,
        "GITHUB_ACTION": step,
        "GITHUB_ACTOR": actor,
        "GITHUB_ACTOR_ID": "583231",
        "GITHUB_EVENT_NAME": event,
        "GITHUB_SHA": "a" * 40,
        "RUNNER_NAME": runner,
    }


def open_ledger(env, clock=None, **options):
    """A ledger whose waits cost no real time. `env` is usually `github.env(repo)`, perhaps `| job()`."""
    return Ledger(env={**os.environ, **env}, runtime=(clock or Clock()).runtime(), **options)


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str
    outputs: dict | None = None
    summary: str = ""

    @property
    def json(self):
        return json.loads(self.stdout)


def cli(*arguments, env=None, stdin=b"", cwd=None):
    """Run the command line in a process of its own."""
    return _run([*CLI, *map(str, arguments)], env or {}, stdin, cwd)


def action(directory, inputs, env=None, which="ledger", **undeclared):
    """Run the action's Python in `directory` as its entry point would. `tests/act` uses a real runner."""
    output, summary = Path(directory, ".step-output"), Path(directory, ".step-summary")
    output.write_text("")
    summary.write_text("")
    env = dict(env or {})
    inputs = {"token": env.pop("GITHUB_TOKEN", ""), **inputs}
    declared = {name.replace("_", "-"): str(value) for name, value in inputs.items()}
    env["LEDGER_INPUT__ALL"] = json.dumps(declared | undeclared, ensure_ascii=False)
    env |= {f"LEDGER_INPUT_{name.upper().replace('-', '_')}": str(value) for name, value in inputs.items()}
    env |= {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary), "RUNNER_TEMP": str(directory)}
    ran = _run([*ACTION, which], env | {"GITHUB_ACTIONS": "true"}, b"", directory)
    ran.outputs, ran.summary = {}, summary.read_text()
    lines = iter(output.read_text().split("\n")[:-1])
    for line in lines:
        name, _, delimiter = line.partition("<<")
        ran.outputs[name] = "\n".join(iter(lines.__next__, delimiter))
    return ran


def _run(command, env, stdin, cwd):
    done = subprocess.run(command, env={**os.environ, **env}, input=stdin, cwd=cwd, capture_output=True)
    return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())
