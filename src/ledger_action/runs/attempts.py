"""Which attempt a draft is about, and the parts of its record that must agree with that."""

from typing import Any, NamedTuple

from ledger_action.errors import NotYet, Problem, Refused
from ledger_action.records.drafts import EXTERNAL_IDS, Draft
from ledger_action.records.schema import Record
from ledger_action.runs.chain import Attempt, Run

DEFAULT_CONNECTOR = "default"


class _Parts(NamedTuple):
    attempt: Record
    provider: Record | None
    dispatch_key: str


def attempt_fields(draft: Draft, run: Run, inherited: Record, state: str, nonce: str) -> Record:
    """What to lay over `inherited`, before the draft's own fields go on top."""
    named = named_attempt(draft)
    if _opens_attempt(draft, run, state, named):
        attempt, provider, key = _opened(draft, run, inherited, state, named)
    elif run.attempt:
        _refuse_unless_last(draft, run, run.attempt, state, nonce)
        attempt, provider, key = _continued(draft, run, run.attempt)
    else:
        return {}
    return {
        "attempt": attempt,
        "provider": provider,
        "routing": inherited["routing"] | {"selected_connection_id": attempt["connector_id"]},
        "idempotency": inherited["idempotency"]
        | {"dispatch_key": key, "attempt_number": attempt["attempt_number"]},
    }


def named_attempt(draft: Draft) -> int | None:
    named = draft.given("attempt", "attempt_number") or draft.given("idempotency", "attempt_number")
    if named is not None and type(named) is not int:
        raise Refused.because(Problem("invalid_draft", "must be a whole number", "/attempt"))
    return named


def named_connector(draft: Draft) -> Any:
    return draft.given("routing", "selected_connection_id") or draft.given("attempt", "connector_id")


def retry_key(key: str | None, number: int) -> str:
    return f"{key}:attempt-{number}"


def wrong_attempt(named: int, last: int) -> Refused:
    if named > last:
        return NotYet.because(Problem("unknown_attempt", f"the run has no attempt {named}", "/attempt"))
    message = f"attempt {named} is over: the run is at attempt {last}"
    return Refused.because(Problem("stale_attempt", message, "/attempt"))


def _opens_attempt(draft: Draft, run: Run, state: str, named: int | None) -> bool:
    if run.attempt is None:
        return state == "dispatched" or bool(draft.given("attempt") or draft.given("provider"))
    follows_failure = named is None and run.state == "attempt_failed"
    return state == "dispatched" and (follows_failure or named == run.attempt.attempt_number + 1)


def _opened(draft: Draft, run: Run, inherited: Record, state: str, named: int | None) -> _Parts:
    if (previous := run.attempt) is None:
        number = named or inherited["idempotency"]["attempt_number"]
        key = inherited["idempotency"]["dispatch_key"]
    else:
        _refuse_if_unsettled(previous)
        number = previous.attempt_number + 1
        # The same key lets a provider drop a repeat, but it would also drop a retry of what it accepted.
        accepted = previous.submission_state == "submitted"
        key = retry_key(run.key, number) if accepted else previous.dispatch_key
    connector = named_connector(draft) or inherited["routing"]["selected_connection_id"] or DEFAULT_CONNECTOR
    attempt = {
        "attempt_id": f"attempt-{number}",
        "attempt_number": number,
        "reason": "retry" if previous else "initial",
        "connector_id": connector,
    }
    # To say `dispatched` is to say that it happened. Only `claim` records a mere intent.
    happened = state == "dispatched" or _gives_an_id(draft)
    return _Parts(attempt, _provider(connector, "submitted" if happened else "not_submitted"), key)


def _continued(draft: Draft, run: Run, current: Attempt) -> _Parts:
    history = run.records_of(current)
    connector = named_connector(draft) or current.connector_id
    provider = next((record["provider"] for record in reversed(history) if record["provider"]), None)
    if provider is None and draft.given("provider"):
        provider = _provider(connector, "not_submitted")
    if provider is not None:
        provider = provider | {name: getattr(current, name) for name in EXTERNAL_IDS}
        if _gives_an_id(draft):
            provider["submission_state"] = "submitted"
    return _Parts(history[-1]["attempt"] | {"connector_id": connector}, provider, current.dispatch_key)


def _refuse_if_unsettled(previous: Attempt) -> None:
    if previous.unsettled:
        message = (
            f"attempt {previous.attempt_number} may have been submitted, so no other can start;"
            " name that attempt to report on it, or settle it with recover or resolve"
        )
        raise NotYet.because(Problem("attempt_unsettled", message, "/attempt"))


def _refuse_unless_last(draft: Draft, run: Run, current: Attempt, state: str, nonce: str) -> None:
    """A slow job must not pin its news on an attempt that began after its own."""
    if (named := named_attempt(draft)) is not None:
        if named != current.attempt_number:
            raise wrong_attempt(named, current.attempt_number)
        return
    fails = draft.given("event", "state") == "attempt_failed" or (
        draft.given("failure") and state in ("dispatched", "attempt_failed")
    )
    opened_by_this_call = nonce in run.records[current.first_sequence - 1]["event"]["event_id"]
    if len(run.attempts) > 1 and (fails or draft.given("provider")) and not opened_by_this_call:
        message = f"this run has had {len(run.attempts)} attempts; say which one the draft is about"
        raise Refused.because(Problem("attempt_required", message, "/attempt"))


def _gives_an_id(draft: Draft) -> bool:
    return any(draft.given("provider", name) for name in EXTERNAL_IDS)


def _provider(connector: Any, submission: str) -> Record:
    return {
        "driver": str(connector)[:128],
        "driver_version": "unknown",
        "submission_state": submission,
        **dict.fromkeys(EXTERNAL_IDS),
    }
