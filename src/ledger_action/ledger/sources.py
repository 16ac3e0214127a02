"""Gather documents from files, directories, globs, standard input and Python values."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ledger_action.errors import Problem, Refused, UsageError
from ledger_action.records.documents import (
    BLANK,
    JSON_SUFFIXES,
    YAML_SUFFIXES,
    Document,
    decode,
    only_value,
    parse_values,
    without_blanks,
)

File = str | os.PathLike[str]
Source = File | Mapping[str, Any] | Iterable["Source"]

MAX_FILE_BYTES = 64 * 2**20
# More than a full file of records has. A value such as `{}` takes twenty times its size in memory.
MAX_FILE_VALUES = 4_000_000

_STDIN = "-"


def gather(sources: Iterable[Source], inline: str | None = None) -> list[Document]:
    """Text names a file, directory or glob; a mapping is a document; `inline` is the text of some."""

    def documents() -> Iterator[Document]:
        yield from _documents(sources, set())
        if inline is not None:
            yield from _parsed(inline, None)

    if not isinstance(inline, str | None):
        raise UsageError("invalid_option", "records takes text. Pass mappings or lists of them by position.")
    return list(without_blanks(documents()))


def load(file: File | Mapping[str, Any]) -> Any:
    """The one document in a file, or a mapping as it is."""
    if isinstance(file, Mapping):
        return dict(file)
    name = os.fspath(file)
    return only_value(parse_values(read_text(name), name), name)


def read_text(name: str) -> str:
    try:
        if name == _STDIN:
            content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            with Path(name).open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from None
    if len(content) > MAX_FILE_BYTES:
        message = f"is larger than {MAX_FILE_BYTES >> 20} MiB; split it"
        raise Refused.because(Problem("too_large", message, file=name))
    return decode(content, name)


def _unreadable(name: str, error: Exception) -> Refused:
    cause = getattr(error, "strerror", None) or "it is not a file's name"
    return Refused.because(Problem("no_input", f"cannot be read: {cause}", file=name))


def _documents(sources: Iterable[Source], seen: set[str]) -> Iterator[Document]:
    for source in sources:
        if isinstance(source, Mapping):
            yield Document(dict(source))
        elif isinstance(source, str | os.PathLike):
            for name in _expand(os.fspath(source)):
                if (real := os.path.realpath(name)) not in seen:  # globs may overlap
                    seen.add(real)
                    yield from _from_file(name)
        elif isinstance(source, Iterable) and not isinstance(source, bytes):
            yield from _documents(source, seen)
        else:
            yield Document(source)


def _from_file(name: str) -> Iterator[Document]:
    try:
        return _parsed(read_text(name), "<stdin>" if name == _STDIN else name)
    except Refused as refusal:
        return iter([Document(None, name, unreadable=refusal.problems[0])])


def _parsed(text: str, file: str | None) -> Iterator[Document]:
    found, values = False, 0
    for document in parse_values(text.removeprefix("\ufeff"), file, items=True):
        found |= document is not BLANK
        if (values := values + _count_values(document.value)) > MAX_FILE_VALUES:
            message = f"holds more than {MAX_FILE_VALUES:,} values; split it"
            raise Refused.because(Problem("too_large", message, file=file))
        yield document
    if not found and not text.lstrip().startswith("["):
        yield Document(
            None, file, unreadable=Problem("no_input", "is empty; did the step that writes it fail?")
        )


def _count_values(document: Any) -> int:
    values = [document]
    for value in values:  # it grows as we go, since the depth is not checked yet
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
    return len(values)


def _expand(pattern: str) -> list[str]:
    if pattern == _STDIN or os.path.lexists(pattern):  # a real name wins, even with [brackets] in it
        matches = [pattern]
    else:
        try:
            matches = glob.glob(pattern, recursive=True)  # noqa: PTH207 (may be absolute)
        except (ValueError, RecursionError) as error:
            raise _unreadable(pattern, error) from None
    files = [file for match in matches for file in (_below(match) if Path(match).is_dir() else [match])]
    if not files:
        raise Refused.because(Problem("no_input", "matches no JSON or YAML file", file=pattern))
    return sorted(files, key=_in_natural_order)


def _below(directory: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:  # left alone, `walk` would skip the folder's records in silence
        raise _unreadable(error.filename, error)

    for parent, folders, names in os.walk(directory, onerror=refuse):
        folders[:] = [folder for folder in folders if not folder.startswith(".")]
        for name in names:
            if name.lower().endswith(JSON_SUFFIXES + YAML_SUFFIXES) and not name.startswith("."):
                yield str(Path(parent, name))


def _in_natural_order(name: str) -> list[str | int]:
    """Drafts are applied in order, and people expect 2.json before 10.json."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]
