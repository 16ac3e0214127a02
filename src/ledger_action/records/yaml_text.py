"""Read YAML without guessing types: the record schema decides later what an unquoted scalar is."""

from collections.abc import Iterator
from typing import Any

import yaml

from ledger_action.errors import Problem, Refused
from ledger_action.records.documents import (
    BLANK,
    MAX_DOCUMENT_CHARACTERS,
    TOO_DEEP,
    TOO_LARGE,
    Document,
    Unquoted,
    build_object,
)
from ledger_action.records.rules import MAX_DEPTH

_NULLS = ("", "~", "null", "Null", "NULL")


def parse_yaml(text: str, file: str | None, *, items: bool) -> Iterator[Document]:
    line = 1
    index: int | None = None  # set while in a top-level list whose items are the documents
    try:
        events: Iterator[Any] = yaml.parse(
            text, Loader=yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
        )
        for event in events:
            line, limit = event.start_mark.line + 1, event.start_mark.index + MAX_DOCUMENT_CHARACTERS
            if isinstance(event, yaml.SequenceStartEvent) and items and index is None:
                index = 0
            elif isinstance(event, yaml.NodeEvent):
                value = _build(event, events, 0, limit)
                is_blank = value is None and index is None
                yield BLANK if is_blank else Document(value, file, line, index, is_yaml=True)
                index = None if index is None else index + 1
            else:
                if index == 0:
                    yield BLANK
                index = None
    except Refused as refusal:
        yield Document(None, file, line, unreadable=refusal.problems[0])
    except (yaml.YAMLError, UnicodeError) as error:
        cause = "it holds a control character"
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            cause, line = str(error.problem), error.problem_mark.line + 1
        yield Document(None, file, line, unreadable=Problem("invalid_yaml", f"is not valid YAML: {cause}"))


def _build(event: Any, events: Iterator[Any], depth: int, limit: int) -> Any:
    if event.end_mark.index > limit:
        raise Refused.because(TOO_LARGE)
    if depth > MAX_DEPTH:
        raise Refused.because(TOO_DEEP)
    if isinstance(event, yaml.AliasEvent):  # a few lines of these can expand to gigabytes
        raise Refused.because(Problem("invalid_yaml", "uses an alias (*name); write the value out"))
    if isinstance(event, yaml.ScalarEvent):
        if event.style:
            return event.value
        return None if event.value in _NULLS else Unquoted(event.value)

    members = []
    while not isinstance(member := next(events), yaml.CollectionEndEvent):
        members.append(_build(member, events, depth + 1, limit))
    if isinstance(event, yaml.SequenceStartEvent):
        return members
    keys, values = members[::2], members[1::2]
    if not all(isinstance(key, str) for key in keys):
        raise Refused.because(Problem("invalid_yaml", "has a key that is not text"))
    return build_object(zip(map(str, keys), values, strict=True))
