"""Dispatch that happens once. Intent is committed before the effect, and only its writer may act."""

import logging
import shlex
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from ledger_action.errors import Interrupted, LedgerError, NeedsRecovery, Refused, quoted
from ledger_action.ledger.effects import Dispatch, Effect, Lookup, perform
from ledger_action.ledger.reconciling import Owners, reconcile
from ledger_action.ledger.session import Address, Seen, Session
from ledger_action.ledger.state import LedgerState, refuse_unless_writable, want_for
from ledger_action.records.drafts import Draft
from ledger_action.runs import settlement
from ledger_action.runs.attempts import named_connector, retry_key
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import CLAIM_TABLE, Outcome, Policy, Row, Situation, judge
from ledger_action.runs.filling import Stamp
from ledger_action.runs.settlement import Ambiguous, NotSubmitted, Report, Submitted
from ledger_action.runs.status import Links, Status, status_of
from ledger_action.storage.branch import Tentative

log = logging.getLogger("ledger_action")

_SECONDS_WHEN_CANCELLED = 6.0  # the runner kills us ten seconds after its first signal
_FIRST_POLL = 0.5
_LONGEST_POLL = 15.0
_FORESEEN_RETRIES = (2, 3, 4)  # the default max-attempts, and one that an operator grants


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
    claimant = _Claimant(session, request)
    while True:
        situation, row, links = claimant.try_to_claim()
        run = situation.run
        # Whatever we learn or wait for, the run may have moved meanwhile, so each step ends in a new try.
        if row.outcome == "in_progress" and (claimant.proves_owner_gone(run) or claimant.waits()):
            continue
        if row.outcome == "unknown" and claimant.looks_up(run):
            continue
        result = Claim.of(row.outcome, status_of(situation, links))
        if row.outcome in ("unknown", "failed"):
            raise _needs_recovery(result, f"The run {row.the_run}.")
        return result


class _Claimant:
    """One call of `claim`, and what it has learnt beyond the run's records."""

    def __init__(self, session: Session, request: Request) -> None:
        self._session = session
        self._request = request
        self._owners = Owners(session, ask_again_after=_LONGEST_POLL)
        self._gone: dict[int, datetime] = {}  # by attempt
        self._looked_up: set[str] = set()  # the run's last digest, at each lookup
        self._deadline = session.runtime.monotonic() + request.policy.wait
        self._poll = _FIRST_POLL

    def try_to_claim(self) -> tuple[Situation, Row, Links]:
        draft, policy = self._request.draft, self._request.policy
        # A retry may need a key of its own, and asking for that now saves a second read.
        retries = want_for([retry_key(draft.key, number) for number in _FORESEEN_RETRIES], [])
        seen = self._session.transact(Address(draft.key, draft.given("run_id")).want | retries, self._decide)
        run, row = seen.value
        situation = self._session.situation(run, seen.links, policy, owner_gone=bool(self._gone_since(run)))
        # The age of a lone admission takes a request, which a decision may not make.
        return situation, judge(situation) if situation.reserved else row, seen.links

    def proves_owner_gone(self, run: Run) -> bool:
        if run.attempt and not self._gone_since(run) and (since := self._owners.gone_since(run)):
            self._gone[run.attempt.attempt_number] = since
        return self._gone_since(run) is not None

    def waits(self) -> bool:
        """Pause for the owner, unless the time for that is up."""
        runtime = self._session.runtime
        if (rest := self._deadline - runtime.monotonic()) <= 0:
            return False
        if self._poll == _FIRST_POLL:
            log.info("Another caller has claimed it; waiting for its outcome.")
        runtime.sleep(min(rest, self._poll * (1 + runtime.chance.random() / 2)))
        self._poll = min(self._poll * 2, _LONGEST_POLL)
        return True

    def looks_up(self, run: Run) -> bool:
        """Ask the provider, if we may. True if that gave an answer."""
        if not (lookup := self._lookup_for(run)):
            return False
        self._looked_up.add(run.digests[-1])
        self.proves_owner_gone(run)
        finding, _ = reconcile(self._session, run, lookup, self._gone_since(run), self._request.policy.settle)
        return finding != "unanswered"

    def _decide(self, state: LedgerState, stamp: Stamp) -> tuple[Run, Row] | Tentative[tuple[Run, Row]]:
        draft = self._request.draft
        assert draft.key
        run = state.find(draft.key, draft.given("run_id"))
        state.refuse_another_repositorys(run, stamp.repository)
        state.rival(draft.key, run.run_id, draft.given("idempotency", "request_digest"))
        owner_gone = self._gone_since(run) is not None
        row = judge(Situation(run, stamp.now, self._request.policy, owner_gone))
        if row.outcome == "claimed":
            state.add_draft(run, settlement.intent(draft, run, final=self._request.final), stamp)
        # We may only be missing a verdict or an owner's last word that has yet to reach this replica.
        gives_up_on_owner = row.outcome == "unknown" and owner_gone and not self._lookup_for(run)
        return Tentative((run, row)) if gives_up_on_owner or row is CLAIM_TABLE[-1] else (run, row)

    def _gone_since(self, run: Run) -> datetime | None:
        return self._gone.get(run.attempt.attempt_number) if run.attempt else None

    def _lookup_for(self, run: Run) -> Lookup | None:
        """Ours knows our provider. It would call another's work not found, and so let it be repeated."""
        if not (run.attempt and run.attempt.unsettled) or run.digests[-1] in self._looked_up:
            return None
        same_provider = named_connector(self._request.draft) in (None, run.attempt.connector_id)
        return self._request.lookup if same_provider else None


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
        ended = _record(session, ticket, report, hurried=isinstance(cause, KeyboardInterrupt))
    except KeyboardInterrupt as interrupt:  # saying it again is harmless, and there is just time
        cause, ended = interrupt, _record(session, ticket, report, hurried=True)

    if isinstance(ended, Claim) and ended.done and cause is None:
        return ended
    error = _why_not_green(ended, report) if isinstance(ended, Claim) else ended
    if isinstance(cause, KeyboardInterrupt):
        raise Interrupted(error) from None
    looks_green = isinstance(cause, SystemExit) and not cause.code
    if cause is not None and not isinstance(cause, Exception) and not looks_green:
        raise cause
    raise error from cause


def _record(session: Session, ticket: Claim, report: Report, *, hurried: bool) -> Claim | LedgerError:
    """Where the run stands once it has the report, or why it could not be told."""
    assert ticket.attempt
    timeout = _SECONDS_WHEN_CANCELLED if hurried else None
    try:
        seen = confirm(session, Address(run_id=ticket.run_id), ticket.attempt, report, timeout)
    except LedgerError as error:
        return _unrecorded(error, ticket, report)
    status = session.status(seen)
    ours = next(attempt for attempt in status.attempts if attempt.attempt_number == ticket.attempt)
    if ours is status.attempts[-1] and ours.submission_state == "submitted":
        return Claim.of("claimed", status)
    if isinstance(report, Submitted):  # a lookup saw it first, and the run has moved on
        return replace(_with_ids(ticket, report), done=True, status=status)
    return Claim.of("failed" if isinstance(report, NotSubmitted) else "unknown", status)


def _unrecorded(error: LedgerError, ticket: Claim, report: Report) -> LedgerError:
    if isinstance(error, Refused):  # exit status 1 would say that nothing happened
        error = NeedsRecovery(error.code, f"The outcome was not recorded: {error.message}")
    ids = report if isinstance(report, Submitted) else Submitted()
    error.result = replace(_with_ids(ticket, ids), outcome="unknown", claimed=False)
    if isinstance(report, Submitted) and error.code != "attempt_superseded":
        options = {"run_id": ticket.run_id, "attempt": ticket.attempt, "outcome": "success", **ids.given()}
        line = " ".join(f"--{name.replace('_', '-')} {shlex.quote(str(v))}" for name, v in options.items())
        error.message += f" The effect did happen. To record it, run confirm with {line}"
    return error


def _with_ids(ticket: Claim, ids: Submitted) -> Claim:
    return replace(ticket, **asdict(ids))


def _why_not_green(result: Claim, report: Report) -> LedgerError:
    if result.done:
        message = "The effect happened and is recorded, but the call was cut short."
        return NeedsRecovery("interrupted", message, result=result)
    if isinstance(report, Ambiguous):
        return _needs_recovery(result, f"The effect may have happened: {report.reason}.")
    reason = quoted(report, 200) if str(report) else "it said so itself"
    message = f"The effect did not happen: {reason}. {result.status.next_step}"
    return Refused("effect_failed", message, result=result)


def _needs_recovery(result: Claim, what: str) -> NeedsRecovery:
    status = result.status
    message = f"{what} {status.next_step if status.open else 'To do the work after all, use a new key.'}"
    if result.outcome == "in_progress":
        return NeedsRecovery("still_in_progress", message, result=result)
    if result.outcome == "failed":
        return NeedsRecovery("cannot_claim", message, result=result)
    return NeedsRecovery("submission_unknown", message, result=result)
