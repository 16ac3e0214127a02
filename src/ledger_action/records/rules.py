"""Judge one document by itself. Rules that need the rest of its run are in `runs.chain`."""

import math
import re
from collections.abc import Iterator
from typing import Any

from ledger_action import credentials
from ledger_action.errors import Problem
from ledger_action.records.canonical import parse_time
from ledger_action.records.schema import Record, pointer, schema_problems

MAX_DEPTH = 64
MAX_PROBLEMS = 50

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_MAX_INTEGER_BITS = 4096  # Python refuses to print an integer of much more
_COUNTS = (
    ("ledger_sequence",),
    ("event", "actor", "github_actor_id"),
    ("work_unit", "version"),
    ("idempotency", "attempt_number"),
    ("attempt", "attempt_number"),
)


class RepeatedKey(dict[str, Any]):
    """An object in which a reader met `key` twice. It is judged later, when its path is known."""

    key: str


def is_complete(document: Any) -> bool:
    """A complete record is stored as it is or refused. Anything else is a draft."""
    return isinstance(document, dict) and "schema_version" in document and "kind" in document


def record_problems(document: Any) -> list[Problem]:
    """Every reason why `document` may not be written as a record."""
    return content_problems(document) or schema_problems(document) or list(field_problems(document))


def content_problems(document: Any) -> list[Problem]:
    """What no stored document may hold: a credential, or something that is not plain JSON."""
    problems: list[Problem] = []
    _inspect(document, (), problems)
    return problems


def _inspect(value: Any, path: tuple[object, ...], problems: list[Problem]) -> None:
    if len(problems) >= MAX_PROBLEMS:
        return
    if isinstance(value, str):
        if kind := credentials.find(value):
            message = f"holds {kind}; remove it, and revoke it if it has been shown"
            problems.append(Problem("secret_detected", message, pointer(path)))
        elif not value.isascii() and _SURROGATE.search(value):
            problems.append(Problem("invalid_json", "holds half of a surrogate pair", pointer(path)))
    elif len(path) > MAX_DEPTH:
        problems.append(Problem("too_deep", f"is nested more than {MAX_DEPTH} levels", pointer(path[:3])))
    elif isinstance(value, dict):
        if isinstance(value, RepeatedKey):
            problems.append(Problem("duplicate_key", "is given twice; keep one", pointer((*path, value.key))))
        for name, member in value.items():
            before = len(problems)
            _inspect(name if isinstance(name, str) else (name,), path, problems)
            if len(problems) == before:
                _inspect(member, (*path, name), problems)
    elif isinstance(value, list):
        for index, member in enumerate(value):
            _inspect(member, (*path, index), problems)
    elif isinstance(value, float) and not math.isfinite(value):
        problems.append(Problem("non_canonical_number", "must be a finite number", pointer(path)))
    elif isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS:
        problems.append(Problem("non_canonical_number", "is a number that is too long", pointer(path)))
    elif value is not None and not isinstance(value, int | float):
        problems.append(
            Problem("invalid_json", "holds a key or value that JSON does not have", pointer(path))
        )


def field_problems(record: Record) -> Iterator[Problem]:
    """The rules that a schema cannot state well, for a record that passed the schema."""
    for path in _COUNTS:
        value: Any = record
        for name in path:
            value = value and value[name]
        if isinstance(value, float):  # 1.0 is an integer to JSON Schema
            yield Problem("non_canonical_number", "must not be a float", pointer(path))

    if (record["ledger_sequence"] == 1) != (record["previous_record_digest"] is None):
        message = "must be null in the first record of a run, and a digest in every other"
        yield Problem("invalid_chain_position", message, "/previous_record_digest")
    try:
        parse_time(record["event"]["occurred_at"])
    except ValueError:
        yield Problem("invalid_record", "is not a day of the calendar", "/event/occurred_at")

    if attempt := record["attempt"]:
        if attempt["attempt_number"] != record["idempotency"]["attempt_number"]:
            message = "must equal /idempotency/attempt_number"
            yield Problem("attempt_number_mismatch", message, "/attempt/attempt_number")
        if attempt["connector_id"] != record["routing"]["selected_connection_id"]:
            message = "must equal /routing/selected_connection_id"
            yield Problem("attempt_connector_mismatch", message, "/attempt/connector_id")

    decision = record["human_decision"]
    if (decision["state"] == "recorded") != (decision["record"] is not None):
        message = "must be a reference when the decision is recorded, and null otherwise"
        yield Problem("human_decision_inconsistent", message, "/human_decision/record")
