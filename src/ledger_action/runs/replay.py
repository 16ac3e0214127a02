"""Decide whether a draft has been written before."""

from collections.abc import Container
from typing import Any

from ledger_action.errors import Problem, Refused
from ledger_action.records.drafts import Draft
from ledger_action.records.schema import Record
from ledger_action.runs.attempts import named_attempt
from ledger_action.runs.chain import Run
from ledger_action.runs.filling import as_attached, note_of, routing_of
from ledger_action.runs.origin import Origin, origin_of, parse_event_id


def earlier_record(draft: Draft, run: Run, origin: Origin, taken: Container[str]) -> Record | None:
    """The record that already stands for `draft`. `taken` holds the ids that stand for other drafts."""
    event_id, record_id = draft.given("event", "event_id"), draft.given("record_id")
    if event_id and (known := run.by_event_id.get(str(event_id))):
        return _same_or_refused(draft, known, Problem("duplicate_event_id", _CHANGED, "/event/event_id"))
    if record_id and (known := run.by_record_id.get(str(record_id))):
        return _same_or_refused(draft, known, Problem("duplicate_record_id", _CHANGED, "/record_id"))
    if origin.attempt < 2:
        return None
    fingerprint = draft.fingerprint
    for record in run.records:
        writer, written = parse_event_id(record["event"]["event_id"]) or (None, None)
        if (
            writer
            and written == fingerprint
            and origin.reruns(writer)
            and origin.step == writer.step
            and record["record_id"] not in taken
            and (named_attempt(draft) or _for_current_attempt(run, record, writer))
        ):
            return record
    return None


_CHANGED = "is already in this run, with other values; use a new id for a new event"


def _same_or_refused(draft: Draft, known: Record, problem: Problem) -> Record:
    stored, decision = known | {"routing": routing_of(known)}, known["human_decision"]
    attached = stored | {"human_decision": decision | {"record": as_attached(decision["record"])}}
    if draft.note in (None, note_of(known)) and any(
        _holds(each, draft.fields) for each in (stored, attached)
    ):
        return known
    raise Refused.because(problem)


def _holds(stored: Any, given: Any) -> bool:
    if isinstance(given, dict) and isinstance(stored, dict):
        return all(_holds(stored.get(name), value) for name, value in given.items())
    if isinstance(given, list) and isinstance(stored, list):  # results add up from record to record
        return all(any(_holds(member, wanted) for member in stored) for wanted in given)
    return bool(stored == given)


def _for_current_attempt(run: Run, record: Record, writer: Origin) -> bool:
    """Once a later attempt has begun, the same words are news, unless their writer began that one too."""
    if not (record["attempt"] and run.attempt) or record["ledger_sequence"] >= run.attempt.first_sequence:
        return True
    opener = origin_of(run.records[run.attempt.first_sequence - 1])
    return opener is not None and (opener.run, opener.attempt) == (writer.run, writer.attempt)
