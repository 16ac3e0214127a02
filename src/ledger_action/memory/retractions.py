"""What `forget` records, and what is left of a file once that is applied."""

import json
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from io import StringIO

from ledger_action.memory import json_cutting
from ledger_action.memory.names import original_of, suffix_of

# The mark of UTF-32 starts as that of UTF-16 does, so it comes first.
_MARKS = {
    name: "\ufeff".encode(name) for name in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
}


@dataclass(frozen=True)
class Stamp:
    """Who did something to a memory. `source` is the level or branch that a file was taken from."""

    id: str
    action: str  # save, import, promote or forget
    at: str
    actor: str | None = None
    run_url: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Retraction:
    path: str
    match: str | None
    reason: str
    stamp: Stamp
    # A conflict copy between levels is stored under its original's name. `level/path`: the write behind it.
    behind: Mapping[str, str] = field(default_factory=dict)

    def covers(self, path: str) -> bool:
        return self.path in (path, original_of(path))

    def remainder(self, content: bytes) -> bytes | None:
        if self.match is None:
            return None
        if (decoded := _decoded(content)) is None:  # it has no lines to take out
            spelled = (text.encode(e) for text in self._spellings for e in _MARKS)
            return None if any(each in content for each in spelled) else content
        mark, text, encoding = decoded
        rest = self._without(text)
        return None if rest is None else mark + rest.encode(encoding, "surrogateescape")

    def _without(self, text: str) -> str | None:
        if suffix_of(self.path) == ".json":
            with suppress(ValueError):  # taking out a line would break the syntax
                return json_cutting.without(text, self._spellings)
        lines = StringIO(text, newline="\n")
        return "".join(line for line in lines if not any(each in line for each in self._spellings))

    @cached_property
    def _spellings(self) -> frozenset[str]:
        """An accent may be part of its letter or follow it, and JSON may have escapes."""
        match = self.match or ""
        forms = {match, unicodedata.normalize("NFC", match), unicodedata.normalize("NFD", match)}
        escaped = {json.dumps(form, ensure_ascii=plain)[1:-1] for form in forms for plain in (True, False)}
        return frozenset(forms | escaped)


def _decoded(content: bytes) -> tuple[bytes, str, str] | None:
    """Its byte order mark, text and encoding, unless it is binary. Encoding it again gives the same bytes."""
    encoding = next((name for name, mark in _MARKS.items() if content.startswith(mark)), "utf-8")
    body = content.removeprefix(_MARKS[encoding])
    try:
        text = body.decode(encoding, "surrogateescape" if encoding == "utf-8" else "strict")
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else (content[: len(content) - len(body)], text, encoding)


class Retractions:
    """Those in force at one level, by the file that they are about."""

    def __init__(self, retractions: Iterable[Retraction]) -> None:
        self.all = tuple(retractions)
        self._by_original: dict[str, list[Retraction]] = {}
        for each in self.all:
            self._by_original.setdefault(original_of(each.path), []).append(each)

    def covering(self, path: str, seen: frozenset[str] = frozenset()) -> list[Retraction]:
        return [each for each in self.about(path) if each.covers(path) and each.stamp.id not in seen]

    def about(self, path: str) -> list[Retraction]:
        """Those of the file and of any of its conflict copies."""
        return self._by_original.get(original_of(path), [])

    def remainder(self, path: str, content: bytes | None, seen: frozenset[str] = frozenset()) -> bytes | None:
        """What is left of a version whose run had `seen` only some of them."""
        return left_by(self.covering(path, seen), content)


def left_by(retractions: Iterable[Retraction], content: bytes | None) -> bytes | None:
    for each in retractions:
        content = None if content is None else each.remainder(content)
    return content
