"""Read the environment: which GitHub, which token, and who is calling from where."""

import json
import re
import socket
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ledger_action import credentials
from ledger_action.errors import UsageError, quoted
from ledger_action.records.canonical import text_hash
from ledger_action.runs.origin import GHOST, Caller, Origin

_TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")
_TRIGGERS = {
    "": "system",
    "issues": "issue",
    "issue_comment": "issue",
    "schedule": "schedule",
    "workflow_dispatch": "workflow_dispatch",
}
_HOSTED_API = re.compile(r"^(https?://)api\.(github\.com|[\w-]+\.ghe\.com)$")
_URL = re.compile(r"https?://(?:[\w.-]+|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?(?:/[\w./~-]*)?")
_REVISION = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_REPOSITORY = re.compile(r"(?!\.+/)[A-Za-z0-9_.-]+/(?!\.+$)[A-Za-z0-9_.-]+")


@dataclass(frozen=True)
class Hosts:
    server: str
    api: str
    graphql: str


class Context:
    """The environment of a workflow step or of a terminal, read as far as it is needed."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        for name in _TOKEN_VARIABLES:
            credentials.protect(self.get(name))

    def get(self, name: str) -> str:
        return self.env.get(name, "").strip()

    @property
    def token(self) -> str | None:
        return next(filter(None, map(self.get, _TOKEN_VARIABLES)), None)

    @cached_property
    def hosts(self) -> Hosts:
        """Those not given follow from those that are, so a token never goes to another GitHub."""
        server, api, graphql = (self.get(f"GITHUB_{n}_URL").rstrip("/") for n in ("SERVER", "API", "GRAPHQL"))
        if not api and graphql:
            api = re.sub(r"/api$", "/api/v3", graphql.removesuffix("/graphql"))
        server = server or _HOSTED_API.sub(r"\1\2", api).removesuffix("/api/v3") or "https://github.com"
        if not api:
            hosted = server.endswith(("://github.com", ".ghe.com"))
            api = server.replace("://", "://api.") if hosted else f"{server}/api/v3"
        hosts = Hosts(server, api, graphql or api.removesuffix("/v3") + "/graphql")
        if not all(map(_URL.fullmatch, (hosts.server, hosts.api, hosts.graphql))):
            # Not quoted, since a URL can hold a password.
            raise UsageError(
                "invalid_option",
                "GITHUB_SERVER_URL, GITHUB_API_URL and GITHUB_GRAPHQL_URL must be plain URLs, such as"
                " https://github.example.com/api/v3, with no login in them.",
            )
        return hosts

    @cached_property
    def _event(self) -> Any:
        try:
            return json.loads(Path(self.get("GITHUB_EVENT_PATH")).read_bytes())
        except (OSError, ValueError):
            return {}

    def event(self, *path: str) -> Any:
        """A value from the event's payload, or None."""
        value = self._event
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    @property
    def token_is_a_forks(self) -> bool:
        if self.get("GITHUB_EVENT_NAME") == "pull_request_target" or not self.event("pull_request", "head"):
            return False
        head, base = (self.event("pull_request", end, "repo", "full_name") for end in ("head", "base"))
        return bool(head != base)

    @cached_property
    def caller(self) -> Caller:
        return Caller(
            origin=self._origin(),
            repository=self._workflow_repository(),
            actor=self._actor(),
            trigger=_TRIGGERS.get(self.get("GITHUB_EVENT_NAME"), "webhook"),
            revision=cache(self._revision),
        )

    def default_repository(self) -> str | None:
        """The workflow's repository, else the one that this clone came from."""
        if repository := self._workflow_repository():
            return repository
        host = re.escape(urlsplit(self.hosts.server).hostname or "")
        remotes = self.git("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        for remote in sorted(remotes, key=lambda line: not line.startswith("remote.origin.")):
            if found := re.search(rf"[/@]{host}(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", remote):
                return found[1]
        return None

    def git(self, *arguments: str) -> str:
        """Ask Git about the current directory. No Git, or no clone, is an empty answer."""
        try:
            env = without_tokens(self.env)
            done = subprocess.run(["git", *arguments], env=env, capture_output=True, check=False)
        except OSError:
            return ""
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""

    def _workflow_repository(self) -> str | None:
        return repository_name(name) if (name := self.get("GITHUB_REPOSITORY")) else None

    def _origin(self) -> Origin:
        def hashed(*parts: str) -> str:
            return text_hash("\n".join(parts))

        run, attempt = self.get("GITHUB_RUN_ID"), self.get("GITHUB_RUN_ATTEMPT")
        if not run.isdecimal():
            return Origin(hashed(socket.gethostname())[:8])
        job = self.get("GITHUB_JOB")
        leg = self.get("LEDGER_JOB_INDEX")  # the legs of a matrix share a job name
        machine = map(self.get, ("RUNNER_NAME", "RUNNER_TEMP", "RUNNER_TRACKING_ID"))
        return Origin(
            runner=hashed(job, socket.gethostname(), *machine)[:8],
            repository=self._workflow_repository() or "",
            run=int(run),
            attempt=int(attempt) if attempt.isdecimal() else 1,
            job=re.sub(r"[^A-Za-z0-9_-]", "_", job),
            step=hashed(job, leg, self.get("GITHUB_ACTION"))[:6],
        )

    def _actor(self) -> dict[str, Any]:
        login = self.get("GITHUB_ACTOR")
        number = self.get("GITHUB_ACTOR_ID")
        if login and not number and self.event("sender", "login") == login:
            number = str(self.event("sender", "id"))
        known = number.isdecimal() and int(number) > 0
        return {
            "github_actor_id": int(number) if known else GHOST["github_actor_id"],
            "login": login or "ghost",
        }

    def _revision(self) -> str:
        """The event's own commit: for a pull request, `GITHUB_SHA` is a merge that will not last."""
        heads = (("pull_request", "head", "sha"), ("workflow_run", "head_sha"), ("merge_group", "head_sha"))
        for given in (*(self.event(*path) for path in heads), self.get("GITHUB_SHA").lower()):
            if _REVISION.fullmatch(str(given)):
                return str(given)
        return self.git("rev-parse", "--verify", "--quiet", "HEAD") or "0" * 40


def repository_name(text: str) -> str:
    if not _REPOSITORY.fullmatch(name := text.strip()):
        raise UsageError("invalid_option", f"The repository must be written OWNER/NAME, not {quoted(text)}.")
    return name


def without_tokens(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _TOKEN_VARIABLES}
