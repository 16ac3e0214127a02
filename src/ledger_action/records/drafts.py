"""A draft is a record with parts left out. This module reads one; `runs.filling` completes it."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from ledger_action.errors import Problem, Refused, quoted
from ledger_action.records.canonical import digest_of
from ledger_action.records.documents import only_value, parse_json
from ledger_action.records.rules import content_problems
from ledger_action.records.schema import Record, record_schema, unknown_field
from ledger_action.records.spelling import field_name, given_twice, tidy, with_json_types

EXTERNAL_IDS = ("external_run_id", "external_session_id", "external_job_id")
EMPTY_IDS = ("", "null")  # the second is what `jq -r` prints for a missing field
NEW = "new"  # for `if_state`: the run has no record yet
MAX_NOTE = 1000
MAX_STATES = 64

SHORTHANDS = {
    "connector": ("routing", "selected_connection_id"),
    "submission": ("provider", "submission_state"),
    **{name: ("provider", name) for name in EXTERNAL_IDS},
    "failure_code": ("failure", "code"),
    "failure_classification": ("failure", "classification"),
    "retryable": ("failure", "retryable"),
    "event_id": ("event", "event_id"),
    "event_type": ("event", "event_type"),
    "occurred_at": ("event", "occurred_at"),
    "source_revision": ("work_unit", "source_revision"),
}
_ADDRESSING = ("key", "state", "if_state", "request", "note")
_SEPARATORS = "-_/:.#@=|,+"

# With several states in one draft, each of these parts goes to the record that it is about.
_HOMES = {
    "attempt": ("dispatched",),
    "provider": ("dispatched",),
    "candidate_reference": ("candidate_observed",),
    "result_manifest": ("normalized",),
    "verification_results": ("evidence_ready",),
    "human_decision": ("decided",),
    "failure": ("attempt_failed", "verification_error", "admission_blocked", "cancelled"),
}


@dataclass(frozen=True)
class Draft:
    """What was given for one record. `fields` has the shape of a record."""

    fields: Record = field(default_factory=dict)
    key: str | None = None
    if_state: tuple[str, ...] = ()
    note: str | None = None

    def given(self, *path: str) -> Any:
        value: Any = self.fields
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def with_fields(self, **fields: Any) -> "Draft":
        return replace(self, fields=merged(self.fields, fields))

    @property
    def fingerprint(self) -> str:
        return digest_of({"fields": self.fields, "note": self.note})[-10:]


def merged(base: Any, over: Any) -> Any:
    """`base` with `over` laid on top, object by object. Neither is changed."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {name: merged(base.get(name), value) for name, value in over.items()}


def clean_key(key: object) -> str:
    text = str(key).strip() if isinstance(key, str) or type(key) is int else ""
    if not text or text[-1] in _SEPARATORS:
        message = f"{quoted(text)} is empty or ends in a separator; did an expression come out empty?"
        raise Refused.because(Problem("invalid_key", message, "/key"))
    if problems := content_problems({"key": text}):
        raise Refused.because(*problems)
    if len(text) > 256 or re.search(r"[\x00-\x1f\x7f]", text):
        raise Refused.because(Problem("invalid_key", "must be one line of at most 256 characters", "/key"))
    return text


def read_draft(document: Any) -> list[Draft]:
    """Check and respell a draft. It gives one `Draft` for each state that it names."""
    if problems := content_problems(document):
        raise Refused.because(*problems)
    if not isinstance(document, dict):
        raise Refused.because(Problem("invalid_draft", "must be an object: a record, or a draft with a key"))
    given = _by_field_name(document)
    key, states, if_state, request, note = (given.pop(name, None) for name in _ADDRESSING)
    for name, value in (("state", states), ("if_state", if_state)):
        if value is not None and not states_in(value, f"/{name}", NEW):
            message = "names no state; did an expression come out empty?"
            raise Refused.because(Problem("invalid_draft", message, f"/{name}"))
    # An expression that comes out empty is null in YAML. It must not erase the attempt that we fill in.
    present = {name: value for name, value in _spelled_out(given, request).items() if value is not None}
    fields = tidy(present, record_schema())
    draft = Draft(fields, if_state=states_in(if_state, "/if_state", NEW), note=clean_note(note))

    if key is None and not draft.given("run_id"):
        key = draft.given("idempotency", "dispatch_key")
        if key is None:
            raise Refused.because(Problem("invalid_draft", "needs a key or a run_id", "/key"))
    if key is not None:
        draft = replace(draft, key=clean_key(key))
    if states is not None and draft.given("event", "state"):
        raise given_twice(("event", "state"))
    return _one_per_state(draft, states_in(states or draft.given("event", "state"), "/state"))


def _by_field_name(document: dict[str, Any]) -> dict[str, Any]:
    known = (*_ADDRESSING, *SHORTHANDS, *record_schema()["properties"])
    given: dict[str, Any] = {}
    for name, value in document.items():
        if field_name(name) not in known:
            raise Refused.because(unknown_field((), name, known, "invalid_draft"))
        if field_name(name) in given:
            raise given_twice((name,))
        given[field_name(name)] = value
    return given


def _spelled_out(given: dict[str, Any], request: Any) -> Record:
    """Move each shorthand to its place in the record."""
    fields = {name: value for name, value in given.items() if name not in SHORTHANDS}
    if not isinstance(fields.get("attempt"), dict | None):
        fields["attempt"] = {"attempt_number": fields["attempt"]}
    placed = [(SHORTHANDS[name], value) for name, value in given.items() if name in SHORTHANDS]
    if request is not None:
        placed.append((("idempotency", "request_digest"), request_digest(request)))
    for (section, name), value in placed:
        members = fields.get(section) or {}
        if value is None or not isinstance(members, dict):
            continue
        if members.get(name, value) != value:
            raise given_twice((section, name))
        fields[section] = members | {name: value}
    return fields


def request_digest(request: Any) -> str:
    """JSON text counts by its value, so that spacing and the order of keys never conflict."""
    if isinstance(request, str) or type(request) is int:
        request = str(request).strip()
        if request.startswith(("{", "[")):
            try:
                value = only_value(parse_json(request, None), None)
            except Refused:
                value = request
            request = request if content_problems(value) else value
    return digest_of({"request": with_json_types(request)})


def states_in(given: Any, path: str, *also: str) -> tuple[str, ...]:
    """States as a list, or as text with commas or spaces between them."""
    known = (*record_schema()["properties"]["event"]["properties"]["state"]["enum"], *also)
    words = given if isinstance(given, list | tuple) else [] if given is None else [given]
    states = [state for word in words for state in re.findall(r"[^,\s]+", str(word))]
    if len(states) > MAX_STATES:
        raise Refused.because(Problem("too_large", f"may name {MAX_STATES} states at most", path))
    for state in states:
        if field_name(state) not in known:
            message = f"{quoted(state)} is not a state; use one of {', '.join(known)}"
            raise Refused.because(Problem("invalid_draft", message, path))
    return tuple(map(field_name, states))


def clean_note(note: Any) -> str | None:
    if note is None:
        return None
    if not (isinstance(note, str) or type(note) is int) or len(str(note)) > MAX_NOTE:
        raise Refused.because(
            Problem("invalid_draft", f"must be text of at most {MAX_NOTE} characters", "/note")
        )
    return " ".join(str(note).split()) or None


def _one_per_state(draft: Draft, states: tuple[str, ...]) -> list[Draft]:
    if len(states) < 2:
        return [draft.with_fields(event={"state": states[0]}) if states else draft]
    parts: list[Record] = [{"event": {**draft.fields.get("event", {}), "state": state}} for state in states]
    for name, value in draft.fields.items():
        if name != "event":
            homes = [index for index, state in enumerate(states) if state in _HOMES.get(name, ())]
            elsewhere = -1 if name in _HOMES and name not in ("attempt", "provider") else 0
            parts[homes[0] if homes else elsewhere][name] = value
    if number := draft.given("attempt", "attempt_number"):
        _name_the_attempt(parts, number)
    for place, part in enumerate(parts[1:], 2):
        if event_id := draft.given("event", "event_id"):
            part["event"]["event_id"] = f"{event_id}:{place}"
    return [
        Draft(part, draft.key, draft.if_state, draft.note if part is parts[-1] else None) for part in parts
    ]


def _name_the_attempt(parts: list[Record], number: int) -> None:
    """The number goes to each record up to the attempt's failure. A later `dispatched` opens the next."""
    failed = False
    for part in parts:
        state, attempt = part["event"]["state"], part.get("attempt", {})
        if state == "dispatched" and failed:
            part.pop("attempt", None)
            if rest := {name: value for name, value in attempt.items() if name != "attempt_number"}:
                part["attempt"] = rest
            return
        if state in ("dispatched", "attempt_failed"):
            part["attempt"] = attempt | {"attempt_number": number}
        failed |= state == "attempt_failed"
