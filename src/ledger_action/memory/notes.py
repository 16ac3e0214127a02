"""What a restore put into a directory, noted outside it for the save that follows."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ledger_action.errors import Refused, UsageError, quoted
from ledger_action.memory import disk
from ledger_action.memory.bases import Base, Token, place_of, read_base, token_after
from ledger_action.memory.levels import level_named
from ledger_action.memory.packing import as_optional_bytes, as_text, need, parse
from ledger_action.memory.rules import Rules
from ledger_action.memory.stores.carrier import Carrier
from ledger_action.records.canonical import text_hash

_VERSION = 1


@dataclass(frozen=True)
class Attempt:
    """A save that may have landed. Until the store shows that it has, its changes count as unsaved."""

    id: str
    level: str
    files: Mapping[str, bytes | None]


@dataclass(frozen=True)
class Note:
    base: Base
    first_token: str  # the one that the restore gave
    token: str
    rules: Rules
    memo: Any
    attempt: Attempt | None = None

    def after(self, attempt: Attempt, serial: int | None = None) -> "Note":
        """The directory is not refreshed, so what it holds is the base of the next save."""
        files = {
            p: content for p, content in {**self.base.files, **attempt.files}.items() if content is not None
        }
        serials = {**self.base.serials, attempt.level: serial} if serial else self.base.serials
        base = replace(self.base, nonce=attempt.id, files=files, serials=serials)
        return replace(
            self, base=base, token=token_after(self.token, attempt.id, attempt.files), attempt=None
        )

    def settled(self, carrier: Carrier) -> "Note":
        if not self.attempt or self.base.place != place_of(carrier):
            return self
        layer = carrier.read([self.attempt.level])[self.attempt.level]
        return self.after(self.attempt) if self.attempt.id in layer.writes else self


class Notebook:
    def __init__(self, scratch: Path, directory: Path) -> None:
        self._directory = directory
        self._file = scratch / "notes" / f"{text_hash(str(directory))[:32]}.json"

    def read(self, carrier: Carrier | None = None) -> Note | None:
        """A `carrier` of the same memory is reminded of what it last saw."""
        with disk.explained():
            if not self._file.exists():
                return None
            content = self._file.read_bytes()
        try:
            note = _read_note(parse(content))
            if carrier and note.base.place == place_of(carrier):
                carrier.recall(note.memo)
        except (ValueError, TypeError, UsageError, Refused):
            raise Refused(
                "not_restored",
                f"The note of what was restored into {quoted(self._directory, 200)} is damaged, or is another"
                " version's. Move the directory away, restore again, and copy your changes in.",
            ) from None
        return note

    def write(self, note: Note) -> None:
        attempt = note.attempt
        document = {
            "version": _VERSION,
            "base": note.base.document(),
            "first_token": note.first_token,
            "token": note.token,
            "rules": asdict(note.rules),
            "memo": note.memo,
            "attempt": attempt
            and [attempt.id, attempt.level, {p: as_text(c) for p, c in attempt.files.items()}],
        }
        with disk.explained():
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            unfinished = self._file.with_suffix(f".{os.getpid()}")
            unfinished.write_bytes(json.dumps(document).encode())
            unfinished.replace(self._file)

    def erase(self) -> None:
        with disk.explained():
            self._file.unlink(missing_ok=True)


def _read_note(document: dict[str, Any]) -> Note:
    if document.get("version") != _VERSION:
        raise ValueError
    attempt = None
    if document.get("attempt") is not None:
        id, level, files = need(document["attempt"], list)
        contents = {path: as_optional_bytes(text) for path, text in need(files, dict).items()}
        attempt = Attempt(need(id, str), level_named(need(level, str)), contents)
    options = need(document.get("rules"), dict)
    for each in options.values():
        if isinstance(each, list | dict) and not all(isinstance(word, str) for word in each):
            raise ValueError
    base = read_base(need(document.get("base"), dict))
    first_token, token = (Token(need(document.get(name), str)).text for name in ("first_token", "token"))
    return Note(base, first_token, token, Rules().changed_by(options), document.get("memo"), attempt)
