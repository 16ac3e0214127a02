"""Turn text into documents: one JSON value, an array, a stream of values (JSON Lines too), or YAML.

A syntax error becomes a document of its own, so that it does not hide the verdict on the others.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

from ledger_action.errors import Problem, Refused
from ledger_action.records.rules import MAX_DEPTH, RepeatedKey

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")

_OPENS_LIKE_JSON = re.compile(r'[\s\[]*(\{\s*["}]|\]|$)')
_SPACE = re.compile(r"[\s\ufeff]*")  # joining files leaves their byte-order marks between the values
_NEXT_VALUE = re.compile(r"\n(?=[{\[])|\Z")

MAX_DOCUMENTS = 100_000
MAX_DOCUMENT_CHARACTERS = 4 * 2**20  # twice the largest record that the schema allows
# A value is parsed from a slice of the text, so that one past the limit never fills the memory.
_SLICES = (2**13, 2**17, MAX_DOCUMENT_CHARACTERS)
_LONGEST_WORD = len("-Infinity")

TOO_LARGE = Problem("too_large", f"holds a document of more than {MAX_DOCUMENT_CHARACTERS >> 20} MiB")
TOO_DEEP = Problem("too_deep", f"is nested more than {MAX_DEPTH} levels")


@dataclass(frozen=True)
class Document:
    value: Any
    file: str | None = None
    line: int | None = None
    index: int | None = None  # its place in an array
    unreadable: Problem | None = None
    is_yaml: bool = False

    def locate(self, problem: Problem) -> Problem:
        item = "" if self.index is None else f" (item {self.index + 1} of the array)"
        return Problem(problem.code, problem.message + item, problem.path, self.file, self.line)


# Stands for an empty array or YAML document, so that a flood of those meets the limit on documents too.
BLANK = Document(None)


class Unquoted(str):
    """A YAML scalar whose type is not known yet: `no`, `1.10` and `0123` are often meant as text."""

    __slots__ = ()


def build_object(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    built: dict[str, Any] = {}
    for key, value in pairs:
        if key in built and not isinstance(built, RepeatedKey):
            built = RepeatedKey(built)
            built.key = key
        built[key] = value
    return built


_DECODER = json.JSONDecoder(object_pairs_hook=build_object)


def decode(content: bytes, file: str | None) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        message = f"is not UTF-8 or UTF-16 text (at byte {error.start}); save it as UTF-8"
        raise Refused.because(Problem("invalid_encoding", message, file=file)) from None


def parse_values(text: str, file: str | None = None, *, items: bool = False) -> Iterator[Document]:
    """Each top-level value in `text`; with `items`, each item of a top-level array by itself.

    The suffix of `file` gives the syntax, else the first characters do.
    """
    name = (file or "").lower()
    if name.endswith(JSON_SUFFIXES) or (not name.endswith(YAML_SUFFIXES) and _OPENS_LIKE_JSON.match(text)):
        return parse_json(text, file, items=items)
    from ledger_action.records.yaml_text import parse_yaml

    return parse_yaml(text, file, items=items)


def without_blanks(documents: Iterable[Document]) -> Iterator[Document]:
    for count, document in enumerate(documents, 1):
        if count > MAX_DOCUMENTS:
            raise Refused("too_large", f"One call may bring {MAX_DOCUMENTS:,} documents at most. Split it.")
        if document is not BLANK:
            yield document


def only_value(documents: Iterator[Document], file: str | None) -> Any:
    documents = without_blanks(documents)
    first, second = next(documents, None), next(documents, None)
    for document in (first, second):
        if document and document.unreadable:
            raise Refused.because(document.locate(document.unreadable))
    if first is None or second is not None:
        raise Refused.because(Problem("invalid_json", "must hold exactly one document", file=file))
    return first.value


def parse_json(text: str, file: str | None, *, items: bool = False) -> Iterator[Document]:
    reader = _JsonReader(text, file, 1, items)
    yield from reader.documents()
    if (start := reader.broken_at) is None or text.startswith("[", start):
        return
    # Go on at each later line that opens a value. Piece by piece, or each broken line could be parsed
    # together with all that follow it.
    line = text.count("\n", 0, start) + 1
    for first, end in pairwise(chain([start], (found.end() for found in _NEXT_VALUE.finditer(text, start)))):
        if first != start:
            yield from _JsonReader(text[first:end], file, line, items).documents()
        line += text.count("\n", first, end)


class _JsonReader:
    """Reads values from one text, up to its first error."""

    def __init__(self, text: str, file: str | None, line: int, items: bool) -> None:
        self.broken_at: int | None = None  # the start of the top-level value that has the error
        self._text, self._file, self._items = text, file, items
        self._position = self._counted = 0
        self._line = line

    def documents(self) -> Iterator[Document]:
        while self._peek():
            start = self._position
            try:
                if self._items and self._take("["):
                    yield from self._array()
                else:
                    yield self._value(None)
            except Refused as refusal:
                self.broken_at = start
                yield Document(None, self._file, self._line, unreadable=refusal.problems[0])
                return

    def _array(self) -> Iterator[Document]:
        index = 0
        while not self._take("]"):
            if index and not self._take(","):
                raise self._syntax_error("Expecting ',' or ']'", self._position)
            yield self._value(index)
            index += 1
        if not index:
            yield BLANK

    def _value(self, index: int | None) -> Document:
        self._peek()
        start = self._position
        self._line += self._text.count("\n", self._counted, start)
        self._counted = start
        for size in _SLICES:
            is_all = start + size >= len(self._text)
            try:
                value, length = _DECODER.raw_decode(self._text[start : start + size])
            except json.JSONDecodeError as error:
                if is_all or (error.pos < size - _LONGEST_WORD and not error.msg.startswith("Unterminated")):
                    raise self._syntax_error(error.msg, start + error.pos) from None
            except RecursionError:
                raise Refused.because(TOO_DEEP) from None
            except ValueError:
                problem = Problem("non_canonical_number", "holds a number that is too long")
                raise Refused.because(problem) from None
            else:
                if is_all or length < size - _LONGEST_WORD:
                    self._position += length
                    return Document(value, self._file, self._line, index)
        raise Refused.because(TOO_LARGE)

    def _peek(self) -> str:
        if space := _SPACE.match(self._text, self._position):
            self._position = space.end()
        return self._text[self._position : self._position + 1]

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self._position += found
        return found

    def _syntax_error(self, cause: str, position: int) -> Refused:
        line = self._line + self._text.count("\n", self._counted, position)
        column = position - self._text.rfind("\n", 0, position)
        return Refused.because(
            Problem("invalid_json", f"is not valid JSON: {cause} (line {line}, column {column})")
        )
