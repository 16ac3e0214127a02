"""What a memory lets through, as the user has set it."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypedDict

from ledger_action.errors import UsageError, quoted
from ledger_action.memory.names import original_of
from ledger_action.storage.store import MAX_FILE_BYTES, MAX_TREE_BYTES, MAX_TREE_ENTRIES

Words = str | Sequence[str]

_UNITS = {"": 1, "b": 1, "k": 2**10, "kib": 2**10, "kb": 10**3, "m": 2**20, "mib": 2**20, "mb": 10**6}
_CEILINGS = {
    "max_file_size": MAX_FILE_BYTES,
    "max_file_count": MAX_TREE_ENTRIES // 4,  # a level also stores folders, and what it was made over
    "max_patch_size": MAX_TREE_BYTES,
}


class RuleOptions(TypedDict, total=False):
    allowed_extensions: Words
    file_glob: Words
    max_file_size: int | str
    max_file_count: int | str
    max_patch_size: int | str


@dataclass(frozen=True)
class Rules:
    allowed_extensions: tuple[str, ...] = ()
    file_glob: tuple[str, ...] = ()
    max_file_size: int = 100 * 2**10
    max_file_count: int = 1000
    max_patch_size: int = 2**20

    def changed_by(self, options: Mapping[str, Any]) -> "Rules":
        if unknown := options.keys() - {field.name for field in fields(self)}:
            raise UsageError("unknown_option", f"There is no option {', '.join(sorted(unknown))}.")
        given = {name: _size(name, value) for name, value in options.items() if name in _CEILINGS}
        rules = replace(self, **given)  # type: ignore[arg-type]
        if "allowed_extensions" in options:
            rules = replace(rules, allowed_extensions=_extensions(options["allowed_extensions"]))
        if "file_glob" in options:
            rules = replace(rules, file_glob=tuple(lines(options["file_glob"])))
        if rules.file_glob:  # refuse a malformed one now; pathspec is not imported for none
            matcher(rules.file_glob, "file-glob")
        return rules

    def fault(self, path: str) -> str | None:
        """Why this file is not let through. A conflict copy goes wherever its original does."""
        name = original_of(path)
        if self.allowed_extensions and not name.lower().endswith(self.allowed_extensions):
            return f"has none of the allowed-extensions ({', '.join(self.allowed_extensions)})"
        if self.file_glob and not self._matches(name):
            return f"does not match file-glob ({', '.join(self.file_glob)})"
        return None

    @property
    def policy(self) -> str:
        """Names a cache entry after what may be in it."""
        return hashlib.sha256(json.dumps([self.allowed_extensions, self.file_glob]).encode()).hexdigest()[:8]

    @cached_property
    def _matches(self) -> Callable[[str], bool]:
        return matcher(self.file_glob, "file-glob")


def matcher(globs: Iterable[str], option: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(globs).match_file
    except (ValueError, re.error) as error:
        message = f"{option} takes patterns as in .gitignore: {quoted(error, 200)}."
        raise UsageError("invalid_option", message) from None


def lines(given: Words) -> list[str]:
    items = [given] if isinstance(given, str) else given
    return [line.strip() for item in items for line in item.splitlines() if line.strip()]


def words(given: Words) -> list[str]:
    """As people write a list: with commas, spaces or lines between its items, or as JSON."""
    text = " ".join(lines(given))
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    return [word for word in re.findall(r"""[^\s,"']+""", text) if word != "-"]


def size_text(size: int) -> str:
    for unit, name in ((2**20, "MiB"), (2**10, "KiB")):
        if size and size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size:,} bytes"


def _extensions(given: Words) -> tuple[str, ...]:
    names = {word.lower().lstrip("*").lstrip(".") for word in words(given)}
    if not all(re.fullmatch(r"[\w.+-]+", name) for name in names):
        raise UsageError(
            "invalid_option", "Write allowed-extensions as .md, .json. For patterns, use file-glob."
        )
    return tuple(sorted(f".{name}" for name in names))


def _size(name: str, given: int | str) -> int:
    found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?) ?([a-z]*)", str(given).strip().lower())
    is_count = name == "max_file_count"
    if found and found[2] in _UNITS and (found[0].isdigit() or (found[2] and not is_count)):
        size = int(float(found[1]) * _UNITS[found[2]])
        if 0 < size <= _CEILINGS[name]:
            return size
    ceiling = _CEILINGS[name]
    expected = (
        f"a number from 1 to {ceiling}" if is_count else f"a size such as 200KiB, up to {size_text(ceiling)}"
    )
    raise UsageError("invalid_option", f"{name.replace('_', '-')} must be {expected}, not {quoted(given)}.")
