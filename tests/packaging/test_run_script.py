"""`./run` on a machine that has no uv yet."""

import shutil
import subprocess

import pytest

from tests.act.tools import ROOT


@pytest.fixture
def run(runner):
    """Runs a copy of the script, whose pinned uv is one that prints its arguments."""
    (runner.bin / "uv").unlink()
    shutil.copy(ROOT / "run", runner.action)
    pin = runner.wheel("uv", {"uv-1.data/scripts/uv": '#!/bin/sh\nprintf "%s\\n" "$@"\n'})
    (runner.action / "entrypoint/uv-requirements.txt").write_text(pin)
    return lambda *command: subprocess.run(
        [runner.action / "run", *command],
        cwd=runner.workspace,
        env=runner.env,
        capture_output=True,
        text=True,
    )


def test_it_fetches_uv_once_and_runs_the_command_from_the_lock(run, runner):
    first = run("ledger-action", "two words")
    expected = ["run", "--frozen", "--project", str(runner.action), "--", "ledger-action", "two words"]
    assert first.stdout.splitlines() == expected
    assert [path.name for path in runner.action.glob(".tools/*")] == ["uv"]

    second = run("pytest", "-x")
    assert second.stderr == ""
    assert "pytest -n auto --dist worksteal -x" in second.stdout.replace("\n", " ")


def test_a_uv_with_another_hash_is_refused(run, runner):
    runner.wheel("uv", {"uv-1.data/scripts/uv": "#!/bin/sh\necho tampered\n"})
    result = run("ledger-action")
    assert (result.returncode, result.stdout) == (1, "")
    assert "Could not install uv" in result.stderr
    assert not list(runner.action.glob(".tools/*"))
