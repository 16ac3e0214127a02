"""Run one workflow with act, as GitHub would run it in the stand-in's repository."""

import itertools
import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.act import namespace
from tests.act.export import VERSION
from tests.act.results import Run
from tests.act.store import Store
from tests.act.tools import ROOT
from tests.standin import accounts, faults

RUNNERS = ("ubuntu-latest", "ubuntu-24.04", "ubuntu-slim", "macos-latest", "windows-latest")

# Other events can only read the default branch's caches.
EVENTS_THAT_SAVE_CACHES = {"push", "workflow_dispatch", "repository_dispatch", "schedule", "delete"}
DEFAULT_REF = "refs/heads/main"

OFFLINE = ["--action-offline-mode", "--pull=false", "--container-daemon-socket=-", "--no-cache-server"]
OFFLINE += ["--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1"]

# act gives a step a terminal, and closes it with output unread if the step fails. Where it cannot open one it
# uses pipes, as GitHub's runner does, and reads them to the end. Only act and its steps see the mount.
NO_TERMINALS = ["unshare", "--mount", "sh", "-c", 'mount --bind /dev/null /dev/ptmx && exec "$@"', "sh"]


@dataclass(frozen=True)
class Machine:
    """What all runs share."""

    act: Path
    path: str
    uv_cache: Path
    action: Path
    third_party: dict


class Act:
    def __init__(self, machine, github, repo, home):
        self._machine, self._github, self._repo, self._home = machine, github, repo, home
        self._run_ids, self._calls = itertools.count(1001), itertools.count(1)
        self.store = Store(home / "store", repo)
        self.actions = dict(machine.third_party)
        for ref in (VERSION.split(".")[0], VERSION):
            self.actions[f"idkmesh/ledger-action@v{ref}"] = machine.action

    def run(
        self,
        workflow,
        *,
        event="push",
        payload=None,
        inputs=None,
        secrets=None,
        vars=None,
        env=None,
        files=None,
        run_id=None,
        attempt=1,
        actor="octocat",
        ref=DEFAULT_REF,
        token=None,
        enterprise=False,
        job=None,
        cache_saves=None,
        check=True,
        timeout=120,
    ):
        assert namespace.is_closed(), "act runs only in the loopback-only namespace"
        home = self._home / f"run-{next(self._calls)}"
        run_id = run_id or next(self._run_ids)
        name, text = _source(workflow)
        checkout = _commit(home / "checkout", {**(files or {}), f".github/workflows/{name}": text})

        context = self._github.env(self._repo, token, enterprise=enterprise)
        context |= self._context(name, run_id=run_id, attempt=attempt, actor=actor, ref=ref)
        secrets = {"GITHUB_TOKEN": context.pop("GITHUB_TOKEN")} | (secrets or {})
        if cache_saves is None:
            cache_saves = event in EVENTS_THAT_SAVE_CACHES or ref != DEFAULT_REF
        context["ACT_CACHE_SAVES"] = "allowed" if cache_saves else "denied"
        (home / "event.json").write_text(json.dumps(_payload(context, actor, payload, inputs)))

        command = [*NO_TERMINALS, self._machine.act, event, "--json", *OFFLINE]
        command += [f"--workflows=.github/workflows/{name}"]
        command += [f"--actor={actor}", f"--eventpath={home}/event.json", f"--action-cache-path={home}/jobs"]
        command += [f"--job={job}"] if job else []
        for flag, values in {
            "platform": dict.fromkeys(RUNNERS, "-self-hosted"),
            "local-repository": self.actions,
            "env": context | (env or {}),
            "secret": secrets,
            "var": vars or {},
        }.items():
            command += [f"--{flag}={key}={value}" for key, value in values.items()]

        with self._in_progress(run_id, attempt):
            output, ok = _execute(command, checkout, self._host_environment(home), timeout)
        run = Run.parse(output, ok=ok, id=run_id)
        print(run.log)  # pytest shows it if the test fails
        assert ok or not check, f"the workflow failed: {run}"
        return run

    @contextmanager
    def _in_progress(self, run_id, attempt):
        """Keep the stand-in's Actions API true to what is happening."""
        self._repo.set_run(run_id, attempt, "in_progress")
        self.store.sync()
        hook = faults.hook(before=self.store.sync, after=self.store.sync)
        live = self._github.inject(hook, on="actions/caches", times=None)
        try:
            yield
        finally:
            live.stop()
            self.store.sync()
            self._repo.set_run(run_id, attempt, "completed")

    def _context(self, workflow, *, run_id, attempt, actor, ref):
        return {
            "SHA_REF": self._repo.head("main") or "",  # act's name for GITHUB_SHA
            "GITHUB_REPOSITORY_ID": self._repo.id,
            "GITHUB_ACTOR_ID": accounts.account(actor)["id"],
            "GITHUB_ACTOR": actor,
            "GITHUB_TRIGGERING_ACTOR": actor,
            "GITHUB_REF": ref,
            "GITHUB_RUN_ID": run_id,
            "GITHUB_RUN_ATTEMPT": attempt,
            "GITHUB_WORKFLOW_REF": f"{self._repo.name}/.github/workflows/{workflow}@{ref}",
            "ACT_STORE": self.store.path,
            "ACT_DEFAULT_REF": DEFAULT_REF,
        }

    def _host_environment(self, home):
        """act hands its own environment to every step, so it gets none of the developer's."""
        return {
            "PATH": self._machine.path,
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "BASH_ENV": str(Path(__file__).with_name("runner.sh")),
            "UV_CACHE_DIR": str(self._machine.uv_cache),
            "UV_OFFLINE": "1",
            "PIP_NO_INDEX": "1",
            "ACT_DISABLE_VERSION_CHECK": "1",
        }


def _source(workflow):
    if isinstance(workflow, str) and "\n" in workflow:
        return "workflow.yml", workflow
    return Path(workflow).name, ROOT / workflow


def _commit(checkout, files):
    for name, content in files.items():
        path = checkout / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path) and content.is_dir():
            shutil.copytree(content, path)
        elif isinstance(content, Path):
            shutil.copy(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for arguments in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Start"]):
        subprocess.run([*git, *arguments], cwd=checkout, env=environment, check=True, capture_output=True)
    return checkout


def _payload(context, actor, payload, inputs):
    owner, name = context["GITHUB_REPOSITORY"].split("/")
    repository = {"full_name": f"{owner}/{name}", "name": name, "owner": {"login": owner}}
    event = {
        "repository": repository | {"default_branch": "main"},
        "sender": {"login": actor, "id": context["GITHUB_ACTOR_ID"], "type": "User"},
    }
    if inputs:
        event["inputs"] = {
            key: value if isinstance(value, str) else json.dumps(value) for key, value in inputs.items()
        }
    return event | (payload or {})


def _execute(command, cwd, environment, timeout):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=cwd, env=environment, encoding="utf-8", **pipes) as act:
        try:
            return act.communicate(timeout=timeout)[0], act.returncode == 0
        except subprocess.TimeoutExpired:
            act.send_signal(signal.SIGINT)  # act then stops its steps
            try:
                output = act.communicate(timeout=10)[0]
            finally:
                act.kill()
            raise AssertionError(f"act was still running after {timeout} s:\n{output}") from None
