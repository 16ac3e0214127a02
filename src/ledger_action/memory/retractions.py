"""What `forget` records, and what is left of a file once that is applied."""

import json
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ledger_action.memory import json_text
from ledger_action.memory.merging import is_binary, lines_of
from ledger_action.memory.names import original_of, suffix_of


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

    def covers(self, path: str) -> bool:
        return self.path in (path, original_of(path))

    def remainder(self, content: bytes) -> bytes | None:
        if self.match is None:
            return None
        if is_binary(content):  # it has no lines to take out
            return None if self._is_in(content, "utf-8", "utf-16-le", "utf-16-be") else content
        if suffix_of(self.path) == ".json":
            with suppress(ValueError):
                # Taking out a line would break the syntax, so the member on that line goes.
                rest = self._without(whole := json_text.load(content))
                content = content if rest == whole else json_text.dump(rest, like=content)
                return None if self._is_in(content, "utf-8") else content
        return b"".join(line for line in lines_of(content) if not self._is_in(line, "utf-8"))

    @cached_property
    def _spellings(self) -> frozenset[str]:
        """An accent may be part of its letter or follow it, and JSON may have escapes."""
        match = self.match or ""
        forms = {match, unicodedata.normalize("NFC", match), unicodedata.normalize("NFD", match)}
        escaped = {json.dumps(form, ensure_ascii=plain)[1:-1] for form in forms for plain in (True, False)}
        return frozenset(forms | escaped)

    def _is_in(self, content: bytes, *encodings: str) -> bool:
        return any(text.encode(encoding) in content for text in self._spellings for encoding in encodings)

    def _without(self, value: Any) -> Any:
        def says(label: str, member: Any) -> bool:
            line = label + ("" if isinstance(member, dict | list) else json.dumps(member, ensure_ascii=False))
            return any(text in line for text in self._spellings)

        if isinstance(value, dict):
            return {key: self._without(each) for key, each in value.items() if not says(f'"{key}": ', each)}
        if isinstance(value, list):
            return [self._without(each) for each in value if not says("", each)]
        return value


class Retractions:
    """Those in force at one level, by the file that they are about."""

    def __init__(self, retractions: Iterable[Retraction]) -> None:
        self.all = tuple(retractions)
        self._by_original: dict[str, list[Retraction]] = {}
        for each in self.all:
            self._by_original.setdefault(original_of(each.path), []).append(each)

    def covering(self, path: str, seen: frozenset[str] = frozenset()) -> list[Retraction]:
        about = self._by_original.get(original_of(path), ())
        return [each for each in about if each.covers(path) and each.stamp.id not in seen]

    def remainder(self, path: str, content: bytes | None, seen: frozenset[str] = frozenset()) -> bytes | None:
        """What is left of a version whose run had `seen` only some of them."""
        for each in self.covering(path, seen):
            content = None if content is None else each.remainder(content)
        return content
