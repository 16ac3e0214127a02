"""Merge two versions of a JSON file by value."""

import json
from collections import Counter
from typing import Any

from ledger_action.memory import json_text
from ledger_action.memory.joins import each_once
from ledger_action.memory.lines import merge_sequences

_ABSENT: Any = object()


class _Conflict(Exception):
    pass


def merge_json(base: bytes | None, stored: bytes, ours: bytes) -> bytes | None:
    try:
        old = json_text.load(base) if base and base.strip() else _ABSENT
        return json_text.dump(_merge_values(old, json_text.load(stored), json_text.load(ours)), like=stored)
    except (ValueError, _Conflict):
        return None


def _merge_values(base: Any, stored: Any, ours: Any) -> Any:
    if _spelling(ours) in (_spelling(base), _spelling(stored)):
        return stored
    if _spelling(stored) == _spelling(base):
        return ours
    if _all_are(dict, base, stored, ours):
        old = {} if base is _ABSENT else base
        members = {
            key: _merge_values(*(side.get(key, _ABSENT) for side in (old, stored, ours)))
            for key in stored | ours
        }
        return {key: value for key, value in members.items() if value is not _ABSENT}
    if _all_are(list, base, stored, ours):
        return _merge_arrays([] if base is _ABSENT else base, stored, ours)
    raise _Conflict


def _merge_arrays(*sides: list[Any]) -> list[Any]:
    # Only an id tells an object that was edited from another that took its place.
    old, stored, ours = map(_by_id, sides)
    edited = {id: _merge_values(old[id], stored[id], ours[id]) for id in old if id in stored and id in ours}
    arrays = [[edited.get(_id_of(item), item) for item in side] for side in sides]
    items = {_spelling(item): item for array in reversed(arrays[1:]) for item in array}
    before, first, second = (list(map(_spelling, array)) for array in arrays)
    if (merged := merge_sequences(before, first, second, each_once)) is None:
        raise _Conflict
    return [items[spelling] for spelling in merged]


def _by_id(array: list[Any]) -> dict[str, Any]:
    """The objects that have an id of their own."""
    ids = list(map(_id_of, array))
    times = Counter(ids)
    return {id: item for id, item in zip(ids, array, strict=True) if id and times[id] == 1}


def _id_of(item: Any) -> str:
    return _spelling(item["id"]) if isinstance(item, dict) and item.get("id") is not None else ""


def _all_are(kind: type, base: Any, stored: Any, ours: Any) -> bool:
    return isinstance(stored, kind) and isinstance(ours, kind) and (base is _ABSENT or isinstance(base, kind))


def _spelling(value: Any) -> str:
    """What values are compared by, since to Python `true` is 1."""
    return "" if value is _ABSENT else json.dumps(value, sort_keys=True)
