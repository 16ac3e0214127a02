"""The claim table: who may perform an effect. The first row that fits decides."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from ledger_action.errors import UsageError
from ledger_action.records.canonical import parse_time
from ledger_action.runs.chain import Run
from ledger_action.runs.lifecycle import PAST_DISPATCH, Reserved
from ledger_action.runs.origin import Origin, origin_of
from ledger_action.runtime import require_seconds

Outcome = Literal["claimed", "done", "in_progress", "unknown", "failed"]

_HUMAN_GATES = ("human_gate_then_agent", "human_required")


@dataclass(frozen=True)
class Policy:
    """Times are in seconds."""

    max_attempts: int = 3
    retry: bool = False
    grace: float = 6 * 3600  # the longest that a hosted job can run
    settle: float = 60
    wait: float = 300
    stalled_after: float = 24 * 3600

    def __post_init__(self) -> None:
        if type(self.max_attempts) is not int or self.max_attempts < 1:
            raise UsageError("invalid_option", "max_attempts must be a whole number from 1.")
        require_seconds(
            grace=self.grace, settle=self.settle, wait=self.wait, stalled_after=self.stalled_after
        )


@dataclass(frozen=True)
class Situation:
    """A run, and what we know beyond its records."""

    run: Run
    now: datetime
    policy: Policy
    owner_gone: bool = False
    reserved_at: datetime | None = None  # when an admission with no record yet was committed

    @property
    def reserved(self) -> bool:
        return self.run.admission is not None and not self.run.records

    @property
    def unconfirmed(self) -> bool:
        return self.run.attempt is not None and self.run.attempt.unconfirmed

    @property
    def ambiguous(self) -> bool:
        return any(attempt.submission_state == "ambiguous" for attempt in self.run.attempts)

    @property
    def marked_failed(self) -> bool:
        return self.run.state == "attempt_failed"

    @property
    def overdue(self) -> bool:
        since = self.reserved_at
        if attempt := self.run.attempt:
            since = parse_time(self.run.records[attempt.first_sequence - 1]["event"]["occurred_at"])
        return since is not None and (self.now - since).total_seconds() > self.policy.grace

    @property
    def submission(self) -> str | None:
        return self.run.attempt.submission_state if self.run.attempt else None

    @property
    def gated(self) -> bool:
        return self.run.records[-1]["routing"]["authority_mode"] in _HUMAN_GATES

    @property
    def may_retry(self) -> bool:
        """An attempt that never reached the provider cost nothing, so it is not counted."""
        run = self.run
        if not (run.attempt and run.attempt.failure and run.attempt.failure.retryable):
            return False
        spent = sum(
            attempt.submission_state == "submitted" or not run.last_event(attempt, Reserved.NOT_FOUND)
            for attempt in run.attempts
        )
        return run.state in ("dispatched", "attempt_failed") and spent < self.policy.max_attempts


class Row(NamedTuple):
    outcome: Outcome
    the_run: str  # completes "The run ...", in messages and in the docs
    fits: Callable[[Situation], bool]


CLAIM_TABLE = (
    Row(
        "failed",
        "is inconsistent, cancelled or blocked",
        lambda s: s.run.problem is not None or s.run.state in ("cancelled", "admission_blocked"),
    ),
    Row(
        "unknown", "has an attempt that ended without saying whether it was submitted", lambda s: s.ambiguous
    ),
    Row(
        "unknown",
        "has an unconfirmed attempt that is marked failed, whose owner is gone, or that is older than grace",
        lambda s: s.unconfirmed and (s.marked_failed or s.owner_gone or s.overdue),
    ),
    Row(
        "unknown",
        "has had an admission and no record for longer than grace",
        lambda s: s.reserved and s.overdue,
    ),
    Row(
        "in_progress",
        "has an unconfirmed attempt, or an admission and no record yet",
        lambda s: s.unconfirmed or s.reserved,
    ),
    Row(
        "claimed",
        "is new, or admitted with no human gate",
        lambda s: not s.run.records or (s.run.state == "admitted" and not s.run.attempt and not s.gated),
    ),
    Row("claimed", "was granted another attempt by an operator", lambda s: has_retry_granted(s.run)),
    Row(
        "claimed",
        "ended its last attempt in a retryable definite failure, within max-attempts",
        lambda s: s.submission == "definite_failure" and s.may_retry,
    ),
    Row(
        "claimed",
        "was submitted, then failed retryably within max-attempts, and the caller passed retry",
        lambda s: s.marked_failed and s.may_retry and s.policy.retry,
    ),
    Row(
        "failed",
        "was dispatched only by the word of an untrusted draft; give claims keys outside its prefix",
        lambda s: bool(s.run.attempt and s.run.last_event(s.run.attempt, Reserved.REPORTED)),
    ),
    Row(
        "done",
        "was submitted and has not failed, or is further on",
        lambda s: s.run.state in PAST_DISPATCH or (s.submission == "submitted" and not s.marked_failed),
    ),
    Row("failed", "cannot be claimed as it stands", lambda s: True),
)


def judge(situation: Situation) -> Row:
    return next(row for row in CLAIM_TABLE if row.fits(situation))


def owner_of(run: Run) -> Origin | None:
    """Whoever recorded the intent of the last attempt, if that was this product."""
    return origin_of(run.records[run.attempt.first_sequence - 1]) if run.attempt else None


def has_retry_granted(run: Run) -> bool:
    """Is an operator's grant the last word on the last attempt?"""
    if not (run.attempt and run.attempt.failure and run.state == "attempt_failed"):
        return False
    cause = run.records[run.attempt.failure.sequence - 1]["event"]["event_type"]
    return bool(cause == Reserved.RETRY_GRANTED)


def is_final(run: Run) -> bool:
    """Was the run a plain effect, with nothing to follow, that has happened?"""
    return bool(run.state == "dispatched" and run.attempt and run.last_event(run.attempt, Reserved.COMPLETED))
