"""The release script, against a Git remote on disk."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.act.tools import ROOT

WORKFLOW = """\
      - uses: idkmesh/ledger-action@v{0}
      - uses: idkmesh/ledger-action/memory@v{0}
      - uses: someone/else@v0.1.0
"""
NO_GIT_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Clone:
    def __init__(self, home):
        self.path, self.remote = home / "clone", home / "remote.git"
        self.workflow = self.path / ".github/workflows/append.yml"
        self.workflow.parent.mkdir(parents=True)
        self.workflow.write_text(WORKFLOW.format("0"))
        for name in ("pyproject.toml", "uv.lock"):
            shutil.copy(ROOT / name, self.path)
        self.git("init", "--bare", "--initial-branch=main", self.remote)
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", self.remote)

    def _run(self, *command):
        return subprocess.run(
            command, cwd=self.path, env=os.environ | NO_GIT_CONFIG, capture_output=True, text=True
        )

    def git(self, *arguments):
        result = self._run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def release(self, *arguments):
        return self._run(sys.executable, ROOT / ".github/scripts/release.py", *arguments)

    def commit(self, *, push=True):
        self.git("add", ".")
        self.git("commit", "--allow-empty", "--message=Change")
        if push:
            self.git("push", "origin", "main")
        return self.git("rev-parse", "HEAD")

    def prepare(self, version):
        assert self.release("prepare", version).returncode == 0
        return self.commit()

    def tags(self):
        lines = self.git("ls-remote", "--tags", "origin").splitlines()
        return {ref.removeprefix("refs/tags/"): commit for commit, ref in map(str.split, lines)}

    def refusal(self):
        before = self.tags()
        result = self.release("publish")
        assert (result.returncode, self.tags()) == (1, before)
        return result.stderr


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path)
    clone.first = clone.prepare("90.9.0")
    assert clone.release("publish").stdout == "v90.9.0\n"
    return clone


def test_a_release_adds_its_tag_and_moves_the_major_one(clone):
    second = clone.prepare("90.10.0")
    assert clone.release("publish").stdout == "v90.10.0\n"
    assert clone.tags() == {"v90.9.0": clone.first, "v90.10.0": second, "v90": second}
    assert clone.workflow.read_text() == WORKFLOW.format("90.10.0")
    assert clone.git("diff", "--numstat", "HEAD~", "--", "uv.lock") == "1\t1\tuv.lock"


def test_a_new_major_version_leaves_the_old_major_tag(clone):
    second = clone.prepare("91.0.0")
    clone.release("publish")
    assert (clone.tags()["v90"], clone.tags()["v91"]) == (clone.first, second)


def test_publishing_can_be_run_again(clone):
    assert clone.release("publish").stdout == "v90.9.0\n"


def test_an_exact_tag_never_moves(clone):
    clone.commit()
    assert "already released from another commit" in clone.refusal()


def test_the_major_tag_never_moves_back(clone):
    clone.prepare("90.10.0")
    clone.release("publish")
    clone.git("checkout", clone.first)
    assert "never moves back" in clone.refusal()


def test_a_workflow_on_another_version_stops_the_release(clone):
    clone.prepare("90.10.0")
    clone.workflow.write_text(WORKFLOW.format("90"))
    clone.commit()
    assert "append.yml" in clone.refusal()


def test_only_what_is_merged_is_released(clone):
    clone.release("prepare", "90.10.0")
    assert "uncommitted" in clone.refusal()
    clone.commit(push=False)
    assert "not on the default branch" in clone.refusal()


def test_the_major_tag_stays_if_the_exact_one_is_refused(clone):
    clone.prepare("90.10.0")
    hook = clone.remote / "hooks/update"
    hook.write_text('#!/bin/sh\ntest "$1" != refs/tags/v90.10.0\n')
    hook.chmod(0o755)
    assert "git push failed" in clone.refusal()


@pytest.mark.parametrize("version", ["v90.10.0", "90.10", "90.8.0"])
def test_a_bad_version_changes_nothing(clone, version):
    result = clone.release("prepare", version)
    assert result.returncode == 1
    assert version in result.stderr
    assert clone.git("status", "--porcelain") == ""
