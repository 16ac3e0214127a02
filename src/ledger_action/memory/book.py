"""A layer as a tree of files: the stored format, which `docs/memory-format.md` describes.

The tree is untrusted. What is not a regular file with a harmless name is set aside, never dropped.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ledger_action.errors import Refused
from ledger_action.memory.layers import Layer, LeftOut, PastWrite, Version
from ledger_action.memory.names import BOOKKEEPING, folders_of, name_fault
from ledger_action.memory.packing import need, optional, parse, text_map, texts
from ledger_action.memory.retractions import Retraction, Stamp
from ledger_action.records.canonical import digest, parse_time
from ledger_action.storage.store import MAX_FILE_BYTES, Item, Tree, check_tree_size

VERSION = 1
BOOK = f"{BOOKKEEPING}/book.json"

_OVER = f"{BOOKKEEPING}/over"
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z")
_KINDS = {0o12: "is a symbolic link", 0o16: "is a submodule", 0o04: "is a folder that is nested too deeply"}


class UnknownVersion(ValueError):
    pass


def file_fault(path: str, item: Item) -> str | None:
    """Why no memory can hold this, if none can."""
    return name_fault(path) or _item_fault(item)


def _item_fault(item: Item) -> str | None:
    if item.mode >> 12 != 0o10:
        return _KINDS.get(item.mode >> 12, "is not a regular file")
    return f"is larger than {MAX_FILE_BYTES // 2**20} MiB" if item.content is None else None


def usable_files(level: str, tree: Tree) -> tuple[dict[str, bytes], tuple[LeftOut, ...]]:
    """The files that may reach a directory, and why the others may not. Modes are not kept."""
    files, unusable = {}, []
    for path, item in sorted(tree.items()):
        if path.startswith(f"{BOOKKEEPING}/"):
            continue
        if fault := file_fault(path, item):
            unusable.append(LeftOut(path, level, fault))
        else:
            files[path] = item.content or b""
    return files, tuple(unusable)


def read_layer(level: str, tree: Tree, where: str) -> Layer:
    """`where` names the place in a message. Bookkeeping that is missing is no fault."""
    try:
        return parse_layer(level, tree)
    except ValueError as error:
        return Layer(level, unreadable=unreadable(where, error))


def unreadable(where: str, error: ValueError) -> Refused:
    if isinstance(error, UnknownVersion):
        message = f"The memory in {where} is in a format that this ledger-action does not know. Upgrade it."
        return Refused("unsupported_memory_version", message)
    return Refused(
        "memory_unreadable",
        f"The bookkeeping in {where} cannot be read: {error}. Nothing was changed. Put an earlier version of"
        " it back or, if its retractions no longer matter, delete it.",
    )


def check_version(document: Mapping[str, Any]) -> None:
    if need(document.get("version"), int) != VERSION:
        raise UnknownVersion


def files_of(layer: Layer) -> dict[str, bytes]:
    """All that stores the layer, the book last."""
    files, entries = {}, {}
    stamps = {each.stamp.id: each.stamp for each in layer.retractions}
    stamps |= {each.stamp.id: each.stamp for each in layer.past}
    for path, version in sorted(layer.versions.items()):
        entry: dict[str, Any] = {"digest": None}
        if version.content is not None:
            files[path], entry["digest"] = version.content, digest(version.content)
        if version.stamp:
            stamps[version.stamp.id], entry["by"] = version.stamp, version.stamp.id
        if version.over is not None:
            entry["over"] = digest(version.over)
            files[_over_path(entry["over"])] = version.over
        if version.seen:
            entry["seen"] = sorted(version.seen)
        entries[path] = entry
    book = {
        "version": VERSION,
        "serial": layer.serial,
        "files": entries,
        "retractions": [retraction_document(each) for each in layer.retractions],
        "promoted": dict(layer.promoted),
        "stamps": [asdict(stamp) for _, stamp in sorted(stamps.items())],
        "writes": layer.writes,
    }
    if layer.past:
        book["past"] = [
            {"path": each.path, "by": each.stamp.id, "deleted": each.deleted} for each in layer.past
        ]
    return files | {BOOK: json.dumps(book, indent=1).encode() + b"\n"}


def check_readable(layer: Layer) -> None:
    """Never write a level that would be too large to read. Expired files count toward no other limit."""
    contents = [c for each in layer.versions.values() for c in (each.content, each.over) if c is not None]
    folders = {folder for path in layer.versions for folder in folders_of(path)}
    entries = len(contents) + len(folders) + len(layer.unusable) + 3  # the book, and its two folders
    check_tree_size(entries, sum(map(len, contents)) + MAX_FILE_BYTES)  # with room for the book


def difference(tree: Tree, old: Layer, new: Layer) -> dict[str, bytes | None]:
    """What turns `tree`, which was read as `old`, into `new`. Deletions come first."""
    files = files_of(new)
    ours = (path for path in tree if path in old.versions or path.startswith(f"{_OVER}/"))
    gone = dict.fromkeys(path for path in ours if path not in files and not _item_fault(tree[path]))
    return gone | {path: c for path, c in files.items() if path not in tree or tree[path].content != c}


def retraction_document(retraction: Retraction) -> dict[str, Any]:
    document = {name: getattr(retraction, name) for name in ("path", "match", "reason")}
    behind = {"behind": dict(retraction.behind)} if retraction.behind else {}
    return document | {"by": retraction.stamp.id} | behind


def read_retraction(document: Any, stamps: Mapping[str, Stamp]) -> Retraction:
    field = need(document, dict).get
    match = optional(field("match"), str)
    if match is not None and not match.encode():  # and half of a surrogate pair cannot be encoded
        raise ValueError("a retraction matches nothing")
    path, reason = need(field("path"), str), need(field("reason"), str)
    return Retraction(path, match, reason, _by(document, stamps), text_map(field("behind", {})))


def _read_past(document: Any, stamps: Mapping[str, Stamp]) -> PastWrite:
    field = need(document, dict).get
    return PastWrite(need(field("path"), str), _by(document, stamps), need(field("deleted"), bool))


def _by(document: Mapping[str, Any], stamps: Mapping[str, Stamp]) -> Stamp:
    if (stamp := stamps.get(need(document.get("by"), str))) is None:
        raise ValueError("a write has no stamp")
    return stamp


def read_stamp(document: Any) -> Stamp:
    field = need(document, dict).get
    if not _TIME.fullmatch(at := need(field("at"), str)):
        raise ValueError("a time is malformed")
    parse_time(at)
    origin = (optional(field(name), str) for name in ("actor", "run_url", "source"))
    return Stamp(need(field("id"), str), need(field("action"), str), at, *origin)


def parse_layer(level: str, tree: Tree) -> Layer:
    """Raises ValueError."""
    files, unusable = usable_files(level, tree)
    versions = {path: Version(content) for path, content in files.items()}
    for path, item in tree.items():
        is_inside = path.startswith(f"{BOOKKEEPING}/")
        if path in (BOOKKEEPING, _OVER) or path.startswith(f"{BOOK}/") or (is_inside and _item_fault(item)):
            raise ValueError(f"{BOOKKEEPING} is not a folder of regular files")
    if BOOK not in tree:
        return Layer(level, versions, unusable=unusable)

    book = parse(tree[BOOK].content or b"")
    check_version(book)
    stamps = {stamp.id: stamp for stamp in map(read_stamp, need(book.get("stamps"), list))}
    for path, entry in need(book.get("files"), dict).items():
        field, content = need(entry, dict).get, files.get(path)
        under = tree.get(_over_path(optional(field("over"), str) or ""))
        expected = optional(field("digest"), str)
        as_booked = expected == (None if content is None else digest(content))
        # An edit by hand stands on what the booked version stood on, but has no stamp and has seen nothing.
        if content is not None or (as_booked and under and path not in tree and not name_fault(path)):
            stamp = stamps.get(optional(field("by"), str) or "") if as_booked else None
            seen = frozenset(texts(field("seen", [])) if as_booked else ())
            versions[path] = Version(content, stamp, under.content if under else None, seen)
    return Layer(
        level,
        versions,
        retractions=tuple(read_retraction(each, stamps) for each in need(book.get("retractions"), list)),
        promoted=text_map(book.get("promoted")),
        writes=tuple(texts(book.get("writes"))),
        past=tuple(_read_past(each, stamps) for each in need(book.get("past", []), list)),
        serial=need(book.get("serial"), int),
        unusable=unusable,
    )


def _over_path(content_digest: str) -> str:
    return f"{_OVER}/{content_digest.removeprefix('sha256:')}"
