"""The library's way in: every memory command, under the same name."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ledger_action import credentials
from ledger_action.errors import UsageError, quoted
from ledger_action.github.context import Context
from ledger_action.github.patience import DEFAULT_TIMEOUT
from ledger_action.memory import forgetting, importing, promoting
from ledger_action.memory.carriage import CachePlan, cache_plan
from ledger_action.memory.checks import Checks
from ledger_action.memory.history import log_of
from ledger_action.memory.levels import LEVELS, NONE, level_named, readable_from
from ledger_action.memory.names import memory_path
from ledger_action.memory.restoring import restore
from ledger_action.memory.results import Forgotten, MemoryLog, Pruned, Restored, Saved
from ledger_action.memory.rules import RuleOptions, Rules, Words, words
from ledger_action.memory.saving import Save
from ledger_action.memory.session import STORES, File, Session
from ledger_action.memory.stores import cache
from ledger_action.runtime import Runtime, require_seconds

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ledger_action.memory.schemas import GivenSchemas


class CheckOptions(RuleOptions, total=False):
    schema: "GivenSchemas"
    format_json: bool


class SaveOptions(CheckOptions, total=False):
    screen: str


class Memory:
    """Files that last from one run to the next. Every refusal is a `LedgerError`, with a stable `code`."""

    def __init__(
        self,
        id: str | None = None,
        *,
        store: str = "branch",
        level: str | None = None,
        trusted_users: Words = (),
        repo: str | None = None,
        local: File | None = None,
        branch_prefix: str = "memory",
        issue: int | None = None,
        cache_dir: File | None = None,
        token: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        env: Mapping[str, str] | None = None,
        runtime: Runtime | None = None,
    ) -> None:
        """Opening one makes no request. Only `prune` can do without an `id`.

        In a workflow `level` can only lower the run's own; elsewhere it is required. Times are in seconds,
        and `env` stands in for `os.environ`.
        """
        credentials.protect((token or "").strip())
        require_seconds(timeout=timeout)
        if (store := store.strip().lower()) not in STORES:
            raise UsageError(
                "invalid_option", f"store must be one of {', '.join(STORES)}, not {quoted(store)}."
            )
        for option, given, needs in (("issue", issue, "comment"), ("cache-dir", cache_dir, "cache")):
            if given is not None and store != needs:
                raise UsageError(
                    "invalid_option", f"{option} is for the {needs} store. Set store to {needs}."
                )
        self._session = Session(
            given_id=id,
            store=store,
            given_level=None if level is None else level_named(level),
            trusted_users=frozenset(login.lower().removeprefix("@") for login in words(trusted_users)),
            repo=repo,
            local=local,
            branch_prefix=branch_prefix.strip(),
            issue=issue,
            cache_dir=cache_dir,
            timeout=timeout,
            context=Context(dict(os.environ if env is None else env)),
            runtime=runtime or Runtime(),
            token=token,
        )

    def restore(
        self,
        path: File | None = None,
        *,
        description: str | None = None,
        max_age: float | None = None,
        **rules: "Unpack[RuleOptions]",
    ) -> Restored:
        """Fill the directory with what this level sees. The `rules` hold for its save too."""
        require_seconds(max_age=max_age or 0)
        return restore(
            self._session, self._session.directory(path), Rules().changed_by(rules), max_age, description
        )

    def check(
        self, path: File | None = None, *, base: str | None = None, **options: "Unpack[SaveOptions]"
    ) -> Saved:
        """Do all that `save` does, short of writing."""
        return self._save(path, base).run(options, write=False)

    def save(
        self, path: File | None = None, *, base: str | None = None, **options: "Unpack[SaveOptions]"
    ) -> Saved:
        """Merge the directory's changes into the store. `base` is for a restore that ran elsewhere."""
        return self._save(path, base).run(options, write=True)

    def forget(self, file: str, *, reason: str, match: str | None = None) -> Forgotten:
        """Retract a file, or its lines that contain `match`, at this level and below."""
        return forgetting.forget(self._session, file, match, reason)

    def promote(self, file: str, *, from_: str, digest: str, **options: "Unpack[CheckOptions]") -> Saved:
        """Lift the content that has this `digest` from a lower level to this one."""
        return promoting.promote(self._session, file, level_named(from_, "from"), digest, _checks(options))

    def import_(self, from_: str | None = None, **options: "Unpack[CheckOptions]") -> Saved:
        """Take in the files of a gh-aw memory branch, at `none` unless a level was named."""
        return importing.import_branch(self._session, from_, _checks(options))

    def log(self, file: str | None = None) -> MemoryLog:
        """Every level or, if one was named, that one and those above it."""
        return log_of(self._session, self._listed_levels, file and memory_path(file))

    def prune(self) -> Pruned:
        """Delete the entries in GitHub's cache that newer ones have replaced."""
        session = self._session
        id = None if session.given_id is None else session.id
        return Pruned(*cache.prune(session.github, id, self._listed_levels, session.patience()))

    def cache_plan(self, command: str, options: Mapping[str, Any]) -> CachePlan:
        """For whoever carries the cache store: which entries that command would read."""
        session = self._session
        if command in ("save", "check"):
            save = self._save(options.get("path"), options.get("base"))
            return cache_plan(session.id, readable_from(save.level), save.policy)
        levels = readable_from(session.standing().level) if command == "restore" else LEVELS
        rules = Rules().changed_by(
            {name: options[name] for name in RuleOptions.__annotations__ if name in options}
        )
        return cache_plan(session.id, levels, rules.policy)

    def _save(self, path: File | None, base: str | None) -> Save:
        return Save(self._session, self._session.directory(path), base and base.strip())

    @property
    def _listed_levels(self) -> tuple[str, ...]:
        return readable_from(self._session.given_level or NONE)


def _checks(options: CheckOptions) -> Checks:
    rules = {name: value for name, value in options.items() if name not in ("schema", "format_json")}
    return Checks(
        Rules().changed_by(rules), options.get("schema"), format_json=options.get("format_json", False)
    )
