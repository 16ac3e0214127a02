"""Find the runs that need attention, and settle those that safely can be. Nothing is dispatched."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ledger_action.errors import NeedsRecovery, Refused
from ledger_action.ledger.effects import Lookup
from ledger_action.ledger.listing import Filter, Listing, listing_of
from ledger_action.ledger.reconciling import Owners, reconcile
from ledger_action.ledger.scanning import Progress
from ledger_action.ledger.session import Session
from ledger_action.ledger.watching import Observer, open_runs
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import Policy
from ledger_action.runs.status import Links, Status, status_of

log = logging.getLogger("ledger_action")


@dataclass
class Recovery(Listing):
    """`adopted` and `closed` hold the ids of the runs that this call settled."""

    adopted: list[str]
    closed: list[str]
    needs_person: int
    advice: str | None
    commented: list[str] = field(default_factory=list)  # the runs whose status comment was repaired
    comment_error: str | None = None


@dataclass(frozen=True)
class Settings:
    chosen: Filter
    policy: Policy
    lookup: Lookup | None = None
    dry_run: bool = False
    owner_gone: bool = False
    checkpoint: Path | None = None
    observe: Observer | None = None


@dataclass
class _Case:
    run: Run
    gone_since: datetime | None
    status: Status


def recover(session: Session, settings: Settings, progress: Progress | None) -> Recovery:
    found = open_runs(session, settings.checkpoint, progress, settings.observe)
    cases = list(_cases(session, settings, found.runs, found.links))
    settled: dict[str, list[str]] = {"adopted": [], "closed": []}
    for case in cases:
        attempt = case.run.attempt
        if (
            settings.lookup
            and not settings.dry_run
            and case.status.attention == "unknown"
            and attempt
            and attempt.unsettled
        ):
            _settle(session, settings, settings.lookup, case, settled)

    listing = listing_of((case.status for case in cases), found.links.commit)
    waiting = sum(case.status.attention not in (None, "retry") for case in cases)
    result = Recovery(
        **vars(listing),
        adopted=settled["adopted"],
        closed=settled["closed"],
        needs_person=waiting,
        advice=found.advice,
    )
    if waiting:
        message = f"{waiting} {'run needs' if waiting == 1 else 'runs need'} a person."
        raise NeedsRecovery(
            "needs_person", f"{message} Each comes with the lines that settle it.", result=result
        )
    return result


def _cases(session: Session, settings: Settings, runs: list[Run], links: Links) -> Iterator[_Case]:
    """Every owner is asked about before any lookup, so that the waits for `settle` overlap."""
    owners, now = Owners(session, remember_alive=True), session.runtime.now()
    for run in runs:
        status = status_of(session.situation(run, links, settings.policy), links)
        if not settings.chosen.passes(run, status, now):
            continue
        since = None
        if run.attempt and run.attempt.unsettled and not run.problem:
            since = owners.gone_since(run) or (now if settings.owner_gone else None)
        if since:
            status = status_of(session.situation(run, links, settings.policy, owner_gone=True), links)
        if status.attention:
            yield _Case(run, since, status)


def _settle(
    session: Session, settings: Settings, lookup: Lookup, case: _Case, settled: dict[str, list[str]]
) -> None:
    policy = settings.policy
    try:
        finding, seen = reconcile(session, case.run, lookup, case.gone_since, policy.settle)
    except (NeedsRecovery, Refused) as error:
        if not (error.problems or isinstance(error, NeedsRecovery)):
            raise  # it is about the token or the branch, so the other runs would fare no better
        log.warning("%s: %s", case.run.run_id, error.message)
        case.status.next_step = error.message
        return
    if seen:
        same_attempt = len(seen.value.attempts) == len(case.run.attempts)
        gone = same_attempt and case.gone_since is not None
        case.status = status_of(
            session.situation(seen.value, seen.links, policy, owner_gone=gone), seen.links
        )
    if finding in settled:
        settled[finding].append(case.run.run_id)
