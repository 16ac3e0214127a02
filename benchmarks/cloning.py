"""A baseline: clone, commit and push, and rebase after a lost race, as workflows usually keep state."""

import os
import subprocess

from benchmarks.ledgers import BRANCH
from ledger_action.credentials import basic_auth

TRIES = 5


class Clone:
    """A shallow one. Git offers a token in the URL only once refused, so a header saves two requests."""

    def __init__(self, env, directory, branch=BRANCH, *, token_in_url=False):
        self._directory = directory
        self._settings = {
            "user.name": "github-actions",
            "user.email": "github-actions@localhost",
            "gc.auto": 0,
        }
        url = f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}.git"
        if token_in_url:
            url = url.replace("://", f"://x-access-token:{env['GITHUB_TOKEN']}@")
        else:
            self._settings["http.extraHeader"] = f"AUTHORIZATION: basic {basic_auth(env['GITHUB_TOKEN'])}"
        self._git("clone", "--depth=1", f"--branch={branch}", url, ".")

    def push(self, files):
        """Whether it landed."""
        for path, content in files.items():
            (self._directory / path).parent.mkdir(parents=True, exist_ok=True)
            (self._directory / path).write_bytes(content)
        self._git("add", "--all")
        self._git("commit", "--message=Record")
        for left in reversed(range(TRIES)):
            if self._git("push", check=False):
                return True
            if left:
                self._git("pull", "--rebase")
        return False

    def _git(self, *arguments, check=True):
        settings = [word for name, value in self._settings.items() for word in ("-c", f"{name}={value}")]
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", *settings, *arguments]
        return not subprocess.run(
            command, cwd=self._directory, env=env, capture_output=True, check=check
        ).returncode
