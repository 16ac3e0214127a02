"""Bytes in JSON, JSON in one word, and the checks on reading either back. All raise ValueError."""

import base64
import json
import zlib
from typing import Any, TypeVar, overload

T = TypeVar("T")

_MAX_UNPACKED_BYTES = 16 * 2**20


@overload
def as_text(content: bytes) -> str: ...
@overload
def as_text(content: bytes | None) -> str | None: ...
def as_text(content: bytes | None) -> str | None:
    return None if content is None else content.decode(errors="surrogateescape")


def as_bytes(text: Any) -> bytes:
    return need(text, str).encode(errors="surrogateescape")


def as_optional_bytes(text: Any) -> bytes | None:
    return None if text is None else as_bytes(text)


def pack(document: Any) -> str:
    """In an alphabet that cannot end an HTML comment. What `unpack` would refuse is never packed."""
    content = json.dumps(document, separators=(",", ":")).encode()
    if len(content) >= _MAX_UNPACKED_BYTES:
        raise ValueError("it is too large")
    return base64.b64encode(zlib.compress(content, 9)).decode()


def unpack(word: str) -> dict[str, Any]:
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(base64.b64decode(word, validate=True), _MAX_UNPACKED_BYTES)
    except zlib.error:
        raise ValueError("it is damaged") from None
    if not inflater.eof:
        raise ValueError("it is cut short or too large")
    return parse(content)


def parse(content: bytes) -> dict[str, Any]:
    try:
        return need(json.loads(content), dict)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def need(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise ValueError("a field is missing or of the wrong type")
    return value


def optional(value: Any, kind: type[T]) -> T | None:
    return None if value is None else need(value, kind)


def texts(value: Any) -> list[str]:
    return [need(item, str) for item in need(value, list)]


def text_map(value: Any) -> dict[str, str]:
    return {key: need(item, str) for key, item in need(value, dict).items()}
