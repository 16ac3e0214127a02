"""The lines that `recover` prints work when they are pasted into a shell."""

import os
import shlex
import subprocess

import pytest

from tests.dispatch.scenes import (
    HOUR,
    KEY,
    attempted,
    commit,
    failed_after_submission,
    lone_admission,
    refusal,
    times_out,
)
from tests.support import CLI, Clock, cli, open_ledger

ODD_KEY = """--it's "$(touch pwned)" `touch pwned` ünï; #7"""


def paste(line, directory, env=None):
    script = f'ledger-action() {{ {shlex.join(CLI)} "$@"; }}\n{line}'
    env = os.environ | (env or {})
    done = subprocess.run(["bash", "-c", script], cwd=directory, env=env, capture_output=True, text=True)
    assert not (directory / "pwned").exists()
    return done


def line_for(verdict, remedies):
    (line,) = (line for line in remedies if f" --as {verdict} " in line)
    return line


@pytest.mark.parametrize(
    ("scene", "verdict", "next_claim"),
    [
        (lambda world: attempted(world.step(), times_out, ODD_KEY), "submitted", "done"),
        (lambda world: attempted(world.step(), times_out, ODD_KEY), "not-submitted", "claimed"),
        (lambda world: failed_after_submission(world.step(), ODD_KEY, retryable=False), "retry", "claimed"),
    ],
)
def test_a_pasted_line_settles_the_run(
    github, repo, world, plant, step, tmp_path, scene, verdict, next_claim
):
    world.timeline.now = 1_700_000_000  # long ago by the real clock too, so nothing is left of `settle`
    scene(world)
    plant(world)
    (run,) = refusal("needs_person", step(999).recover).result.runs
    assert run.owner_url == f"{github.url}/{repo.name}/actions/runs/100/attempts/1"
    assert run.remedies[-1] == f"gh run rerun 100 --repo {repo.name}"

    at_a_terminal = github.env(repo) | {"GITHUB_REPOSITORY": ""}
    done = paste(line_for(verdict, run.remedies), tmp_path, at_a_terminal)

    assert done.returncode == 0, done.stderr
    ticket = step(attempt=2).claim(ODD_KEY)
    assert (ticket.outcome, ticket.external_run_id) == (next_claim, None)


def test_the_printed_line_names_a_local_ledger_and_its_branch_from_any_directory(tmp_path):
    store = {"local": tmp_path / "my ledger", "branch": "runs"}
    open_ledger({}, Clock(1_700_000_000), **store).append(key=ODD_KEY, state="admitted")
    scan = cli("recover", "--local", "my ledger", "--branch", "runs", cwd=tmp_path)
    assert scan.status == 3

    (elsewhere := tmp_path / "elsewhere").mkdir()
    done = paste(line_for("cancel", scan.stdout.splitlines()), elsewhere)

    assert done.returncode == 0, done.stderr
    assert open_ledger({}, **store).status(key=ODD_KEY).state == "cancelled"


def test_a_line_vouches_for_the_owner_only_after_grace(world):
    world.step().claim(KEY)
    world.step(101).append(key=KEY, state="attempt_failed")
    assert "--owner-gone" not in line_for("not-submitted", world.terminal().status(key=KEY).remedies)
    world.timeline.sleep(7 * HOUR)
    assert "--owner-gone" in line_for("not-submitted", world.terminal().status(key=KEY).remedies)


def test_a_key_that_cannot_be_typed_is_replaced_by_the_run_id(world, plant, step, clock):
    commit(world, lone_admission("two\nlines"))
    plant(world)
    clock.now += 7 * HOUR
    (run,) = refusal("needs_person", step().recover).result.runs
    assert "--run-id theirs/1 --as" in line_for("submitted", run.remedies)
