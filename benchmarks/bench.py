"""What every benchmark is given: a stand-in, scratch space, and the three ways to call a command."""

import keyword
import os
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks import hosting
from ledger_action import Ledger, Memory
from tests.act import export
from tests.standin import MODEL_LATENCY, Latency
from tests.support import CLI, job

_POSITIONAL = ("files", "file")
_OPENS_A_MEMORY = ("id", "level")


@dataclass
class Bench:
    """With `quick`, all is tiny and nothing waits: that shows that a benchmark runs, and measures nothing."""

    host: hosting.Host
    scratch: Path
    quick: bool
    registry_env: dict[str, str]  # for installers, which need the package index

    def pick(self, full, quick):
        return quick if self.quick else full

    def directory(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def fresh(self, runs, **shape):
        """A new repository with a ledger of this many runs, and the variables of a step that uses it."""
        return self.host.fresh(runs, **shape) | job(event="schedule") | {"RUNNER_TEMP": str(self.job)}

    def cost(self, call, *, waiting=True):
        return hosting.cost_of(call, self.host, MODEL_LATENCY if waiting and not self.quick else Latency())

    def warm_up(self, call, *arguments, **options):
        """The first call compiles what it imports, and may have a branch to make."""
        if not self.quick:
            call(*arguments, **options)

    def typical(self, measure, times=5):
        """Of several results that each start with their seconds, the median one."""
        results = sorted(measure(number) for number in range(self.pick(times, 1)))
        return results[len(results) // 2]

    def library(self, env, command, **options):
        name, env = command.removeprefix("memory "), {**os.environ, **env}
        if name == command:
            return getattr(Ledger(env=env), name)(*options.pop("files", ()), **options)
        opening = {key: options.pop(key) for key in _OPENS_A_MEMORY if key in options}
        return getattr(Memory(env=env, **opening), name + "_" * keyword.iskeyword(name))(**options)

    def command_line(self, env, command, **options):
        arguments = command.split()
        for name, value in options.items():
            if name in _POSITIONAL:
                arguments += _items(value)
            else:
                flag = f"--{_kebab(name)}"
                arguments += [flag] if value is True else [f"{flag}={item}" for item in _items(value)]
        run([*CLI, *arguments], {**os.environ, **env}, self.scratch)

    def action(self, env, command, **options):
        name, env = command.removeprefix("memory "), self.runner | env
        inputs = {"command": name, "token": env.pop("GITHUB_TOKEN", ""), **options}
        for key, value in inputs.items():
            env[f"LEDGER_INPUT_{key.rstrip('_').upper()}"] = "\n".join(_items(value))
        for variable in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            Path(env[variable]).write_text("")
        which = "ledger" if name == command else "memory"
        run(["bash", self.download / "entrypoint" / "run.sh", which], env, self.scratch)

    @cached_property
    def offline(self):
        return {"UV_CACHE_DIR": str(export.warm_uv_cache(self.registry_env)), "UV_OFFLINE": "1"}

    @cached_property
    def download(self):
        return export.export_action(self.scratch / "action")

    @cached_property
    def runner(self):
        return {
            "PATH": export.runner_path(self.scratch / "bin", "uv", "git"),
            "HOME": str(self.scratch),
            "GITHUB_ACTIONS": "true",
            "GITHUB_OUTPUT": str(self.scratch / "outputs"),
            "GITHUB_STEP_SUMMARY": str(self.scratch / "summary"),
        }

    @cached_property
    def job(self):
        """The RUNNER_TEMP of a job whose first step has run."""
        temporary = self.directory()
        self.action(self.offline | {"RUNNER_TEMP": str(temporary)}, "validate", records="[]")
        return temporary


def run(command, env, cwd, stdin=b""):
    done = subprocess.run(command, env=env, cwd=cwd, input=stdin, capture_output=True)
    assert done.returncode == 0, (command, done.stdout[-2000:].decode(), done.stderr[-2000:].decode())


def _items(value):
    return [str(item) for item in (value if isinstance(value, list) else [value])]


def _kebab(name):
    return name.rstrip("_").replace("_", "-")
