"""Settle an attempt whose outcome nobody recorded.

"It is there" is believed at any time. "It is not there" is believed only if nothing can still put it
there: the owner was proved gone at least `settle` seconds before we asked, and the run has not moved.
"""

import logging
import math
from datetime import datetime, timedelta
from typing import Literal

from ledger_action.ledger.effects import Dispatch, Lookup, Sighting, look_up
from ledger_action.ledger.session import Address, Seen, Session
from ledger_action.records.canonical import parse_time
from ledger_action.records.drafts import Draft
from ledger_action.runs import settlement
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import owner_of
from ledger_action.runs.lifecycle import Reserved
from ledger_action.runs.origin import Origin

log = logging.getLogger("ledger_action")

Finding = Literal["adopted", "closed", "moved", "unanswered"]

_ROUNDING = timedelta(seconds=1)  # stored times and GitHub's are cut to the second


class Owners:
    """Proof that owners are gone. Time passing is no proof, and neither is a 403 or a 404."""

    def __init__(self, session: Session, *, ask_again_after: float = math.inf) -> None:
        self._session = session
        self._ask_again_after = ask_again_after
        self._ended: dict[tuple[int, int], datetime] = {}
        self._asked_at: dict[tuple[int, int], float] = {}

    def gone_since(self, run: Run) -> datetime | None:
        """A time by which the owner of the last attempt had stopped, if we can prove one."""
        now, us = self._session.runtime.now(), self._session.caller.origin
        if run.attempt and (own_word := run.last_event(run.attempt, Reserved.INTERRUPTED)):
            return min(now, parse_time(own_word["event"]["occurred_at"]) + _ROUNDING)
        if (owner := owner_of(run)) is None or not owner.run:
            return None
        if ended := self._ended_at(owner, us):
            return min(self._session.runtime.now(), ended + _ROUNDING)
        return now if us.outlives(owner) else None

    def _ended_at(self, owner: Origin, us: Origin) -> datetime | None:
        attempt, witness = (owner.run, owner.attempt), self._session.witness
        if witness is None or attempt == (us.run, us.attempt):  # our own cannot have ended
            return None
        now, asked_at = self._session.runtime.monotonic(), self._asked_at.get(attempt)
        if attempt not in self._ended and (asked_at is None or now - asked_at >= self._ask_again_after):
            self._asked_at[attempt] = now
            if ended := witness.attempt_ended_at(owner):
                self._ended[attempt] = ended
        return self._ended.get(attempt)


def _ask_provider(
    session: Session, run: Run, lookup: Lookup, gone_since: datetime | None, settle: float
) -> Sighting:
    """The ids if it is there, False if it is safely not, and None if that cannot be told."""
    assert run.attempt
    dispatch = Dispatch(run.attempt.dispatch_key, run.run_id, run.attempt.attempt_number)
    too_early = gone_since is None or _seconds_to_settle(session, gone_since, settle) > 0
    sighting = look_up(lookup, dispatch, session.context.env)
    if sighting is not False or not too_early:
        return sighting
    if gone_since is None:
        return None
    wait_to_settle(session, gone_since, settle)
    return look_up(lookup, dispatch, session.context.env)


def reconcile(
    session: Session, run: Run, lookup: Lookup, gone_since: datetime | None, settle: float
) -> tuple[Finding, Seen[Run] | None]:
    """Look up the last attempt of `run`, and record the answer."""
    assert run.attempt
    number, seen_at = run.attempt.attempt_number, run.digests[-1]
    sighting = _ask_provider(session, run, lookup, gone_since, settle)
    if sighting is None:
        return "unanswered", None

    def change(current: Run) -> Draft | None:
        if isinstance(sighting, settlement.Submitted):
            draft = settlement.submitted(current, number, sighting)
        else:
            draft = settlement.not_found(current, number) if current.digests[-1:] == [seen_at] else None
        return draft.with_fields(event={"trigger": "recovery"}) if draft else None

    seen = session.amend(Address(run_id=run.run_id), change)
    return "moved" if not seen.wrote else "adopted" if sighting else "closed", seen


def _seconds_to_settle(session: Session, gone_since: datetime, settle: float) -> float:
    return settle - (session.runtime.now() - gone_since).total_seconds()


def wait_to_settle(session: Session, gone_since: datetime, settle: float) -> None:
    if (rest := _seconds_to_settle(session, gone_since, settle)) > 0:
        log.info("Waiting %.0f s, in case the provider has yet to show it.", rest)
        session.runtime.sleep(rest)
