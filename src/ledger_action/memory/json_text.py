"""Read a JSON file in order to write it again, which is allowed only if that changes no value."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ledger_action.memory.names import suffix_of
from ledger_action.records.rules import MAX_DEPTH


def load(content: bytes) -> Any:
    """Raises ValueError for what is not JSON, and for what `dump` could not give back."""
    try:
        value = json.loads(content, object_pairs_hook=_object, parse_float=_number, parse_constant=_number)
    except (RecursionError, ArithmeticError):
        raise ValueError("it is too deep, or a number is too large") from None
    members = [value]
    for _ in range(MAX_DEPTH):
        nested = (each for each in members if isinstance(each, dict | list))
        members = [item for each in nested for item in (each.values() if isinstance(each, dict) else each)]
    if members:
        raise ValueError("it is too deep")
    return value


def dump(value: Any, like: bytes = b"{\n}") -> bytes:
    """On one line or indented, and with the line ends, as `like` is."""
    indent = 2 if b"\n" in like.strip() else None
    text = json.dumps(value, indent=indent, separators=None if indent else (",", ":"), ensure_ascii=False)
    # Half of a surrogate pair becomes the very escape that JSON has for it.
    return (text + "\n").encode(errors="backslashreplace").replace(b"\n", line_end(like))


def formatted(path: str, content: bytes) -> bytes:
    """As `format-json` stores it. It leaves a file alone if writing it again would change a value."""
    if suffix_of(path) == ".json":
        with suppress(ValueError):
            return dump(load(content))
    return content


def line_end(content: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in content else b"\n"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(built := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return built


def _number(text: str) -> float:
    if not Decimal(text).is_finite() or Decimal(text) != Decimal(repr(float(text))):
        raise ValueError("a number would be rounded")
    return float(text)
