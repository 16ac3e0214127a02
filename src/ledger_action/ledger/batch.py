"""Check what a caller brings, all of it, before the ledger is asked anything."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ledger_action.credentials import redact
from ledger_action.errors import Problem, Refused
from ledger_action.ledger.options import overlaid
from ledger_action.records.canonical import canonical, digest
from ledger_action.records.documents import Document
from ledger_action.records.drafts import EMPTY_IDS, EXTERNAL_IDS, Draft, read_draft
from ledger_action.records.rules import MAX_PROBLEMS, content_problems, is_complete, record_problems
from ledger_action.records.schema import Record, record_schema
from ledger_action.records.spelling import with_types
from ledger_action.runs.filling import FAILED_STATES
from ledger_action.runs.lifecycle import Reserved
from ledger_action.runs.origin import parse_event_id
from ledger_action.runs.untrusted import Limits

_LONGEST_ID = 192  # a longer one is refused with its record


@dataclass(frozen=True)
class CompleteItem:
    document: Document
    record: Record
    content: bytes


@dataclass(frozen=True)
class DraftItem:
    """One draft. It has a step for each state that it names."""

    document: Document
    steps: Sequence[Draft]
    untrusted: bool = False


Item = CompleteItem | DraftItem


@dataclass(frozen=True)
class Verdict:
    valid: bool
    digest: str | None
    problems: list[Problem]
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Validation:
    valid: bool
    records: list[Verdict]


def validate(documents: Iterable[Document]) -> Validation:
    verdicts = []
    for document in documents:
        try:
            found, problems = digest(_complete(document).content), []
        except Refused as refusal:
            found, problems = None, [document.locate(problem) for problem in refusal.problems[:MAX_PROBLEMS]]
        file = document.file and redact(document.file)
        verdicts.append(Verdict(not problems, found, problems, file, document.line))
    return Validation(all(verdict.valid for verdict in verdicts), verdicts)


def read_batch(documents: Iterable[Document], over: Mapping[str, Any], limits: Limits | None) -> list[Item]:
    """`over` is laid on every draft. The refusal names every document that is wrong by itself."""
    items: list[Item] = []
    problems: list[Problem] = []
    for document in documents:
        try:
            items.append(_item(document, over, limits))
        except Refused as refusal:
            problems += map(document.locate, refusal.problems)
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise Refused.because(*problems[:MAX_PROBLEMS])
    return _in_chain_order(items)


def read_steps(value: Any) -> list[Draft]:
    steps = read_draft(value)
    for step in steps:
        if step.given("event", "event_type") in tuple(Reserved):
            message = "is reserved for claim, confirm and recovery; choose another"
            raise Refused.because(Problem("invalid_draft", message, "/event/event_type"))
        if parse_event_id(str(step.given("event", "event_id"))[:_LONGEST_ID]):
            message = "has the form that names an attempt's owner; choose another"
            raise Refused.because(Problem("invalid_draft", message, "/event/event_id"))
        for name in EXTERNAL_IDS:
            if step.given("provider", name) in EMPTY_IDS:  # it would mark the attempt as submitted
                message = "came out empty or null; was the provider's reply what you expected?"
                raise Refused.because(Problem("invalid_draft", message, f"/provider/{name}"))
    return list(map(_without_idle_retryable, steps))


def _without_idle_retryable(step: Draft) -> Draft:
    """A step that chooses its state by an expression gives `retryable` either way. That is no failure."""
    may_fail = step.given("event", "state") in (None, *FAILED_STATES)
    unsubmitted = step.given("provider", "submission_state") in ("ambiguous", "definite_failure")
    if may_fail or unsubmitted or list(step.given("failure") or ()) != ["retryable"]:
        return step
    return replace(step, fields={name: value for name, value in step.fields.items() if name != "failure"})


def _item(document: Document, over: Mapping[str, Any], limits: Limits | None) -> Item:
    if document.unreadable or is_complete(document.value):
        item = _complete(document)
        if limits:
            raise Refused.because(Problem("not_allowed", "is a complete record; only drafts are taken here"))
        if over:
            message = f"is a complete record, which is never changed; leave out {', '.join(over)}"
            raise Refused.because(Problem("invalid_draft", message))
        return item
    steps = read_steps(overlaid(document.value, over) if over else document.value)
    if limits:
        return DraftItem(document, limits.admit(document.value, steps), untrusted=True)
    return DraftItem(document, steps)


def _complete(document: Document) -> CompleteItem:
    if document.unreadable:
        raise Refused.because(document.unreadable)
    record = document.value
    if document.is_yaml and not content_problems(record):
        record = with_types(record, record_schema())
    if problems := record_problems(record):
        raise Refused.because(*problems)
    return CompleteItem(document, record, canonical(record))


def _in_chain_order(items: list[Item]) -> list[Item]:
    """A complete record says where it belongs, so the order of the files does not matter."""
    waiting: dict[str, list[CompleteItem]] = {}
    complete = (item for item in items if isinstance(item, CompleteItem))
    for item in reversed(sorted(complete, key=lambda item: item.record["ledger_sequence"])):  # noqa: C413 (ties)
        waiting.setdefault(item.record["run_id"], []).append(item)
    return [
        waiting[item.record["run_id"]].pop() if isinstance(item, CompleteItem) else item for item in items
    ]
