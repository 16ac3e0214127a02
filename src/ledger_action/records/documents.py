"""Turn text into documents: one JSON value, an array, a stream of values (JSON Lines too), or YAML.

A syntax error becomes a document of its own, so that it does not hide the verdict on the others.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ledger_action.errors import Problem, Refused
from ledger_action.records.rules import MAX_DEPTH, RepeatedKey

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")

_OPENS_LIKE_JSON = re.compile(r'[\s\[]*(\{\s*["}]|\]|$)')
_SPACE = re.compile(r"\s*")
_NEXT_VALUE = re.compile(r"(?<=\n)(?=[{\[])")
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


class Unquoted(str):
    """A YAML scalar whose type is not known yet: `no`, `1.10` and `0123` are often meant as text."""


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


def parse_values(text: str, file: str | None = None) -> Iterator[Document]:
    """Each top-level value in `text`. The suffix of `file` gives the syntax, else the first characters."""
    name = (file or "").lower()
    if name.endswith(JSON_SUFFIXES) or (not name.endswith(YAML_SUFFIXES) and _OPENS_LIKE_JSON.match(text)):
        return parse_json(text, file)
    from ledger_action.records.yaml_text import parse_yaml

    return parse_yaml(text, file)


def parse_documents(text: str, file: str | None = None) -> Iterator[Document]:
    """As `parse_values`, with each item of a top-level array as a document."""
    for document in parse_values(text, file):
        if isinstance(document.value, list):
            for index, item in enumerate(document.value):
                yield replace(document, value=item, index=index)
        else:
            yield document


def only_value(documents: Iterator[Document], file: str | None) -> Any:
    first, second = next(documents, None), next(documents, None)
    for document in (first, second):
        if document and document.unreadable:
            raise Refused.because(document.locate(document.unreadable))
    if first is None or second is not None:
        raise Refused.because(Problem("invalid_json", "must hold exactly one document", file=file))
    return first.value


def parse_json(text: str, file: str | None, line: int = 1, *, resume: bool = True) -> Iterator[Document]:
    end = counted = 0
    while (start := _skip_space(text, end)) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            yield Document(None, file, line, unreadable=_syntax_problem(error, text, start, line))
            break
        yield Document(value, file, line)
    else:
        return
    # Go on at each later line that opens a value. Piece by piece, since every error costs a scan of
    # the text that it is in.
    if resume and not text.startswith("[", start):
        broken, *pieces = _NEXT_VALUE.split(text[start:])
        line += broken.count("\n")
        for piece in pieces:
            yield from parse_json(piece, file, line, resume=False)
            line += piece.count("\n")


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _syntax_problem(error: Exception, text: str, start: int, line: int) -> Problem:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return Problem("non_canonical_number", "holds a number that is too long")
    line += text.count("\n", start, error.pos)
    return Problem("invalid_json", f"is not valid JSON: {error.msg} (line {line}, column {error.colno})")
