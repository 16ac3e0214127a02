"""What `forget` records, and what is left of a file once that is applied."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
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
            spellings = (self.match.encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be"))
            return None if any(spelling in content for spelling in spellings) else content
        wanted = self.match.encode()
        if suffix_of(self.path) == ".json":
            try:
                whole = json_text.load(content)
            except ValueError:
                pass
            else:
                # Taking out a line would break the syntax, so the member on that line goes.
                rest = _without(whole, self.match)
                content = content if rest == whole else json_text.dump(rest, like=content)
                return None if wanted in content else content
        return b"".join(line for line in lines_of(content) if not self._is_on(line))

    def _is_on(self, line: bytes) -> bool:
        """A line of JSON may spell the text with escapes."""
        return any(text.encode() in line for text in (str(self.match), json.dumps(self.match)[1:-1]))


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


def _without(value: Any, match: str) -> Any:
    def says(label: str, member: Any) -> bool:
        shown = "" if isinstance(member, dict | list) else json.dumps(member, ensure_ascii=False)
        return match in label + shown or (isinstance(member, str) and match in member)

    if isinstance(value, dict):
        return {key: _without(each, match) for key, each in value.items() if not says(f'"{key}": ', each)}
    if isinstance(value, list):
        return [_without(each, match) for each in value if not says("", each)]
    return value
