"""One memory, as one caller has opened it."""

import logging
import re
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from ledger_action.errors import Refused, UsageError, quoted
from ledger_action.github.client import GitHub
from ledger_action.github.comments import Thread
from ledger_action.github.context import Context
from ledger_action.github.failures import Declined
from ledger_action.github.patience import Patience
from ledger_action.memory import disk, trust
from ledger_action.memory.levels import MERGED, lowest
from ledger_action.memory.retractions import Stamp
from ledger_action.memory.stores.branch import BranchCarrier
from ledger_action.memory.stores.cache import CacheCarrier
from ledger_action.memory.stores.carrier import Carrier
from ledger_action.memory.stores.comment import CommentCarrier
from ledger_action.records.canonical import format_time, text_hash
from ledger_action.runtime import Runtime
from ledger_action.storage.hosted import GitHubStore
from ledger_action.storage.local import LocalStore
from ledger_action.storage.opening import open_store

log = logging.getLogger("ledger_action")

File = str | PathLike[str]

STORES = ("branch", "comment", "cache")


@dataclass(frozen=True)
class Session:
    given_id: str | None
    store: str
    given_level: str | None
    trusted_users: frozenset[str]
    repo: str | None
    local: File | None
    branch_prefix: str
    issue: int | None
    cache_dir: File | None
    timeout: float
    context: Context
    runtime: Runtime
    token: str | None

    def __repr__(self) -> str:
        return f"<Session {self.store} {self.given_id}>"  # without the token

    @property
    def id(self) -> str:
        if self.given_id is None:
            raise UsageError("missing_option", "Name the memory with id, such as `triage`.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name := self.given_id.strip()):
            message = f"An id is up to 100 letters, digits, _ and -, not {quoted(self.given_id)}."
            raise UsageError("invalid_option", message)
        return name

    @cached_property
    def git_store(self) -> GitHubStore | LocalStore:
        return open_store(
            self.context, repo=self.repo, local=self.local, token=self.token, timeout=self.timeout
        )

    @property
    def github(self) -> GitHub:
        if not isinstance(store := self.git_store, GitHubStore):
            raise UsageError(
                "invalid_option", "Comments and caches are on GitHub, so local cannot hold them."
            )
        return store.github

    @cached_property
    def carrier(self) -> Carrier:
        if self.store == "cache":
            if self.cache_dir is None:
                message = (
                    "Only the action can reach GitHub's cache. Name a directory to use with --cache-dir."
                )
                raise UsageError("missing_option", message)
            return CacheCarrier(disk.located(self.cache_dir), self.id)
        store = self.git_store
        home = store.github.repository.lower() if isinstance(store, GitHubStore) else str(store.path)
        if self.store == "comment":
            thread = Thread(self.github, self._issue_number())
            return CommentCarrier(thread, home, self.id, self.runtime, self.timeout)
        return BranchCarrier(store, home, self.branch_prefix, self.id, self.runtime, self.timeout)

    @property
    def is_open_to_log_readers(self) -> bool:
        """Whoever can read a repository's logs can read its comments, and by a pull request its cache."""
        here = self.context.get("GITHUB_REPOSITORY").lower()
        return self.store == "cache" or self.github.repository.lower() == here

    def standing(self, ceiling: str = MERGED, *, default: str | None = None) -> trust.Standing:
        """The level to work at. `default` is for when none was given."""
        given = self.given_level or default
        if trust.in_workflow(self.context):
            wanted = lowest(given or MERGED, ceiling)
            found = trust.standing(self.context, self._ask, self.trusted_users, wanted)
            if self.given_level and found.level != wanted:
                log.warning("The level is %s, not %s, because %s.", found.level, wanted, found.why)
            return found
        if given is None:
            message = (
                "Outside a workflow, say whom this is for: --level merged, approved, unapproved or none."
            )
            raise UsageError("missing_option", message)
        return trust.Standing(lowest(given, ceiling), "it was chosen at a terminal")

    def stamp(self, id: str, action: str, source: str | None = None) -> Stamp:
        actor = self.context.get("GITHUB_ACTOR") or None
        run_url = self.context.caller.origin.url(self.context.hosts.server)
        return Stamp(id, action, format_time(self.runtime.now()), actor, run_url, source)

    def patience(self) -> Patience:
        return Patience(self.runtime, self.timeout)

    @property
    def scratch(self) -> Path:
        """Outside the workspace. On a runner it is emptied after each job."""
        get = self.context.get
        if temporary := get("RUNNER_TEMP"):
            return Path(temporary).resolve() / "ledger-memory"
        state = get("XDG_STATE_HOME") or Path(get("HOME") or Path.home(), ".local", "state")
        return Path(state).resolve() / "ledger-action"

    def directory(self, path: File | None) -> Path:
        if path is None:
            # A job's steps must agree on it even if they disagree on the store, to be told that they do.
            suffix = "" if self.context.get("RUNNER_TEMP") else f"-{text_hash(self.carrier.place)[:8]}"
            return self.scratch / "files" / f"{self.id}{suffix}"
        if not str(path).strip():
            raise UsageError("invalid_option", "The path is empty.")
        directory = disk.located(path)
        if (self.scratch / "notes").is_relative_to(directory):
            message = (
                f"{quoted(directory, 200)} holds ledger-action's own files. Give the memory its own folder."
            )
            raise Refused("path_unusable", message)
        return directory

    def _issue_number(self) -> int:
        event = self.context.event
        number = (
            event("issue", "number") or event("pull_request", "number") if self.issue is None else self.issue
        )
        if type(number) is not int or not 0 < number < 2**31:
            message = "The comment store needs the number of an issue or pull request. Give it as issue."
            raise UsageError("missing_option", message)
        return number

    @cached_property
    def _home(self) -> GitHub:
        """Trust is a matter of the repository that the workflow runs in, wherever the memory is."""
        name = self.context.get("GITHUB_REPOSITORY")
        return GitHub(self.context, name, self.token, self.timeout)

    def _ask(self, path: str) -> Any:
        try:
            return self.patience().call(lambda: self._home.rest("GET", path))
        except (Declined, UsageError) as error:
            # GitHub says 404 of a bot or a deleted account, which is an answer.
            if not (isinstance(error, Declined) and error.status == 404 and path.endswith("/permission")):
                log.warning("The level may be lower than is due, since %s could not be read: %s", path, error)
            return None
