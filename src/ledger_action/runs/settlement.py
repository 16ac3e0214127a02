"""How an attempt ends: what each report, lookup and verdict adds to the run. `None` adds nothing."""

from dataclasses import dataclass, replace

from ledger_action.errors import NeedsRecovery, Refused, quoted
from ledger_action.records.drafts import EXTERNAL_IDS, Draft
from ledger_action.runs.attempts import wrong_attempt
from ledger_action.runs.chain import Attempt, Run
from ledger_action.runs.claims import has_retry_granted, owner_of
from ledger_action.runs.layout import MAX_RUN_RECORDS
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
    """The record of a claim. It always opens an attempt, whose first record names the owner."""
    if len(run.records) >= MAX_RUN_RECORDS:  # attempts that were not found have no other bound
        message = f"The run has {len(run.records):,} records, and takes no more attempts. Use a new key."
        raise Refused("too_large", message)
    if run.records:  # a later caller has another revision, and that must not stop a retry
        draft = replace(draft, fields={name: v for name, v in draft.fields.items() if name != "work_unit"})
    if last := run.attempt:
        draft = draft.with_fields(attempt={"attempt_number": last.attempt_number + 1})
        if run.last_event(last, Reserved.NOT_FOUND) and not draft.given("attempt", "reason"):
            draft = draft.with_fields(attempt={"reason": "recovery"})
    event_type = Reserved.CLAIMED_FINAL if final else Reserved.CLAIMED
    return draft.with_fields(
        event={"state": "dispatched", "event_type": event_type.value},
        provider={"submission_state": "not_submitted"},
    )


def last_attempt(run: Run, number: int) -> Attempt:
    if run.attempt is None or run.attempt.attempt_number != number:
        raise wrong_attempt(number, run.attempt.attempt_number if run.attempt else 0)
    return run.attempt


def confirmation(run: Run, number: int, report: Report, reporter: Origin) -> Draft | None:
    if isinstance(report, Submitted):
        return submitted(run, number, report)
    attempt, owner = last_attempt(run, number), owner_of(run)
    is_owner = owner is not None and reporter.is_same_job(owner)
    if isinstance(report, Ambiguous) and is_owner and _closed_behind_its_owner(run, attempt):
        return _reopened(run, _ambiguous(number, Reserved.INTERRUPTED.value, report))
    if not attempt.unconfirmed:  # a later, vaguer word never undoes an earlier one
        return None
    if isinstance(report, Ambiguous):
        return _ambiguous(number, Reserved.INTERRUPTED.value if is_owner else "dispatch.ambiguous", report)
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
        _refuse_a_second_effect(run, run.attempt, number, ids)
        return None
    attempt = last_attempt(run, number)
    completes = run.last_event(attempt, Reserved.CLAIMED_FINAL) is not None
    if _already_says(attempt, ids) and (not completes or run.last_event(attempt, Reserved.COMPLETED)):
        return None
    draft = _about(number, Reserved.COMPLETED.value if completes else "dispatch.submitted", "submitted", ids)
    return draft if attempt.submission_state == "submitted" else _reopened(run, draft)


def not_found(run: Run, number: int) -> Draft:
    return _closed(run, number, Reserved.NOT_FOUND.value, "submission.not_found", retryable=True)


def retry_granted(run: Run, number: int) -> Draft | None:
    if last_attempt(run, number).unsettled:
        raise Refused(
            "attempt_unsettled",
            f"Attempt {number} may have been submitted. Resolve it as submitted or not-submitted first.",
        )
    if has_retry_granted(run):
        return None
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


def first_word(run: Run, ids: Submitted | None) -> Draft:
    """A verdict on a run whose writer died before it recorded any attempt. No `ids`: not submitted."""
    # An admitted run is claimable as it is, and closing an attempt would take it past a human gate.
    if run.state not in (None, "dispatched") and not (run.state == "admitted" and ids):
        raise wrong_attempt(1, 0)
    draft = _about(1, "dispatch.submitted", "submitted", ids) if ids else not_found(run, 1)
    return draft.with_fields(event={"state": "dispatched"})


def ids_of(attempt: Attempt) -> Submitted:
    return Submitted(attempt.external_run_id, attempt.external_session_id, attempt.external_job_id)


def _refuse_a_second_effect(run: Run, last: Attempt, number: int, ids: Submitted) -> None:
    """News of an earlier attempt is harmless only if the run already accounts for that very effect."""
    for attempt in run.attempts:
        if _already_says(attempt, ids) and (attempt.attempt_number == number or ids.given()):
            return
    raise NeedsRecovery(
        "attempt_superseded",
        f"Attempt {number} was submitted ({_names(ids)}), but attempt {last.attempt_number} has"
        f" begun since ({_names(ids_of(last))}). The effect may exist twice: check the provider.",
    )


def _closed_behind_its_owner(run: Run, attempt: Attempt) -> bool:
    """Was it closed as not found, on the belief that an owner who had yet to report was gone?"""
    return (
        attempt.submission_state == "definite_failure"
        and run.last_event(attempt, Reserved.NOT_FOUND) is not None
        and run.last_event(attempt, Reserved.INTERRUPTED) is None
    )


def _reopened(run: Run, draft: Draft) -> Draft:
    """A failure noted while the submission was unknown was a guess, which `draft` overturns."""
    overturns = run.state in ("admitted", "attempt_failed")
    return draft.with_fields(event={"state": "dispatched"}) if overturns else draft


def _ambiguous(number: int, event_type: str, report: Ambiguous) -> Draft:
    failure = {"code": "submission.unconfirmed", "classification": "recovery_required", "retryable": True}
    return _about(number, event_type, "ambiguous", report.ids).with_fields(failure=failure)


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
