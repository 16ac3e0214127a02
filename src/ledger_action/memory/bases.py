"""What a restore gave a run, which its save is measured against, and the token that takes it to another job.

A token shows in a workflow's log, so it holds a file's name or text only if the log's readers can read the
memory too. It comes from a job that is not trusted: it can lower the level of a save and never raise it,
and any base that it describes amounts to an edit that the job could have made anyway.
"""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ledger_action.errors import Refused
from ledger_action.memory.json_text import formatted
from ledger_action.memory.layers import Layers, stack_of
from ledger_action.memory.levels import LEVELS, readable_from
from ledger_action.memory.names import name_fault
from ledger_action.memory.packing import as_bytes, as_text, need, optional, pack, text_map, texts, unpack
from ledger_action.memory.stores.carrier import Carrier
from ledger_action.memory.view import view_of
from ledger_action.records.canonical import digest, text_hash

Files = Mapping[str, bytes]

_PREFIX = "v1."
_MAX_TOKEN = 60_000  # it passes through a variable, which Linux limits to 128 KiB
_PLACED, _EXPIRED, _LEFT_OUT = "+x-"
_COMMIT = re.compile("[0-9a-f]{40,64}")


@dataclass(frozen=True)
class Base:
    place: str  # a hash of the carrier's
    level: str
    nonce: str
    policy: str
    serials: Mapping[str, int]  # by level
    files: Files
    expired: Mapping[str, str]  # the digests of those that were too old
    seen: frozenset[str]
    foreign: Mapping[
        str, str
    ]  # the files that were in the directory before, as fingerprints of name and file

    def header(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("place", "level", "nonce", "policy")}
        return plain | {"serials": dict(self.serials), "foreign": dict(self.foreign)}

    def document(self) -> dict[str, Any]:
        files = {path: as_text(content) for path, content in self.files.items()}
        return self.header() | {"files": files, "expired": dict(self.expired), "seen": sorted(self.seen)}

    def is_foreign(self, path: str) -> bool:
        return bool(self.foreign) and fingerprint(path) in self.foreign


def fingerprint(path: str, content: bytes = b"") -> str:
    """Lets whoever has the file, or only its name, recognize it."""
    return hashlib.sha256(path.encode() + b"\0" + content).hexdigest()[:12]


def place_of(carrier: Carrier) -> str:
    return text_hash(carrier.place)[:12]


def read_base(document: Mapping[str, Any]) -> Base:
    """Raises ValueError."""
    place, level, nonce, policy = (need(document.get(n), str) for n in ("place", "level", "nonce", "policy"))
    serials = {name: need(serial, int) for name, serial in need(document.get("serials"), dict).items()}
    files = {path: as_bytes(text) for path, text in need(document.get("files", {}), dict).items()}
    if level not in LEVELS or not re.fullmatch("[0-9a-f]{8}", policy) or any(map(name_fault, files)):
        raise ValueError("a field has a value that no restore gives")
    expired, foreign = (text_map(document.get(name, {})) for name in ("expired", "foreign"))
    seen = frozenset(texts(document.get("seen", [])))
    return Base(place, level, nonce, policy, serials, files, expired, seen, foreign)


def token_by_commits(base: Base, layers: Layers, offered: Files) -> str:
    """`offered` is the whole view, of which the base is the part that was restored."""
    marks = (
        _PLACED if p in base.files else _EXPIRED if p in base.expired else _LEFT_OUT for p in sorted(offered)
    )
    heads = {level: layers[level].head for level in readable_from(base.level)}
    return _PREFIX + pack(base.header() | {"heads": heads, "marks": "".join(marks), "view": _mark(offered)})


def token_by_files(base: Base, offered: Files, *, may_show: bool) -> str:
    """For a store that keeps no history. It carries the files that it may and can, and describes the rest."""

    def carrying(room: int) -> str:
        carried, described = {}, {}
        for path, content in sorted(base.files.items(), key=lambda file: len(file[1])):
            if (room := room - len(path) - len(content)) >= 0:
                carried[path] = content
            else:
                described[fingerprint(path)] = _description(path, content)
        stale = [fingerprint(path, offered[path]) for path in base.expired]
        document = replace(base, files=carried, expired={}).document()
        return _PREFIX + pack(document | {"described": described, "stale": stale})

    if not may_show:
        return carrying(0)
    hopeful = carrying(10 * _MAX_TOKEN)  # text packs well
    return hopeful if len(hopeful) <= _MAX_TOKEN else carrying(_MAX_TOKEN // 3)


def token_after(token: str, write: str, saved: Mapping[str, bytes | None]) -> str:
    """The token of a directory once these changes to it are saved, so that none is saved again."""
    document = unpack(token.removeprefix(_PREFIX))
    # The directory has a file as the run spelled it, and the store may have it formatted.
    described = {
        fingerprint(path): None if content is None else _description(path, content, formatted(path, content))
        for path, content in saved.items()
    }
    return _PREFIX + pack(document | {"nonce": write, "described": document.get("described", {}) | described})


class Token:
    def __init__(self, text: str) -> None:
        try:
            if not text.startswith(_PREFIX):
                raise ValueError("it does not start as one does")
            document = unpack(text.removeprefix(_PREFIX))
            self.text = text
            self.base = read_base(document)  # its files may be incomplete
            self._heads = {n: optional(h, str) for n, h in need(document.get("heads", {}), dict).items()}
            self._marks, self._view = (need(document.get(name, ""), str) for name in ("marks", "view"))
            self._stale = frozenset(texts(document.get("stale", [])))
            self._described = {
                name: _read_description(each)
                for name, each in need(document.get("described", {}), dict).items()
            }
            if not all(map(_COMMIT.fullmatch, filter(None, self._heads.values()))):
                raise ValueError("it names what is no commit")
        except ValueError as error:
            raise _invalid(f"is not one that restore gave: {error}") from None

    def is_proven_by(self, carrier: Carrier) -> bool:
        """Otherwise there is only the token's word for what its files held."""
        return carrier.has_history and not self._described

    def resolve(self, carrier: Carrier, ours: Files, stored: Callable[[], Files]) -> Base:
        """The whole base. `ours` is what the run made of it, and `stored` gives what its level sees now."""
        base = self._from_history(carrier) if carrier.has_history else self.base
        if not self._described and not self._stale:
            return base
        files, now = dict(base.files), stored()
        for path in {*files, *ours, *now}:
            if description := self._described.get(name := fingerprint(path)):
                starts = (side.get(path, b"")[:size] for side in (ours, now) for size in description.values())
                # If both sides have rewritten it, a base that is binary makes that a conflict.
                files[path] = next((each for each in starts if fingerprint(path, each) in description), b"\0")
            elif name in self._described:
                files.pop(path, None)
        stale = {p: digest(content) for p, content in now.items() if fingerprint(p, content) in self._stale}
        return replace(base, files=files, expired={**base.expired, **stale})

    def _from_history(self, carrier: Carrier) -> Base:
        levels = readable_from(self.base.level)
        if set(self._heads) != set(levels) or (layers := carrier.read_at(self._heads)) is None:
            raise _invalid("names a commit that is not in this memory's history")
        view = view_of(stack_of(layers, self.base.level))
        offered = view.contents
        if self._view != _mark(offered) or len(self._marks) != len(offered):
            raise _invalid("does not describe what those commits hold")
        marked = list(zip(sorted(offered), self._marks, strict=True))
        return replace(
            self.base,
            files={path: offered[path] for path, mark in marked if mark == _PLACED},
            expired={path: digest(offered[path]) for path, mark in marked if mark == _EXPIRED},
            seen=view.seen,
        )


def _description(path: str, *spellings: bytes) -> dict[str, int]:
    """The size of each, by its fingerprint."""
    return {fingerprint(path, content): len(content) for content in spellings}


def _read_description(value: Any) -> dict[str, int] | None:
    """None says that the file was deleted."""
    if value is None:
        return None
    if not 0 < len(need(value, dict)) <= 2:
        raise ValueError("a file is described as no restore or save does")
    return {expected: need(size, int) for expected, size in value.items()}


def _mark(files: Files) -> str:
    return text_hash("".join(fingerprint(*file) for file in sorted(files.items())))[:16]


def _invalid(why: str) -> Refused:
    return Refused(
        "invalid_base", f"The base {why}. Pass the output `base` of this memory's restore, unchanged."
    )
