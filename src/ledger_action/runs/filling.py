"""Complete a draft: from the run's last record, then the caller's context, then plain defaults."""

from dataclasses import dataclass
from datetime import datetime

from ledger_action.errors import Problem, Refused
from ledger_action.records.canonical import digest_of, format_time
from ledger_action.records.drafts import Draft, merged
from ledger_action.records.schema import RECORD_KIND, SCHEMA_VERSION, Record, record_schema
from ledger_action.runs import layout, threads
from ledger_action.runs.attempts import attempt_fields
from ledger_action.runs.chain import Run
from ledger_action.runs.lifecycle import LIFECYCLE
from ledger_action.runs.origin import Caller

MAX_NEW_KEY = 240  # leaves room for `:attempt-<n>`

# The format has one list of free text, so that is where a note goes. It is never inherited.
NOTE = "note: "
_NOTE_PIECE = 250
# In the same list. Without it, what was attached again for a new candidate would look carried over.
ATTACHED_ANEW = "evidence: attached anew"
_MAX_REASONS = 64
_MAX_RESULTS = 32
_CLASSIFICATIONS = {
    "admission_blocked": "policy_denied",
    "attempt_failed": "provider",
    "verification_error": "verification",
    "cancelled": "cancelled",
}
_SUBMISSIONS = ("submitted", "ambiguous", "definite_failure")
FAILED_STATES = ("admission_blocked", "attempt_failed", "verification_error")


@dataclass(frozen=True)
class Stamp:
    """What the records of one try have in common."""

    caller: Caller
    repository: str
    now: datetime
    nonce: str
    issue: threads.Issue | None = None  # where the caller keeps the status comment


def note_of(record: Record) -> str | None:
    pieces = [text for text in record["routing"]["selection_reason"] if text.startswith(NOTE)]
    return "".join(piece.removeprefix(NOTE) for piece in pieces) or None


def routing_of(record: Record) -> Record:
    reasons = [text for text in record["routing"]["selection_reason"] if not text.startswith(NOTE)]
    reasons = [text for text in reasons if text != ATTACHED_ANEW and not threads.is_mark(text)]
    return {**record["routing"], "selection_reason": reasons}


def fill(draft: Draft, run: Run, stamp: Stamp) -> Record:
    """The next record of `run`. It has yet to be checked, like any other."""
    last = run.records[-1] if run.records else _opening(draft, run, stamp)
    state = draft.given("event", "state") or run.state or "proposed"
    sequence = len(run.records) + 1
    inherited: Record = last | {
        "record_id": layout.record_id_for(run.run_id, sequence),
        "ledger_sequence": sequence,
        "previous_record_digest": run.digests[-1] if run.digests else None,
        "routing": routing_of(last),
        "failure": _failure(draft, state),
    }
    inherited |= attempt_fields(draft, run, inherited, state, stamp.nonce)
    inherited["event"] = {
        "event_id": stamp.caller.origin.event_id(draft.fingerprint, stamp.nonce, sequence),
        "event_type": _event_type(draft, run, inherited, state),
        "occurred_at": format_time(stamp.now),
        "state": state,
        "trigger": stamp.caller.trigger,
        "actor": stamp.caller.actor,
        "github_delivery_id": None,
    }
    record: Record = merged(inherited, draft.fields) | _evidence(draft, last, state)
    record["routing"] = _finished_routing(draft, record["routing"], routing_of(last), first=not run.records)
    _mark_if_attached_anew(record, last)
    threads.mark(record, stamp.issue, run.records)
    return record


def _opening(draft: Draft, run: Run, stamp: Stamp) -> Record:
    """The defaults for a run's first record."""
    key = draft.key or draft.given("idempotency", "dispatch_key") or run.key
    if key is None or (len(key) > MAX_NEW_KEY and not run.admission):
        message = f"a new run needs a key of at most {MAX_NEW_KEY} characters"
        raise Refused.because(Problem("invalid_key", message, "/key"))
    if draft.given("idempotency", "dispatch_key") not in (None, key):
        message = "must equal the key in a run's first record"
        raise Refused.because(Problem("invalid_draft", message, "/idempotency/dispatch_key"))
    key_digest = digest_of({"key": key})
    return {
        "schema_version": SCHEMA_VERSION,
        "kind": RECORD_KIND,
        "repository": stamp.repository,
        "project_id": stamp.repository.lstrip("._-"),
        "run_id": run.run_id,
        "work_unit": {
            "id": run.run_id,
            "version": 1,
            "digest": key_digest,
            "source_revision": draft.given("work_unit", "source_revision") or stamp.caller.revision(),
        },
        "routing": {
            "routing_digest": None,
            "policy_version": "unrouted",
            "required_capability_tier": "T0",
            "authority_mode": "agent_candidate",
            "risk_class": "low",
            "eligible_connectors": [],
            "ineligible_connectors": [],
            "selected_connection_id": None,
            "selection_reason": [],
        },
        "idempotency": {
            "dispatch_key": key,
            "request_digest": run.admission.request_digest if run.admission else key_digest,
            "attempt_number": 1,
        },
        "attempt": None,
        "provider": None,
        "candidate_reference": None,
        "result_manifest": None,
        "verification_results": [],
        "human_decision": {"state": "not_recorded", "record": None},
        "authority": dict.fromkeys(record_schema()["properties"]["authority"]["properties"], False),
    }


def _failure(draft: Draft, state: str) -> Record | None:
    if not draft.given("failure") and not (draft.given("event", "state") and state in FAILED_STATES):
        return None
    classification = _CLASSIFICATIONS.get(state, "internal")
    return {"code": LIFECYCLE[state].event_type, "classification": classification, "retryable": False}


def _event_type(draft: Draft, run: Run, inherited: Record, state: str) -> str:
    """A record that brings news of a submission is named after it, and any other after its state."""
    provider = (inherited["provider"] or {}) | (draft.given("provider") or {})
    submission = provider.get("submission_state")
    continues = run.attempt and run.attempt.attempt_id == inherited["attempt"]["attempt_id"]
    before = run.attempt.submission_state if run.attempt and continues else None
    is_news = state == "dispatched" and submission in _SUBMISSIONS and submission != before
    return f"dispatch.{submission}" if is_news else LIFECYCLE[state].event_type


def _evidence(draft: Draft, last: Record, state: str) -> Record:
    def reference(kind: str, given: Record | None) -> Record | None:
        return given and {"kind": kind, "storage_path": None, **given}

    candidate = reference("candidate_reference", draft.given("candidate_reference"))
    earlier = last["candidate_reference"]
    replaced = _replaces(candidate, earlier)
    manifest, results = (None, []) if replaced else (last["result_manifest"], last["verification_results"])
    for given in draft.given("verification_results") or ():
        result = reference("verification_result", given)
        results = [*(each for each in results if each != result), result]  # the last is the latest
    # Earlier records keep the results that no longer fit. Too many at once are left to be refused.
    room = max(_MAX_RESULTS, len(draft.given("verification_results") or ()))

    decision = last["human_decision"]
    if verdict := reference("human_decision_record", draft.given("human_decision", "record")):
        if verdict != as_attached(decision["record"]):
            decision = {"state": "recorded", "record": verdict}
    elif state == "awaiting_human_decision" and decision["state"] == "not_recorded":
        decision = decision | {"state": "pending"}
    return {
        "candidate_reference": candidate or earlier,
        "result_manifest": reference("result_manifest", draft.given("result_manifest")) or manifest,
        "verification_results": results[-room:],
        "human_decision": decision | {"state": draft.given("human_decision", "state") or decision["state"]},
    }


def as_attached(verdict: Record | None) -> Record | None:
    """A recorded decision may never change, not even its place. Its document can still be attached."""
    return verdict and verdict | {"storage_path": layout.evidence_path(verdict["kind"], verdict["digest"])}


def _replaces(candidate: Record | None, earlier: Record | None) -> bool:
    return bool(candidate and earlier and candidate.get("digest") != earlier["digest"])


def _mark_if_attached_anew(record: Record, last: Record) -> None:
    """A record with no room goes without, and its documents then count as stale."""
    reasons, manifest = record["routing"]["selection_reason"], record["result_manifest"]
    if _replaces(record["candidate_reference"], last["candidate_reference"]) and len(reasons) < _MAX_REASONS:
        results = (each in last["verification_results"] for each in record["verification_results"])
        if (manifest and manifest == last["result_manifest"]) or any(results):
            reasons.append(ATTACHED_ANEW)


def _finished_routing(draft: Draft, routing: Record, before: Record, *, first: bool) -> Record:
    routing = dict(routing)
    switched = before["selected_connection_id"] not in (None, routing["selected_connection_id"])
    if switched and draft.given("routing", "selection_reason") is None:
        routing["selection_reason"] = []  # they were the reasons for another connector
    if (first or routing != before) and not draft.given("routing", "routing_digest"):
        del routing["routing_digest"]
        routing["routing_digest"] = digest_of(routing)
    note = draft.note or ""
    pieces = [NOTE + note[start : start + _NOTE_PIECE] for start in range(0, len(note), _NOTE_PIECE)]
    routing["selection_reason"] = routing["selection_reason"] + pieces
    return routing
