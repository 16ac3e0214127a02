"""Give values the type and spelling that the schema asks for, where people type them otherwise."""

import json
import re
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from ledger_action.errors import Problem, Refused
from ledger_action.records.canonical import format_time
from ledger_action.records.documents import Unquoted
from ledger_action.records.schema import Schema, pointer, unknown_field

BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d(?::\d\d)?)(\.\d+)? ?(?:[Zz]|UTC|([+-]\d\d):?(\d\d)?)")
_LOWER_CASE = ("source_revision", "digest", "routing_digest", "request_digest", "previous_record_digest")

_NUMBER = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{1,20})?")
_TYPES = {"integer": (int, "a whole number"), "boolean": (bool, "true or false")}

Path = tuple[object, ...]


def with_types(value: Any, schema: Schema) -> Any:
    """Settle the types of a complete record that was read from YAML. Nothing else changes."""
    if isinstance(value, dict):
        known = schema.get("properties", {})
        return {name: with_types(member, known.get(name, {})) for name, member in value.items()}
    if isinstance(value, list):
        return [with_types(member, schema.get("items", {})) for member in value]
    return _typed(value, schema) if isinstance(value, Unquoted) else value


def with_json_types(value: Any) -> Any:
    """Settle a document that has no schema, so that its digest is the same from YAML as from JSON."""
    if isinstance(value, dict):
        return {name: with_json_types(member) for name, member in value.items()}
    if isinstance(value, list):
        return [with_json_types(member) for member in value]
    if isinstance(value, Unquoted) and value.lower() in ("true", "false"):
        return BOOLEANS[value.lower()]
    if isinstance(value, Unquoted) and _NUMBER.fullmatch(value):
        with suppress(ValueError):
            if json.dumps(typed := json.loads(value)) == value:  # `1.10` is not `1.1`
                return typed
    return value


def tidy(value: Any, schema: Schema, path: Path = ()) -> Any:
    """Respell part of a draft. Its shape and types are checked here, and its values once it is filled in."""
    if isinstance(value, dict) and "properties" in schema:
        known = schema["properties"]
        tidied = {}
        for name, member in value.items():
            if (field := field_name(name)) not in known:
                raise Refused.because(unknown_field(path, name, known, "invalid_draft"))
            if field in tidied:
                raise given_twice((*path, field))
            tidied[field] = tidy(member, known[field], (*path, field))
        return tidied
    if schema.get("type") == "array":
        members = value if isinstance(value, list) else [] if value is None else [value]
        if len(members) > schema["maxItems"]:
            raise _invalid(f"must have at most {schema['maxItems']} items", path)
        return [tidy(member, schema["items"], (*path, index)) for index, member in enumerate(members)]
    if "properties" in schema and (value is not None or "null" not in schema["type"]):
        raise _invalid("must be an object", path)
    wanted, in_words = _TYPES.get(str(schema.get("type")), (str, "text"))
    if isinstance(value, str) or (type(value) is int and wanted is str):
        value = _respelled(str(value).strip(), schema, path)
    elif wanted is int and isinstance(value, float) and value.is_integer():
        value = int(value)
    if value is not None and type(value) is not wanted:
        raise _invalid(f"must be {in_words}", path)
    return value


def _respelled(text: str, schema: Schema, path: Path) -> Any:
    if "enum" in schema:
        return next((word for word in schema["enum"] if word.lower() == field_name(text)), text)
    if path[-1] in _LOWER_CASE:
        return text.lower()
    return _in_utc(text) if path[-1] == "occurred_at" else _typed(text, schema)


def field_name(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def given_twice(path: Path) -> Refused:
    return Refused.because(Problem("duplicate_key", "is given twice; keep one", pointer(path)))


def _invalid(message: str, path: Path) -> Refused:
    return Refused.because(Problem("invalid_draft", message, pointer(path)))


def _typed(text: str, schema: Schema) -> Any:
    if schema.get("type") == "integer" and re.fullmatch(r"[0-9]{1,20}", text):
        return int(text)
    if schema.get("type") == "boolean":
        return BOOLEANS.get(text.lower(), str(text))
    return str(text)


def _in_utc(text: str) -> str:
    """A time with no zone is ambiguous, so it is returned as it is and refused."""
    if not (parts := _TIME.fullmatch(text)):
        return text
    day, clock, fraction, hours, minutes = parts.groups()
    try:
        moment = datetime.fromisoformat(f"{day}T{clock}{hours or '+00'}:{minutes or '00'}")
        return format_time(moment.astimezone(timezone.utc))[:-1] + (fraction or "") + "Z"
    except (ValueError, OverflowError):
        return text
