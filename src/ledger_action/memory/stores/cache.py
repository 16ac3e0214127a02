"""The cache store: a plain directory for each level, which `actions/cache` steps carry in and out."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ledger_action.errors import Refused, quoted
from ledger_action.github.client import GitHub
from ledger_action.github.context import Context
from ledger_action.github.failures import Declined
from ledger_action.github.patience import Patience
from ledger_action.memory import book, disk
from ledger_action.memory.edits import Accepts
from ledger_action.memory.layers import Layer
from ledger_action.memory.levels import LEVELS
from ledger_action.memory.stores.carrier import Carrier, Outcome, Plan
from ledger_action.storage.store import Tree

_KIND = f"ledger-memory-v{book.VERSION}"
# No part has a dot in it, so one memory's prefix is never the start of another's.
_PREFIX = re.compile(rf"{_KIND}\.[\w-]+\.(?:{'|'.join(LEVELS)})\.[0-9a-f]{{8}}\.")
_PAGE = 100


def key_prefix(id: str, level: str, policy: str) -> str:
    """What a restore looks for, and what every key that a save makes starts with."""
    return f"{_KIND}.{id}.{level}.{policy}."


def key(id: str, level: str, policy: str, context: Context, nonce: str) -> str:
    """An entry cannot be replaced. The nonce tells apart the legs of a matrix, and two saves of one job."""
    origin = context.caller.origin
    return f"{key_prefix(id, level, policy)}{origin.run}.{origin.attempt}.{origin.job[:100]}.{nonce}"


class CacheCarrier(Carrier):
    name = "cache"

    def __init__(self, directory: Path, id: str) -> None:
        self._directory = directory / id
        self.place = f"cache {id}"

    def read(self, levels: Sequence[str]) -> dict[str, Layer]:
        return {level: self._read(level)[1] for level in levels}

    def update(
        self, level: str, levels: Sequence[str], plan: Plan, accepts: Accepts | None = None
    ) -> Outcome:
        tree, own = self._read(level)
        applied = plan(self.read([other for other in levels if other != level]) | {level: own})
        if applied.layer:
            disk.write(self._directory / level, book.difference(tree, own, applied.layer))
        return Outcome(applied)

    def _read(self, level: str) -> tuple[Tree, Layer]:
        root = self._directory / level
        where = f"the cache entry at {quoted(root, 200)}"
        if root.is_symlink() or self._directory.is_symlink():
            return {}, Layer(level, unreadable=book.unreadable(where, ValueError("it is a symbolic link")))
        tree = disk.read(root)
        return tree, book.read_layer(level, tree, where)


def prune(github: GitHub, id: str | None, levels: Sequence[str], patience: Patience) -> tuple[list[str], int]:
    """Delete all but the newest entry of each prefix and ref. Returns their keys, and how many are kept."""
    newest: dict[tuple[str, ...], dict[str, Any]] = {}
    superseded = []
    try:
        for entry in sorted(
            _entries(github, id, patience), key=lambda each: (each["created_at"], each["id"])
        ):
            if (prefix := _PREFIX.match(entry["key"])) and prefix[0].split(".")[2] in levels:
                # A job restores only entries of its own version, which depends on its operating system.
                group = prefix[0], entry["ref"], entry["version"]
                superseded += [newest[group]] if group in newest else []
                newest[group] = entry
        for entry in superseded:
            _delete(github, entry["id"], patience)
    except Declined as declined:
        if declined.code != "permission_denied":
            raise
        raise Refused("permission_denied", "To prune the cache, give the job `actions: write`.") from None
    return [entry["key"] for entry in superseded], len(newest)


def _entries(github: GitHub, id: str | None, patience: Patience) -> list[dict[str, Any]]:
    query = {"key": f"{_KIND}.{id}." if id else f"{_KIND}.", "sort": "created_at", "direction": "asc"}
    entries: dict[int, dict[str, Any]] = {}
    page, listed = 0, _PAGE
    while listed == _PAGE:
        page += 1
        request = partial(github.rest, "GET", "actions/caches", None, page=page, per_page=_PAGE, **query)
        found = patience.call(request)["actions_caches"]
        entries |= {entry["id"]: entry for entry in found}
        listed = len(found)
    return list(entries.values())


def _delete(github: GitHub, number: int, patience: Patience) -> None:
    try:
        patience.call(lambda: github.rest("DELETE", f"actions/caches/{number}"))
    except Declined as declined:
        if declined.status != 404:  # evicted meanwhile, or deleted by a try whose reply was lost
            raise
