"""Check the arguments of the library's calls, which the command line and the action pass on as typed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ledger_action.errors import Problem, Refused, UsageError, quoted
from ledger_action.ledger.batch import read_steps
from ledger_action.ledger.options import ClaimFields, draft_document, overlaid
from ledger_action.ledger.session import Address
from ledger_action.records.drafts import Draft, clean_key, clean_note, states_in
from ledger_action.records.rules import content_problems
from ledger_action.records.spelling import field_name
from ledger_action.runs.lifecycle import LIFECYCLE
from ledger_action.runs.plans import PLANS
from ledger_action.runs.status import INCONSISTENT, RESERVED, UNSUPPORTED
from ledger_action.runs.untrusted import Limits

SHOWN_STATES = (*LIFECYCLE, RESERVED, INCONSISTENT, UNSUPPORTED)
_SET_BY_CLAIM = (
    ("event", "state"),
    ("event", "event_id"),
    ("event", "event_type"),
    ("provider", "submission_state"),
)


def address(key: str | None, run_id: str | None) -> Address:
    if (key is None) == (run_id is None):
        raise UsageError("missing_option", "Name the run by its key or by its run id, one of the two.")
    return Address(clean_key(key)) if run_id is None else Address(run_id=run_id.strip())


def attempt(number: object) -> int:
    """Digits are taken too, since the number often comes from a variable or a step's output."""
    if not re.fullmatch(r"[1-9][0-9]{0,15}", str(number).strip()):
        raise UsageError("invalid_option", f"attempt must be a whole number from 1, not {quoted(number)}.")
    return int(str(number))


def refuse_text_for_flags(**flags: object) -> None:
    """The text "false" is true, and each of these flags lifts a guard or closes a run."""
    for name, value in flags.items():
        if isinstance(value, str):
            raise UsageError("invalid_option", f"{name} must be True or False, not the text {quoted(value)}.")


def choice(name: str, given: str, choices: Sequence[str]) -> str:
    for each in choices:
        if field_name(each) == field_name(given):
            return each
    raise UsageError("invalid_option", f"{name} must be one of {', '.join(choices)}, not {quoted(given)}.")


def shown_states(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return _choices("state", given, SHOWN_STATES)


def plans(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return _choices("plan", given, PLANS)


def _choices(name: str, given: str | Sequence[str] | None, choices: Sequence[str]) -> tuple[str, ...]:
    text = given if isinstance(given, str) else " ".join(given or ())
    return tuple(choice(name, word, choices) for word in re.findall(r"[^,\s]+", text))


def limits(key_prefix: str | None, allowed_states: str | Sequence[str] | None) -> Limits | None:
    if key_prefix is None and allowed_states is None:
        return None
    states = states_in(allowed_states, "/allowed_states")
    if (key_prefix is not None and not key_prefix.strip()) or (allowed_states is not None and not states):
        raise UsageError("invalid_option", "An empty key-prefix or allowed-states would allow anything.")
    return Limits((key_prefix or "").strip(), states)


def reason(text: str) -> str:
    if problems := content_problems({"reason": text}):
        raise Refused.because(*problems)
    if not (cleaned := clean_note(text)):
        raise UsageError("missing_option", "Give a reason. It is recorded in the ledger.")
    return cleaned


def claim_draft(key: str, fields: Mapping[str, Any]) -> Draft:
    draft, *more = read_steps(overlaid(draft_document(fields, ClaimFields), {"key": clean_key(key)}))
    for path in _SET_BY_CLAIM:
        if draft.given(*path) or more or draft.if_state:
            raise Refused.because(
                Problem("invalid_draft", "is decided by the claim; leave it out", "/" + "/".join(path))
            )
    return draft
