"""Find the runs that need attention, and settle those that safely can be. Nothing is dispatched."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from ledger_action.errors import NeedsRecovery, Refused
from ledger_action.ledger.effects import Lookup
from ledger_action.ledger.listing import Filter, Listing, listing_of
from ledger_action.ledger.reconciling import Finding, Owners, reconcile
from ledger_action.ledger.scanning import Progress
from ledger_action.ledger.session import Address, Seen, Session
from ledger_action.ledger.watching import Observer, OpenRuns, open_runs
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import Policy
from ledger_action.runs.status import Status, status_of

log = logging.getLogger("ledger_action")

_READ_LAG = timedelta(seconds=15)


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
    finding: Finding = "unanswered"


def recover(session: Session, settings: Settings, progress: Progress | None) -> Recovery:
    began = session.runtime.now()
    found = open_runs(session, settings.checkpoint, settings.policy, progress, settings.observe)
    if (key := settings.chosen.key) and not any(run.key == key for run in found.runs):
        session.read_run(Address(key))  # refuses a mistyped key, which must not look like all is well
    return attend(session, settings, found, began)


def attend(session: Session, settings: Settings, found: OpenRuns, read_at: datetime) -> Recovery:
    """Settle what can be settled among runs that were read no earlier than `read_at`."""
    cases = list(_cases(session, settings, found, read_at))
    for case in cases:
        attempt = case.run.attempt
        can_ask = case.status.attention == "unknown" and attempt and attempt.unsettled
        if settings.lookup and can_ask and not settings.dry_run:
            _settle(session, settings.policy, settings.lookup, case)

    listing = listing_of((case.status for case in cases), found.links.commit)
    waiting = sum(case.status.attention not in (None, "retry") for case in cases)
    result = Recovery(
        **vars(listing),
        adopted=[case.run.run_id for case in cases if case.finding == "adopted"],
        closed=[case.run.run_id for case in cases if case.finding == "closed"],
        needs_person=waiting,
        advice=found.advice,
    )
    if waiting:
        message = f"{waiting} {'run needs' if waiting == 1 else 'runs need'} a person."
        raise NeedsRecovery(
            "needs_person", f"{message} Each comes with the lines that settle it.", result=result
        )
    return result


def _cases(session: Session, settings: Settings, found: OpenRuns, read_at: datetime) -> Iterator[_Case]:
    """Every owner is asked about before any lookup, so that the waits for `settle` overlap."""
    owners, now, policy = Owners(session), session.runtime.now(), settings.policy
    for run in found.runs:
        status = status_of(session.situation(run, found.links, policy), found.links)
        if not settings.chosen.passes(run, status, now):
            continue
        case = _Case(run, None, status)
        if run.attempt and run.attempt.unsettled and not run.problem:
            case.gone_since = owners.gone_since(run) or (now if settings.owner_gone else None)
        if case.gone_since:
            # An owner that ended just now has most likely confirmed first, too late for our read.
            may_have_confirmed = not status.attention and case.gone_since > read_at - _READ_LAG
            seen = session.read_run(Address(run_id=run.run_id)) if may_have_confirmed else None
            _update(session, policy, case, seen or Seen(run, found.links, wrote=False))
        if case.status.attention:
            yield case


def _update(session: Session, policy: Policy, case: _Case, seen: Seen[Run]) -> None:
    if len(seen.value.attempts) != len(case.run.attempts):  # our proof was about another attempt's owner
        case.gone_since = None
    situation = session.situation(seen.value, seen.links, policy, owner_gone=case.gone_since is not None)
    case.run, case.status = seen.value, status_of(situation, seen.links)


def _settle(session: Session, policy: Policy, lookup: Lookup, case: _Case) -> None:
    try:
        case.finding, seen = reconcile(session, case.run, lookup, case.gone_since, policy.settle)
    except (NeedsRecovery, Refused) as error:
        if not (error.problems or isinstance(error, NeedsRecovery)):
            raise  # it is about the token or the branch, so the other runs would fare no better
        log.warning("%s: %s", case.run.run_id, error.message)
        case.status.next_step = error.message
        return
    if seen:
        _update(session, policy, case, seen)
