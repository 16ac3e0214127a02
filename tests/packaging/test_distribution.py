"""Installed outside the checkout, with an empty home, the main job runs."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.act.tools import ROOT, require


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository with what a clone would have, uncommitted work included."""
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    for step in (["init"], ["add", "."], ["commit", "-m", "Source"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *step, cwd=copy)
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_main_job_runs_once_installed(route, source, tmp_path, registry_env):
    uv, venv, home = require("uv"), tmp_path / "venv", tmp_path / "home"
    package = f"git+{source.as_uri()}"
    if route == "wheel":
        run(uv, "build", "--wheel", "--out-dir", tmp_path, source, env=registry_env)
        (package,) = tmp_path.glob("*.whl")
        assert "ledger_action/py.typed" in zipfile.ZipFile(package).namelist()
    run(uv, "venv", "--python", sys.executable, venv, env=registry_env)
    run(uv, "pip", "install", "--python", venv, package, env=registry_env)
    shutil.rmtree(source)

    home.mkdir()
    bare = {"cwd": home, "env": {"HOME": str(home), "PATH": f"{venv / 'bin'}:/usr/bin:/bin"}}
    appended = run("ledger-action", "append", ROOT / "examples/records", "--local", "demo", "--json", **bare)
    assert [record["outcome"] for record in json.loads(appended)["records"]] == ["appended"] * 4
    built = run("ledger-action", "report", "--out", "site", "--local", "demo", "--json", **bare)
    assert json.loads(built)["verified"]
