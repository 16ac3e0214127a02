"""A runner's directories, and the real entry point in front of an action that reports what it sees."""

import hashlib
import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.act.export import PYTHON, export_action, runner_path
from tests.act.tools import require

REPORTER = """\
import json, os, signal, sys, time

def main():
    import rfc8785
    seen = {"argv": sys.argv[1:], "env": dict(os.environ), "pid": os.getpid(), "cwd": os.getcwd()}
    seen |= {"action": __file__, "bytecode": __spec__.cached, "dependency": rfc8785.__file__}
    print(json.dumps(seen))
    if "WAIT" in os.environ:
        signal.signal(signal.SIGINT, lambda *_: sys.exit(3))
        print("waiting")
        time.sleep(30)
"""


class Runner:
    def __init__(self, home, uv_cache):
        self.workspace, self.temp, self.bin = home / "workspace", home / "runner temp", home / "bin"
        self.workspace.mkdir()
        self.temp.mkdir()
        self.action = self.add_action(home / "the action")
        self.env = {
            "PATH": runner_path(self.bin, "uv"),
            "HOME": str(home),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.temp),
            "LEDGER_INPUT_TOKEN": "the-token",
            "UV_CACHE_DIR": str(uv_cache),
            "UV_OFFLINE": "1",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(home / "wheels"),
        }

    @staticmethod
    def add_action(directory):
        source = export_action(directory) / "src/ledger_action"
        (source / "commands").mkdir(exist_ok=True)
        for package in (source, source / "commands"):
            (package / "__init__.py").write_text("")
        (source / "commands/action.py").write_text(REPORTER)
        return directory

    def program(self, name, script):
        """Put a shell script on PATH. `$real` is the program that it hides."""
        (self.bin / name).unlink(missing_ok=True)
        real = require("uv") if name == "uv" else PYTHON
        (self.bin / name).write_text(f"#!/bin/sh\nreal='{real}'\n{script}\n")
        (self.bin / name).chmod(0o755)

    def wheel(self, name, files):
        """Put a wheel where the runner's pip looks, and return its pinned requirement."""
        path = Path(self.env["PIP_FIND_LINKS"], f"{name}-1-py3-none-any.whl")
        path.parent.mkdir(exist_ok=True)
        files = files | {
            f"{name}-1.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
            f"{name}-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{name}-1.dist-info/RECORD": "",
        }
        with zipfile.ZipFile(path, "w") as archive:
            for member, text in files.items():
                info = zipfile.ZipInfo(member)
                info.external_attr = 0o100755 << 16
                archive.writestr(info, text)
        return f"{name}==1 --hash=sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}\n"

    def start(self, action=None, **env):
        return subprocess.Popen(
            [require("bash"), f"{action or self.action}/entrypoint/run.sh", "ledger"],
            cwd=self.workspace,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def step(self, action=None, **env):
        process = self.start(action, **env)
        output, _ = process.communicate(timeout=120)
        assert process.returncode == 0, output
        return json.loads(output)

    def failure(self, **env):
        process = self.start(**env)
        output, _ = process.communicate(timeout=120)
        assert process.returncode == 1, output
        return output

    def installs(self):
        return list(self.temp.glob("ledger-action/packages-*"))


@pytest.fixture
def runner(tmp_path, uv_cache):
    if os.name == "nt":
        pytest.skip("the live smoke workflow covers Windows")
    return Runner(tmp_path, uv_cache)
