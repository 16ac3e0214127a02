"""An operator's verdict on a run, recorded with their name and their reason."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from ledger_action.errors import NotYet, Refused, UsageError
from ledger_action.ledger.reconciling import Owners, wait_to_settle
from ledger_action.ledger.session import Address, Seen, Session
from ledger_action.ledger.state import refuse_unless_writable
from ledger_action.records.drafts import Draft
from ledger_action.records.schema import Record
from ledger_action.runs import settlement
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import owner_of
from ledger_action.runs.origin import GHOST
from ledger_action.runs.settlement import Submitted

Verdict = Literal["submitted", "not-submitted", "retry", "cancel"]
VERDICTS: tuple[str, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Ruling:
    verdict: str
    attempt: int | None
    reason: str
    ids: Submitted
    owner_gone: bool
    settle: float


def resolve(session: Session, address: Address, ruling: Ruling) -> Seen[Run]:
    verdict = ruling.verdict
    seen_at = _guard_absence(session, address, ruling) if verdict == "not-submitted" else None
    event = {"trigger": "recovery", "actor": _operator(session)}

    def change(run: Run) -> Draft | None:
        refuse_unless_writable(run)
        if seen_at is not None and run.digests[-1:] != seen_at:
            raise NotYet(
                "run_moved", "The run changed while we waited. Look at its status, then decide again."
            )
        draft = _draft_for(verdict, run, _attempt_number(run, ruling.attempt), ruling.ids)
        return draft and replace(
            draft.with_fields(event=event), note=f"resolved as {verdict}: {ruling.reason}"
        )

    return session.amend(address, change)


def _draft_for(verdict: str, run: Run, number: int | None, ids: Submitted) -> Draft | None:
    if verdict == "cancel":
        if number:
            settlement.last_attempt(run, number)
        return settlement.cancelled(run)
    if verdict == "retry":
        return settlement.retry_granted(run, number or 1)
    if number is None:
        return settlement.first_word(run, ids if verdict == "submitted" else None)
    if verdict == "submitted":
        return settlement.submitted(run, number, ids)
    already = settlement.last_attempt(run, number).submission_state == "definite_failure"
    return None if already else settlement.not_found(run, number)


def _attempt_number(run: Run, given: int | None) -> int | None:
    """Naming the attempt keeps a verdict about one from landing on the next."""
    if run.attempt is None:
        return None if given == 1 else given
    if given is None:
        raise UsageError(
            "missing_option", f"Say which attempt this is about; the last is {run.attempt.attempt_number}."
        )
    return given


def _guard_absence(session: Session, address: Address, ruling: Ruling) -> list[str]:
    """The same guard as for a lookup's "not found". Returns the last digest, which must still be that."""

    def check(run: Run) -> None:
        refuse_unless_writable(run)
        number = _attempt_number(run, ruling.attempt)
        if number and settlement.last_attempt(run, number).submission_state == "submitted":
            message = "is recorded as submitted. To start the work again, resolve it as retry."
            raise Refused("already_submitted", f"Attempt {number} {message}")
        _draft_for(ruling.verdict, run, number, ruling.ids)  # any refusal comes before the wait

    run = session.amend(address, check).value
    if run.attempt and not run.attempt.unsettled:
        return run.digests[-1:]
    since = Owners(session).gone_since(run) or (session.runtime.now() if ruling.owner_gone else None)
    if since is None:
        owner = owner_of(run)
        where = (owner and owner.url(session.context.hosts.server)) or "the process that claimed it"
        raise Refused(
            "owner_not_gone",
            f"Nothing proves that the owner has stopped, so it could still submit. Check {where};"
            " if it has stopped, pass owner-gone.",
        )
    wait_to_settle(session, since, ruling.settle)
    return run.digests[-1:]


def _operator(session: Session) -> Record:
    """Whoever pressed the button: on a re-run, that is not the workflow's actor."""
    context, actor = session.context, session.caller.actor
    login = context.get("GITHUB_TRIGGERING_ACTOR") or context.get("GITHUB_ACTOR")
    if login == actor["login"]:
        return actor
    if session.witness and (account := session.witness.account(login or None)):
        return account
    return GHOST | {"login": (login or context.git("config", "user.name") or "ghost")[:128]}
