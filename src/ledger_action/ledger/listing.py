"""Choose runs, and hand them to a follow-up job."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ledger_action.ledger.scanning import Progress, scan
from ledger_action.ledger.session import Session
from ledger_action.records.canonical import parse_time
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import Policy
from ledger_action.runs.status import Status, status_of

_MAX_MATRIX_JOBS = 256
# A job's outputs may take 1 MB, counted as UTF-16. The matrix leaves half of that to the others.
_MAX_MATRIX_CHARACTERS = 250_000
_MATRIX_FIELDS = ("run_id", "key", "state", "attention", "attempt", "connector", "external_run_id")


@dataclass(frozen=True)
class Filter:
    """A run must pass every test that is set. Ages are seconds since the run's last record."""

    open: bool = False
    states: tuple[str, ...] = ()
    plans: tuple[str, ...] = ()
    key: str | None = None
    key_prefix: str | None = None
    connector: str | None = None
    actor: str | None = None
    older_than: float | None = None
    newer_than: float | None = None
    candidate: str | None = None

    def passes(self, run: Run, status: Status, now: datetime) -> bool:
        return (
            (status.open or not self.open)
            and (not self.states or status.state in self.states)
            and (not self.plans or status.plan.action in self.plans)
            and (
                self.key in (None, status.key) or any(self.key == each.dispatch_key for each in run.attempts)
            )
            and (status.key or "").startswith(self.key_prefix or "")
            and self.connector in (None, status.connector)
            and (self.actor is None or self._has_actor(run, self.actor))
            and (self.candidate is None or self._has_candidate(run, self.candidate))
            and ((self.older_than is None and self.newer_than is None) or self._has_age(status, now))
        )

    @staticmethod
    def _has_actor(run: Run, login: str) -> bool:
        return any(record["event"]["actor"]["login"].lower() == login.lower() for record in run.records)

    @staticmethod
    def _has_candidate(run: Run, start: str) -> bool:
        start = "sha256:" + start.lower().removeprefix("sha256:")
        return any(
            r["candidate_reference"] and r["candidate_reference"]["digest"].startswith(start)
            for r in run.records
        )

    def _has_age(self, status: Status, now: datetime) -> bool:
        if status.updated_at is None:
            return False
        age = (now - parse_time(status.updated_at)).total_seconds()
        return (self.older_than is None or age >= self.older_than) and (
            self.newer_than is None or age <= self.newer_than
        )


@dataclass
class Listing:
    """`runs` are newest first. `matrix` suits `strategy.matrix`, and `matrix_cut` says that it lacks some."""

    runs: list[Status]
    count: int
    matrix: dict[str, list[dict[str, Any]]]
    matrix_cut: bool
    commit: str | None


def listing_of(statuses: Iterable[Status], commit: str | None) -> Listing:
    runs = sorted(statuses, key=lambda status: (status.updated_at or "", status.run_id), reverse=True)
    jobs, room = [], _MAX_MATRIX_CHARACTERS
    for status in runs[:_MAX_MATRIX_JOBS]:
        job = {name: getattr(status, name) for name in _MATRIX_FIELDS} | {"plan": status.plan.action}
        if (room := room - len(json.dumps(job))) < 0:
            break
        jobs.append(job)
    return Listing(runs, len(runs), {"include": jobs}, len(jobs) < len(runs), commit)


def list_runs(session: Session, chosen: Filter, policy: Policy, progress: Progress | None) -> Listing:
    now = session.runtime.now()
    with scan(session, progress) as ledger:
        links = ledger.links
        statuses = ((run, status_of(session.situation(run, links, policy), links)) for run in ledger.runs)
        return listing_of(
            (status for run, status in statuses if chosen.passes(run, status, now)), links.commit
        )
