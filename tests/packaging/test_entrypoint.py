"""entrypoint/ finds a Python and becomes the action, and the caller's job is none the wiser."""

import json
import signal
from pathlib import Path

import pytest

from tests.act.export import PYTHON
from tests.act.tools import require


def test_the_action_gets_its_argument_and_the_callers_directory(runner):
    seen = runner.step()
    assert (seen["argv"], seen["cwd"]) == (["ledger"], str(runner.workspace))
    assert Path(seen["action"]).is_relative_to(runner.action)
    assert Path(seen["dependency"]).is_relative_to(runner.temp)
    assert not list(runner.installs()[0].glob("rich*"))


def test_a_signal_to_the_step_reaches_the_action(runner):
    with runner.start(WAIT="1") as step:
        assert json.loads(step.stdout.readline())["pid"] == step.pid
        assert step.stdout.readline() == "waiting\n"
        step.send_signal(signal.SIGINT)
        assert step.wait(timeout=30) == 3


@pytest.mark.parametrize(
    "env",
    [{}, {"LC_CTYPE": "C", "MSYS2_ENV_CONV_EXCL": "A;B", "PYTHONPATH": "/a", "found": "x", "candidate": ""}],
)
def test_the_callers_environment_arrives_unchanged(runner, env):
    runner.program("python3", 'PATH="/shim:$PATH" exec "$real" "$@"')
    for _ in ("first step", "later step"):
        seen = runner.step(**env)["env"]
        set_by_any_bash = ("PWD", "SHLVL", "_")
        assert {name: seen[name] for name in seen if name not in set_by_any_bash} == runner.env | env


def test_nothing_in_the_workspace_is_run_read_or_changed(runner):
    traps = ["ledger_action/__init__.py", "rfc8785.py", "install.py", "json.py", "sitecustomize.py", "pip.py"]
    traps += ["uv.toml", "pyproject.toml", ".python-version", "python3", "uv"]
    for name in traps:
        trap = runner.workspace / name
        trap.parent.mkdir(exist_ok=True)
        trap.write_text(f"#!/bin/sh\n: > '{runner.workspace}/sprung'; exit 9\n")
        trap.chmod(0o755)
    before = sorted(runner.workspace.rglob("*"))
    runner.step(
        PATH=f".:{runner.env['PATH']}",
        PYTHONPATH=str(runner.workspace),
        UV_CONFIG_FILE=str(runner.workspace / "uv.toml"),
        UV_PROJECT_ENVIRONMENT=str(runner.workspace / ".venv"),
    )
    assert sorted(runner.workspace.rglob("*")) == before


def test_bytecode_is_kept_but_never_in_the_workspace(runner):
    assert Path(runner.step(PYTHONDONTWRITEBYTECODE="1")["bytecode"]).exists()
    checked_out = runner.add_action(runner.workspace / "action")
    assert Path(runner.step(checked_out)["bytecode"]).exists()
    assert not list(runner.workspace.rglob("__pycache__"))


def test_a_later_step_neither_searches_nor_installs(runner):
    first = runner.step()
    assert runner.step(PATH="/nowhere")["dependency"] == first["dependency"]


def test_an_old_python_is_passed_over(runner):
    runner.program("python3", "exit 1")
    runner.program("python", 'exec "$real" "$@"')
    runner.step(PATH=only(runner, "mkdir", "mv"))
    assert len(runner.installs()) == 1


def test_the_tool_cache_serves_when_path_has_no_python(runner, tmp_path):
    runner.program("python3", "exit 1")
    cached = tmp_path / "tools/Python/3.12.0/x64/bin/python3"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(PYTHON)
    runner.step(PATH=only(runner, "mkdir", "mv"), RUNNER_TOOL_CACHE=str(tmp_path / "tools"))
    assert len(runner.installs()) == 1


def test_no_python_is_one_plain_error(runner):
    runner.program("python3", "exit 1")
    (line,) = runner.failure(PATH=only(runner), RUNNER_TOOL_CACHE="/nowhere").splitlines()
    assert line.startswith("::error")
    assert "actions/setup-python" in line


def test_outside_a_runner_it_points_to_the_command_line(runner):
    assert "use the ledger-action command" in runner.failure(RUNNER_TEMP="")


def only(runner, *programs):
    """A PATH without the system's directories, and so without its Python."""
    for program in programs:
        (runner.bin / program).symlink_to(require(program))
    return str(runner.bin)
