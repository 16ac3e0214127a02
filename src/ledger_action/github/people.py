"""Questions about workflow runs and the people behind them. No answer proves nothing."""

import logging
from datetime import datetime
from typing import Any

from ledger_action.errors import Unreachable
from ledger_action.github.client import GitHub
from ledger_action.github.failures import Declined
from ledger_action.github.patience import Patience
from ledger_action.records.canonical import parse_time
from ledger_action.runs.origin import Origin
from ledger_action.runtime import Runtime

log = logging.getLogger("ledger_action")

_SECONDS_TO_ASK = 15


class People:
    def __init__(self, github: GitHub, runtime: Runtime) -> None:
        self._github = github
        self._runtime = runtime
        self._hidden: set[tuple[int, int]] = set()

    def attempt_ended_at(self, origin: Origin) -> datetime | None:
        """When that attempt of the workflow run completed, if GitHub says that it has."""
        if not origin.repository or (origin.run, origin.attempt) in self._hidden:
            return None
        try:
            attempt = self._get(
                f"/repos/{origin.repository}/actions/runs/{origin.run}/attempts/{origin.attempt}"
            )
        except (Declined, Unreachable) as error:
            if isinstance(error, Declined):
                self._hidden.add((origin.run, origin.attempt))
            log.warning("Cannot see whether run %d has ended; does the job have `actions: read`?", origin.run)
            return None
        return parse_time(attempt["updated_at"]) if attempt.get("status") == "completed" else None

    def account(self, login: str | None) -> dict[str, Any] | None:
        """The actor with this login, or with none the token's owner."""
        try:
            user = self._get(f"/users/{login}" if login else "/user")
        except (Declined, Unreachable):
            return None
        return {"github_actor_id": user["id"], "login": user["login"]}

    def _get(self, path: str) -> Any:
        return Patience(self._runtime, _SECONDS_TO_ASK).call(lambda: self._github.rest("GET", path)) or {}
