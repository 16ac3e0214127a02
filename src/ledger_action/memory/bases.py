"""What a restore gave a run, which its save is measured against, and the token that takes it to another job.

A token comes from a job that is not trusted. It can lower the level of a save and never raise it, and
any base that it describes amounts to an edit that the job could have made anyway.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ledger_action.errors import Refused
from ledger_action.memory.layers import Layers, stack_of
from ledger_action.memory.levels import LEVELS, readable_from
from ledger_action.memory.names import name_fault
from ledger_action.memory.packing import as_bytes, as_text, need, optional, pack, text_map, texts, unpack
from ledger_action.memory.stores.carrier import Carrier
from ledger_action.memory.view import view_of
from ledger_action.records.canonical import digest, text_hash

_PREFIX = "v1."
_MAX_TOKEN = 60_000  # it passes through a variable, which Linux limits to 128 KiB
_PLACED, _EXPIRED, _LEFT_OUT = "+x-"


@dataclass(frozen=True)
class Base:
    place: str  # a hash of the carrier's
    level: str
    nonce: str
    policy: str
    serials: Mapping[str, int]  # by level
    files: Mapping[str, bytes]
    expired: Mapping[str, str]  # the digests of those that were too old
    seen: frozenset[str]

    def header(self) -> dict[str, Any]:
        names = ("place", "level", "nonce", "policy")
        return {name: getattr(self, name) for name in names} | {"serials": dict(self.serials)}

    def document(self) -> dict[str, Any]:
        files = {path: as_text(content) for path, content in self.files.items()}
        return self.header() | {"files": files, "expired": dict(self.expired), "seen": sorted(self.seen)}


def place_of(carrier: Carrier) -> str:
    return text_hash(carrier.place)[:12]


def read_base(document: Mapping[str, Any]) -> Base:
    """Raises ValueError."""
    place, level, nonce, policy = (need(document.get(n), str) for n in ("place", "level", "nonce", "policy"))
    serials = {name: need(serial, int) for name, serial in need(document.get("serials"), dict).items()}
    files = {path: as_bytes(text) for path, text in need(document.get("files", {}), dict).items()}
    if level not in LEVELS or not re.fullmatch("[0-9a-f]{8}", policy) or any(map(name_fault, files)):
        raise ValueError("a field has a value that no restore gives")
    expired, seen = text_map(document.get("expired", {})), frozenset(texts(document.get("seen", [])))
    return Base(place, level, nonce, policy, serials, files, expired, seen)


def token_of(base: Base, carrier: Carrier, layers: Layers, offered: Mapping[str, bytes]) -> str:
    """`offered` is the whole view, of which the base is the part that was restored."""
    if carrier.has_history:
        marks = (
            _PLACED if p in base.files else _EXPIRED if p in base.expired else _LEFT_OUT
            for p in sorted(offered)
        )
        heads = {level: layers[level].head for level in readable_from(base.level)}
        return _PREFIX + pack(
            base.header() | {"heads": heads, "marks": "".join(marks), "view": _mark(offered)}
        )
    # The store will not remember this state, so the token carries it or, if that is too much, describes it.
    is_small = sum(map(len, base.files.values())) < 10 * _MAX_TOKEN
    if is_small and len(token := pack(base.document())) <= _MAX_TOKEN:
        return _PREFIX + token
    room, described = _MAX_TOKEN // 3, {}
    for path, content in sorted(base.files.items(), key=lambda file: len(file[1])):
        if (room := room - len(content)) < 0:
            described[path] = [len(content), _short_digest(content)]
    carried = {path: content for path, content in base.files.items() if path not in described}
    return _PREFIX + pack(replace(base, files=carried).document() | {"described": described})


class Token:
    def __init__(self, text: str) -> None:
        try:
            if not (text := text.strip()).startswith(_PREFIX):
                raise ValueError("it does not start as one does")
            document = unpack(text.removeprefix(_PREFIX))
            self.base = read_base(document)  # its files may be incomplete
            self._heads = {n: optional(h, str) for n, h in need(document.get("heads", {}), dict).items()}
            self._marks, self._view = (need(document.get(name, ""), str) for name in ("marks", "view"))
            self._described = {
                path: (need(size, int), need(short, str))
                for path, description in need(document.get("described", {}), dict).items()
                for size, short in [need(description, list)]
            }
            commits = filter(None, self._heads.values())
            if any(map(name_fault, self._described)) or not all(
                re.fullmatch("[0-9a-f]{40,64}", c) for c in commits
            ):
                raise ValueError("a field has a value that no restore gives")
        except ValueError as error:
            raise _invalid(f"is not one that restore gave: {error}") from None

    def resolve(self, carrier: Carrier, ours: Mapping[str, bytes]) -> Base:
        """The whole base. `ours` is what the run made of it."""
        return self._from_history(carrier) if carrier.has_history else self._from_description(carrier, ours)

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

    def _from_description(self, carrier: Carrier, ours: Mapping[str, bytes]) -> Base:
        if not self._described:
            return self.base
        stored = view_of(stack_of(carrier.read(readable_from(self.base.level)), self.base.level)).contents
        files = dict(self.base.files)
        for path, (size, short) in self._described.items():
            starts = (side.get(path, b"")[:size] for side in (ours, stored))
            # If both sides have rewritten it, a base that is binary makes that a conflict.
            files[path] = next((start for start in starts if _short_digest(start) == short), b"\0")
        return replace(self.base, files=files)


def _short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _mark(files: Mapping[str, bytes]) -> str:
    return text_hash(
        "\0".join(f"{path}\0{_short_digest(content)}" for path, content in sorted(files.items()))
    )[:16]


def _invalid(why: str) -> Refused:
    return Refused(
        "invalid_base", f"The base {why}. Pass the output `base` of this memory's restore, unchanged."
    )
