"""Read YAML without guessing types: the record schema decides later what an unquoted scalar is."""

from collections.abc import Iterator
from typing import Any

import yaml

from ledger_action.errors import Problem, Refused
from ledger_action.records.documents import TOO_DEEP, Document, Unquoted, build_object
from ledger_action.records.rules import MAX_DEPTH

_NULLS = ("", "~", "null", "Null", "NULL")


def parse_yaml(text: str, file: str | None) -> Iterator[Document]:
    line = 1
    try:
        events = yaml.parse(text, Loader=yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader)
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                line = event.start_mark.line + 1 if event.start_mark else line
                if (value := _build(event, events, 0)) is not None:
                    yield Document(value, file, line, is_yaml=True)
    except Refused as refusal:
        yield Document(None, file, line, unreadable=refusal.problems[0])
    except (yaml.YAMLError, UnicodeError) as error:
        cause = "it holds a control character"
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            cause, line = str(error.problem), error.problem_mark.line + 1
        yield Document(None, file, line, unreadable=Problem("invalid_yaml", f"is not valid YAML: {cause}"))


def _build(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Any:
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
        members.append(_build(member, events, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return members
    keys, values = members[::2], members[1::2]
    if not all(isinstance(key, str) for key in keys):
        raise Refused.because(Problem("invalid_yaml", "has a key that is not text"))
    return build_object(zip(map(str, keys), values, strict=True))
