"""Dispatch that happens once. Intent is committed before the effect, and only its writer may act."""

import logging
import shlex
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from ledger_action.errors import Interrupted, LedgerError, NeedsRecovery, Refused, quoted
from ledger_action.ledger.effects import Dispatch, Effect, Lookup, perform
from ledger_action.ledger.reconciling import Owners, reconcile
from ledger_action.ledger.session import Address, Seen, Session
from ledger_action.ledger.state import LedgerState, refuse_unless_writable
from ledger_action.records.drafts import Draft
from ledger_action.runs import settlement
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import CLAIM_TABLE, Outcome, Policy, Row, Situation, judge
from ledger_action.runs.filling import Stamp
from ledger_action.runs.settlement import Ambiguous, NotSubmitted, Report, Submitted
from ledger_action.runs.status import Status, status_of
from ledger_action.storage.branch import Tentative

log = logging.getLogger("ledger_action")

_SECONDS_WHEN_CANCELLED = 6.0  # the runner kills us ten seconds after its first signal
_LONGEST_POLL = 15.0


@dataclass(frozen=True)
class Claim:
    """`claimed`: this caller, and no other, may act or has acted. `done`: the effect has happened."""

    outcome: Outcome
    claimed: bool
    done: bool
    run_id: str
    attempt: int | None
    dispatch_key: str | None
    external_run_id: str | None
    external_session_id: str | None
    external_job_id: str | None
    commit: str | None
    url: str | None
    status: Status
    comment_url: str | None = None
    comment_error: str | None = None

    @classmethod
    def of(cls, outcome: Outcome, status: Status) -> "Claim":
        return cls(
            outcome=outcome,
            claimed=outcome == "claimed",
            done=outcome == "done" or (outcome == "claimed" and status.submission == "submitted"),
            run_id=status.run_id,
            attempt=status.attempt,
            dispatch_key=status.dispatch_key,
            external_run_id=status.external_run_id,
            external_session_id=status.external_session_id,
            external_job_id=status.external_job_id,
            commit=status.commit,
            url=status.url,
            status=status,
        )


@dataclass(frozen=True)
class Request:
    """What a caller asks of `claim` and `once`."""

    draft: Draft
    policy: Policy
    final: bool = False
    lookup: Lookup | None = None


def claim(session: Session, request: Request) -> Claim:
    """Returns claimed, done or, after `policy.wait`, in_progress. Raises for unknown and failed."""
    runtime, policy, owners = session.runtime, request.policy, Owners(session)
    deadline, poll = runtime.monotonic() + policy.wait, 0.5
    gone: dict[int, datetime] = {}  # by attempt
    looked_up: set[str] = set()  # by the run's last digest
    while True:
        seen = session.transact(
            Address(request.draft.key, request.draft.given("run_id")).want,
            partial(_decide, session, request, gone),
        )
        run, row = seen.value
        attempt = run.attempt
        since = gone.get(attempt.attempt_number) if attempt else None
        if attempt and attempt.unsettled and not since and row.outcome in ("in_progress", "unknown"):
            since = owners.gone_since(run)
            if since:
                gone[attempt.attempt_number] = since
                if row.outcome == "in_progress":
                    continue  # it may have confirmed between our read and its end
        situation = session.situation(run, seen.links, policy, owner_gone=bool(since))
        if situation.reserved:
            row = judge(situation)

        can_look = attempt and attempt.unsettled and run.digests[-1] not in looked_up
        if row.outcome == "unknown" and request.lookup and can_look:
            looked_up.add(run.digests[-1])
            finding, _ = reconcile(session, run, request.lookup, since, policy.settle)
            if finding != "unanswered":
                continue
        if row.outcome == "in_progress" and (rest := deadline - runtime.monotonic()) > 0:
            log.info("Another caller has claimed it; waiting for its outcome.")
            runtime.sleep(min(rest, poll * (1 + runtime.chance.random() / 2)))
            poll = min(poll * 2, _LONGEST_POLL)
            continue
        result = Claim.of(row.outcome, status_of(situation, seen.links))
        if row.outcome in ("unknown", "failed"):
            raise _needs_recovery(result, f"The run {row.the_run}.")
        return result


def _decide(
    session: Session, request: Request, gone: dict[int, datetime], state: LedgerState, stamp: Stamp
) -> tuple[Run, Row] | Tentative[tuple[Run, Row]]:
    draft = request.draft
    assert draft.key
    run = state.find(draft.key, draft.given("run_id"))
    state.refuse_another_repositorys(run, stamp.repository)
    state.rival(draft.key, run.run_id, draft.given("idempotency", "request_digest"))
    owner_gone = run.attempt is not None and run.attempt.attempt_number in gone
    row = judge(Situation(run, stamp.now, request.policy, owner_gone))
    if row.outcome == "claimed":
        state.add_draft(run, settlement.intent(draft, run, final=request.final), stamp)
    # The last row may only mean that an admission or a verdict has not reached this replica yet.
    return Tentative((run, row)) if row is CLAIM_TABLE[-1] else (run, row)


def confirm(
    session: Session, address: Address, attempt: int, report: Report, timeout: float | None = None
) -> Seen[Run]:
    def change(run: Run) -> Draft | None:
        refuse_unless_writable(run)
        return settlement.confirmation(run, attempt, report, session.caller.origin)

    return session.amend(address, change, timeout)


def once(session: Session, request: Request, effect: Effect) -> Claim:
    """Returns only if the effect has happened, now or before."""
    ticket = claim(session, request)
    if ticket.outcome == "in_progress":
        message = f"Another caller has claimed it, and has not confirmed within {request.policy.wait:g} s."
        raise _needs_recovery(ticket, message)
    if not ticket.claimed:
        return ticket
    assert ticket.dispatch_key
    assert ticket.attempt

    dispatch = Dispatch(ticket.dispatch_key, ticket.run_id, ticket.attempt)
    report, cause = perform(effect, dispatch, session.context.env)
    try:
        result = _record(session, ticket, report, hurried=isinstance(cause, KeyboardInterrupt))
    except KeyboardInterrupt as interrupt:  # saying it again is harmless, and there is just time
        cause, result = interrupt, _record(session, ticket, report, hurried=True)

    if result.done and cause is None:
        return result
    error = _why_not_green(result, report)
    if isinstance(cause, KeyboardInterrupt):
        raise Interrupted(error) from None
    if cause is not None and not isinstance(cause, Exception):
        raise cause
    raise error from cause


def _record(session: Session, ticket: Claim, report: Report, *, hurried: bool) -> Claim:
    assert ticket.attempt
    timeout = _SECONDS_WHEN_CANCELLED if hurried else None
    try:
        status = session.status(
            confirm(session, Address(run_id=ticket.run_id), ticket.attempt, report, timeout)
        )
    except LedgerError as error:
        ids = report.given() if isinstance(report, Submitted) else {}
        error.result = replace(ticket, outcome="unknown", claimed=False, **ids)  # type: ignore[arg-type]
        if isinstance(report, Submitted):
            flags = [word for name, value in ids.items() for word in ("--" + name.replace("_", "-"), value)]
            line = [
                "--run-id",
                ticket.run_id,
                "--attempt",
                str(ticket.attempt),
                "--outcome",
                "success",
                *flags,
            ]
            error.message += f" The effect did happen. To record it, run confirm with {shlex.join(line)}"
        raise
    if status.attempt == ticket.attempt and status.submission == "submitted":
        return Claim.of("claimed", status)
    return Claim.of("failed" if isinstance(report, NotSubmitted) else "unknown", status)


def _why_not_green(result: Claim, report: Report) -> LedgerError:
    if isinstance(report, NotSubmitted):
        reason = quoted(report, 200) if str(report) else "it said so itself"
        return Refused(
            "effect_failed", f"The effect did not happen: {reason}. {result.status.next_step}", result=result
        )
    if isinstance(report, Ambiguous):
        return _needs_recovery(result, f"The effect may have happened: {report.reason}.")
    return NeedsRecovery(
        "interrupted", "The effect happened and is recorded, but the call was cut short.", result=result
    )


def _needs_recovery(result: Claim, what: str) -> NeedsRecovery:
    code = {"in_progress": "still_in_progress", "failed": "cannot_claim"}.get(
        result.outcome, "submission_unknown"
    )
    status = result.status
    advice = (
        "To do the work after all, use a new key."
        if not status.open and not result.done
        else status.next_step
    )
    return NeedsRecovery(code, f"{what} {advice}", result=result)
