"""A managed comment: one line of data that the page does not show, and the files for people to read.

Only the data is read back, so the text round-trips whatever GitHub does to white space.
"""

import html
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from ledger_action.errors import Refused
from ledger_action.github.comments import check_size
from ledger_action.memory import book
from ledger_action.memory.edits import Edit, FileChange
from ledger_action.memory.joins import shared_length
from ledger_action.memory.layers import Layer
from ledger_action.memory.levels import LEVELS
from ledger_action.memory.merging import is_binary
from ledger_action.memory.names import name_fault
from ledger_action.memory.packing import (
    as_bytes,
    as_optional_bytes,
    as_text,
    need,
    optional,
    pack,
    text_map,
    texts,
    unpack,
)
from ledger_action.storage.git import REGULAR_FILE
from ledger_action.storage.store import Item


@dataclass(frozen=True)
class Posting:
    layer: Layer
    based_on: frozenset[int]  # the comments that are merged into it
    edit: Edit | None  # what it added to them, for a reader to apply to a comment that lacks it


def level_in(body: str, id: str) -> str | None:
    """The level, if this is a comment of that memory. A quotation of one is not."""
    return next((level for level in LEVELS if body.startswith(_marker(id, level))), None)


def render(id: str, posting: Posting) -> str:
    """Only the level has to fit. Without the edit, a reader merges an overlapping save more coarsely."""
    with suppress(Refused):
        check_size(body := _rendered(id, posting))
        return body
    return _rendered(id, replace(posting, edit=None))


def _rendered(id: str, posting: Posting) -> str:
    layer = posting.layer
    data = {
        "version": book.VERSION,
        "based_on": sorted(posting.based_on),
        "tree": {path: as_text(content) for path, content in book.files_of(layer).items()},
        "edit": posting.edit and _edit_document(posting.edit, layer),
    }
    try:
        packed = pack(data)
    except ValueError:
        message = "The memory is too large for a comment. Nothing was sent; use the branch store."
        raise Refused("comment_too_large", message) from None
    parts = [
        f"{_marker(id, layer.level)}{packed} -->",
        f"**Memory `{id}`**, level `{layer.level}`. A workflow keeps it, and ignores it once it is edited.",
    ]
    for path, version in sorted(layer.versions.items()):
        if version.content is not None:
            parts.append(_shown(f"<code>{html.escape(path)}</code>", version.content))
    if layer.retractions:
        lines = (f"{each.path}: {each.reason}\n" for each in layer.retractions)
        parts.append(_shown("Retracted", "".join(lines).encode(errors="replace")))
    return "\n\n".join(parts)


def parse(body: str, id: str, level: str) -> Posting:
    """Raises ValueError."""
    data = unpack(body.removeprefix(_marker(id, level)).partition(" -->")[0])
    book.check_version(data)
    tree = {path: Item(REGULAR_FILE, as_bytes(text)) for path, text in need(data.get("tree"), dict).items()}
    based_on = frozenset(need(number, int) for number in need(data.get("based_on"), list))
    layer, edit = book.parse_layer(level, tree), optional(data.get("edit"), dict)
    return Posting(layer, based_on, None if edit is None else _read_edit(edit, layer))


def _marker(id: str, level: str) -> str:
    return f"<!-- ledger-memory {level} {id} "


def _shown(title: str, content: bytes) -> str:
    text = f"(binary, {len(content):,} bytes)" if is_binary(content) else content.decode(errors="replace")
    fence = "`" * (max(map(len, re.findall("`{2,}", text)), default=2) + 1)
    return f"<details><summary>{title}</summary>\n\n{fence}text\n{text.rstrip()}\n{fence}\n\n</details>"


def _edit_document(edit: Edit, layer: Layer) -> dict[str, Any]:
    return {
        "stamp": asdict(edit.stamp),
        "changes": {
            path: {
                "before": _spliced(change.before, change.after or b""),
                "after": _spliced(change.after, _held(layer, path)),
                "expired": change.expired,
            }
            for path, change in edit.changes.items()
        },
        "seen": sorted(edit.seen),
        "retraction": edit.retraction and book.retraction_document(edit.retraction),
        "promoted": dict(edit.promoted),
    }


def _read_edit(document: dict[str, Any], layer: Layer) -> Edit:
    stamp, changes = book.read_stamp(document.get("stamp")), {}
    for path, change in need(document.get("changes"), dict).items():
        if name_fault(path):
            raise ValueError("it changes a path that no memory can hold")
        field = need(change, dict).get
        after = _read_spliced(field("after"), _held(layer, path))
        before = _read_spliced(field("before"), after or b"")
        changes[path] = FileChange(before, after, optional(field("expired"), str))
    retraction = document.get("retraction")
    return Edit(
        stamp,
        changes,
        frozenset(texts(document.get("seen"))),
        None if retraction is None else book.read_retraction(retraction, {stamp.id: stamp}),
        text_map(document.get("promoted")),
    )


def _held(layer: Layer, path: str) -> bytes:
    return (layer.versions[path].content if path in layer.versions else None) or b""


def _spliced(content: bytes | None, like: bytes) -> tuple[int, str, int] | None:
    """How it differs from `like`. zlib looks back only 32 KiB, so a whole copy would take its full room."""
    if content is None:
        return None
    head = shared_length(content, like)
    tail = shared_length(reversed(content[head:]), reversed(like[head:]))
    return head, as_text(content[head : len(content) - tail]), tail


def _read_spliced(value: Any, like: bytes) -> bytes | None:
    if not isinstance(value, list):
        return as_optional_bytes(value)
    head, text, tail = value
    if min(need(head, int), need(tail, int)) < 0 or head + tail > len(like):
        raise ValueError("a change does not fit its file")
    return like[:head] + as_bytes(text) + like[len(like) - tail :]
