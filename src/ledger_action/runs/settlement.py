"""How an attempt ends: what each report, lookup and verdict adds to the run. `None` adds nothing."""

from dataclasses import dataclass

from ledger_action.errors import NeedsRecovery, Refused, quoted
from ledger_action.records.drafts import EXTERNAL_IDS, Draft
from ledger_action.runs.chain import Attempt, Run
from ledger_action.runs.claims import owner_of
from ledger_action.runs.filling import wrong_attempt
from ledger_action.runs.lifecycle import Reserved
from ledger_action.runs.origin import Origin


@dataclass(frozen=True)
class Submitted:
    """The effect has happened, and these are the provider's names for it."""

    external_run_id: str | None = None
    external_session_id: str | None = None
    external_job_id: str | None = None

    def given(self) -> dict[str, str]:
        return {name: value for name in EXTERNAL_IDS if (value := getattr(self, name)) is not None}


class NotSubmitted(Exception):
    """Raise this from an effect when you are sure that it did not happen."""

    def __init__(self, reason: str = "", *, retryable: bool = True) -> None:
        super().__init__(reason)
        self.retryable = retryable


@dataclass(frozen=True)
class Ambiguous:
    """The effect may or may not have happened."""

    reason: str
    ids: Submitted = Submitted()


Report = Submitted | NotSubmitted | Ambiguous


def intent(draft: Draft, run: Run, *, final: bool) -> Draft:
    event_type = Reserved.CLAIMED_FINAL if final else Reserved.CLAIMED
    attempt: dict[str, object] = {"attempt_number": run.attempt.attempt_number + 1} if run.attempt else {}
    if run.attempt and run.last_event(run.attempt, Reserved.NOT_FOUND):
        attempt["reason"] = "recovery"
    return draft.with_fields(
        event={"state": "dispatched", "event_type": event_type.value},
        attempt=attempt | (draft.given("attempt") or {}),
        provider={"submission_state": "not_submitted"},
    )


def last_attempt(run: Run, number: int) -> Attempt:
    if run.attempt is None or run.attempt.attempt_number != number:
        raise wrong_attempt(number, run.attempt.attempt_number if run.attempt else 0)
    return run.attempt


def confirmation(run: Run, number: int, report: Report, reporter: Origin) -> Draft | None:
    if isinstance(report, Submitted):
        return submitted(run, number, report)
    attempt = last_attempt(run, number)
    if not attempt.unconfirmed:  # a later, vaguer word never undoes an earlier one
        return None
    owner = owner_of(run)
    is_owner = owner is not None and reporter.is_same_job(owner)
    if isinstance(report, Ambiguous):
        event_type = Reserved.INTERRUPTED.value if is_owner else "dispatch.ambiguous"
        failure = {"code": "submission.unconfirmed", "classification": "recovery_required", "retryable": True}
        return _about(number, event_type, "ambiguous", ids=report.ids).with_fields(failure=failure)
    if not is_owner:  # that a twin did nothing says nothing about the owner
        raise Refused(
            "not_owner",
            f"Attempt {number} was claimed by another job, so only that job can say that it was skipped."
            " Run confirm only if `claimed` is set, and in the same job as claim.",
        )
    return _closed(run, number, "attempt.failed", "submission.failed", retryable=report.retryable)


def submitted(run: Run, number: int, ids: Submitted) -> Draft | None:
    """Proof of the effect is taken however late it comes, as long as its attempt is still the last."""
    if run.attempt and number < run.attempt.attempt_number:
        earlier = next((attempt for attempt in run.attempts if attempt.attempt_number == number), None)
        if earlier and _already_says(earlier, ids):
            return None
        raise NeedsRecovery(
            "attempt_superseded",
            f"Attempt {number} was submitted ({_names(ids)}), but attempt {run.attempt.attempt_number} has"
            f" begun since ({_names(ids_of(run.attempt))}). The effect may exist twice: check the provider.",
        )
    attempt = last_attempt(run, number)
    if _already_says(attempt, ids):
        return None
    event_type = Reserved.COMPLETED.value if run.last_event(attempt, Reserved.CLAIMED_FINAL) else None
    # A failure noted while the submission was unknown was a guess, which this overturns.
    reopens = run.state in ("admitted", "attempt_failed") and attempt.submission_state != "submitted"
    draft = _about(number, event_type or "dispatch.submitted", "submitted", ids=ids)
    return draft.with_fields(event={"state": "dispatched"}) if reopens else draft


def not_found(run: Run, number: int) -> Draft:
    return _closed(run, number, Reserved.NOT_FOUND.value, "submission.not_found", retryable=True)


def retry_granted(run: Run, number: int) -> Draft:
    if last_attempt(run, number).unsettled:
        raise Refused(
            "attempt_unsettled",
            f"Attempt {number} may have been submitted. Resolve it as submitted or not-submitted first.",
        )
    return Draft(
        {
            "event": {"state": "attempt_failed", "event_type": Reserved.RETRY_GRANTED.value},
            "attempt": {"attempt_number": number},
            "failure": {"code": "operator.retry", "classification": "recovery_required", "retryable": True},
        }
    )


def cancelled(run: Run) -> Draft | None:
    if run.state == "cancelled":
        return None
    return Draft({"event": {"state": "cancelled"}, "failure": {"code": "operator.cancelled"}})


def first_word(run: Run, ids: Submitted | None, verdict: str) -> Draft:
    """A verdict on a run whose writer died before it recorded any attempt."""
    if verdict == "retry" or run.state not in (None, "admitted", "dispatched"):
        raise wrong_attempt(1, 0)
    draft = _about(1, "dispatch.submitted", "submitted", ids) if ids else not_found(run, 1)
    return draft.with_fields(event={"state": "dispatched"})


def ids_of(attempt: Attempt) -> Submitted:
    return Submitted(attempt.external_run_id, attempt.external_session_id, attempt.external_job_id)


def _already_says(attempt: Attempt, ids: Submitted) -> bool:
    return attempt.submission_state == "submitted" and ids.given().items() <= ids_of(attempt).given().items()


def _names(ids: Submitted) -> str:
    return ", ".join(f"{name} {quoted(value, 256)}" for name, value in ids.given().items()) or "no id known"


def _about(number: int, event_type: str, submission: str, ids: Submitted | None = None) -> Draft:
    return Draft(
        {
            "event": {"event_type": event_type},
            "attempt": {"attempt_number": number},
            "provider": {"submission_state": submission, **(ids.given() if ids else {})},
        }
    )


def _closed(run: Run, number: int, event_type: str, code: str, *, retryable: bool) -> Draft:
    failure = {"code": code, "classification": "provider", "retryable": retryable}
    draft = _about(number, event_type, "definite_failure").with_fields(failure=failure)
    if run.state in ("admitted", "dispatched"):  # `attempt_failed` cannot follow `admitted`
        return draft.with_fields(
            event={"state": "attempt_failed" if run.state == "dispatched" else "dispatched"}
        )
    return draft
