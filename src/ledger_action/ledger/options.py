"""The parts of a draft that a caller gives by name, beside any files."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from ledger_action.errors import Problem, Refused, UsageError
from ledger_action.ledger.sources import File, load
from ledger_action.records.canonical import digest_of
from ledger_action.records.documents import only_value, parse_values
from ledger_action.records.drafts import merged
from ledger_action.records.rules import content_problems
from ledger_action.records.spelling import field_name, with_json_types

_DRAFT = "<draft>"  # what a syntax error is said to be in
_WORK_UNIT_FIELDS = ("id", "version", "digest", "source_revision")


class ClaimFields(TypedDict, total=False):
    connector: str | None
    request: Any
    routing: File | Mapping[str, Any] | None
    work_unit: File | Mapping[str, Any] | None
    source_revision: str | None
    note: str | None
    draft: str | Mapping[str, Any] | None


class DraftFields(ClaimFields, total=False):
    key: str | None
    run_id: str | None
    state: str | Sequence[str] | None
    if_state: str | Sequence[str] | None
    attempt: int | None
    submission: str | None
    external_run_id: str | None
    external_session_id: str | None
    external_job_id: str | None
    failure_code: str | None
    failure_classification: str | None
    retryable: bool | None
    event_id: str | None
    event_type: str | None
    occurred_at: str | None


def draft_document(options: Mapping[str, Any], accepted: type[Any]) -> dict[str, Any]:
    """One draft, as a file would hold it. Named options win over `draft`."""
    if unknown := options.keys() - accepted.__annotations__.keys():
        raise UsageError("unknown_option", f"This call does not take {', '.join(sorted(unknown))}.")
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: list(value) for name, value in given.items() if isinstance(value, tuple)}
    if "routing" in given:
        given["routing"] = load(given["routing"])
    if "work_unit" in given:
        given["work_unit"] = _work_unit(load(given["work_unit"]))
    rest = given.pop("draft", {})
    if isinstance(rest, str):
        rest = only_value(parse_values(rest, _DRAFT), _DRAFT)
    return overlaid(dict(rest) if isinstance(rest, Mapping) else rest, given)


def overlaid(document: Any, over: Mapping[str, Any]) -> dict[str, Any]:
    if problems := content_problems(document) or content_problems(dict(over)):
        raise Refused.because(*problems)
    if not isinstance(document, dict):
        raise Refused.because(Problem("invalid_draft", "a draft must be an object"))
    spelling = {field_name(name): name for name in document}
    result: dict[str, Any] = merged(
        document, {spelling.get(name, name): value for name, value in over.items()}
    )
    return result


def _work_unit(document: Any) -> Any:
    """A record only refers to a work unit, so a full description is kept as its digest."""
    if not isinstance(document, dict) or content_problems(document):
        return document
    named = {name: value for name, value in document.items() if field_name(name) in _WORK_UNIT_FIELDS}
    if "digest" in map(field_name, named):
        return named
    return named | {"digest": digest_of(with_json_types(document))}
