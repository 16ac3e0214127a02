"""Merge two versions of one file. No conflict marker is ever written: a conflict is None."""

import codecs
import re
from enum import Enum, auto
from io import BytesIO

from ledger_action.memory import json_text
from ledger_action.memory.joins import block_once, both, each_once, reunited, shared_length
from ledger_action.memory.json_merging import merge_json
from ledger_action.memory.lines import Join, merge_sequences
from ledger_action.memory.names import suffix_of

_JSON_LINES = (".jsonl", ".ndjson")
# Two runs that each start such a file have appended to nothing. Two new `cursor.txt` are a conflict.
_RECORDS = (*_JSON_LINES, ".log")
_HEADED_LISTS = (".md", ".markdown", ".csv", ".tsv")
_LINE_END = re.compile(rb"\r?\n")


class Sides(Enum):
    """Where two versions come from, which decides whether text that both added is one thing or two."""

    RUNS = auto()  # each has said something, so both are kept
    LEVELS = auto()  # one may hold a copy of the other's whole change, as after a promotion
    COPIES = auto()  # they may have a past in common, and there is no base to tell it by


def merge(path: str, base: bytes | None, stored: bytes, ours: bytes, sides: Sides) -> bytes | None:
    if stored == base:
        return ours
    if ours == base:
        return stored
    if suffix_of(path) == ".json":
        return stored if stored == ours else merge_json(base, stored, ours)
    if is_binary(base or b"") or is_binary(stored) or is_binary(ours):
        return stored if stored == ours else None
    end = json_text.line_end(stored)
    if stored.count(end) == stored.count(b"\n"):  # an editor that changes line ends has changed no line
        base, ours = base and _LINE_END.sub(end, base), _LINE_END.sub(end, ours)
    first, second = _ended_lines(stored, end), _ended_lines(ours, end)
    old, suffix = _ended_lines(base or b"", end), suffix_of(path)
    if not old and suffix in (*_RECORDS, *_HEADED_LISTS):
        merged = _merge_new(suffix, first, second, sides)
    elif base is None:
        return stored if first == second else None
    elif second[: len(old)] == old and sides is Sides.RUNS:
        merged = first + second[len(old) :]
    elif first == second:
        return stored
    else:
        merged = merge_sequences(old, first, second, _join(sides))
    if merged is None:
        return None
    text = b"".join(merged)
    mark = codecs.BOM_UTF8 if stored.startswith(codecs.BOM_UTF8) else b""
    return mark + (text if stored.endswith(b"\n") or ours.endswith(b"\n") else text.removesuffix(end))


def is_binary(content: bytes) -> bool:
    return b"\0" in content or content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def lines_of(content: bytes) -> list[bytes]:
    return BytesIO(content).readlines()


def _ended_lines(content: bytes, end: bytes) -> list[bytes]:
    """With the last line ended too, so that it is the same line once another follows it."""
    lines = lines_of(content.removeprefix(codecs.BOM_UTF8))
    if lines and not lines[-1].endswith(b"\n"):
        lines[-1] += end
    return lines


def _merge_new(suffix: str, first: list[bytes], second: list[bytes], sides: Sides) -> list[bytes] | None:
    if sides is Sides.COPIES:
        return each_once(first, second) if suffix in _JSON_LINES else reunited(first, second)
    # A heading, or what two levels have from one import or promotion.
    start = shared_length(first, second) if suffix in _HEADED_LISTS or sides is Sides.LEVELS else 0
    return first[:start] + _join(sides)(first[start:], second[start:])


def _join(sides: Sides) -> Join[bytes]:
    return both if sides is Sides.RUNS else block_once
