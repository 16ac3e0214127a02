"""Canonical bytes, digests and times: the spellings that the stored format fixes."""

import hashlib
import json
from datetime import datetime, timezone
from typing import Any


def canonical(document: Any) -> bytes:
    """The RFC 8785 form of a record, an admission or a marker. A file is this plus one LF."""
    import rfc8785

    return rfc8785.dumps(document)


def sorted_json(document: Any) -> bytes:
    """IDKMesh's form for documents that may hold floats, where it differs from RFC 8785."""
    return json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def digest_of(document: Any) -> str:
    return digest(sorted_json(document))


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def format_time(moment: datetime) -> str:
    return moment.astimezone(timezone.utc).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def parse_time(text: str) -> datetime:
    """Read a stored time, to the second."""
    return datetime.fromisoformat(text[:19] + "+00:00")
