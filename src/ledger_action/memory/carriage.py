"""What the action's `actions/cache` steps have to fetch before a command can run.

A `run` step cannot reach the cache, so with that store the action calls each command in phases.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ledger_action.errors import Refused
from ledger_action.memory.stores.cache import key_prefix

# The path is part of an entry's identity, so it is relative to the workspace: the same on any runner.
DIRECTORY = ".ledger-memory-cache"


@dataclass(frozen=True)
class CachePlan:
    """Each level is the prefix of its keys, or None if the command does not read it."""

    directory: str
    merged: str | None = None
    approved: str | None = None
    unapproved: str | None = None
    none: str | None = None


def cache_plan(id: str, levels: Sequence[str], policy: str) -> CachePlan:
    return CachePlan(f"{DIRECTORY}/{id}", **{level: key_prefix(id, level, policy) for level in levels})


def not_saved() -> Refused:
    """`actions/cache` only warns of this, and the job would stay green."""
    return Refused(
        "cache_not_saved",
        "The memory was not saved: GitHub's cache did not take the entry, and the log above says why. On"
        " the default branch it refuses runs of events such as issues and issue_comment. Use the branch"
        " store there, or set the job's cache-mode to write.",
    )
