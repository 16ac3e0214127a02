"""What the memory's commands answer. The fields are the JSON keys, and the action's outputs."""

from dataclasses import dataclass, field

from ledger_action.memory.edits import Conflict
from ledger_action.memory.layers import LeftOut


@dataclass(frozen=True)
class Source:
    """One level that was read."""

    level: str
    files: int
    commit: str | None
    url: str | None


@dataclass(frozen=True)
class Restored:
    id: str
    level: str
    level_reason: str
    path: str
    base: str  # hand this to a `save` in another job
    commit: str | None  # of the run's own level
    files: list[str]
    left_out: list[LeftOut]
    sources: list[Source]
    prompt: str


@dataclass(frozen=True)
class Saved:
    id: str
    outcome: str  # saved, unchanged or replayed; from `check`, passed in place of saved
    level: str
    path: str | None = None
    base: str | None = None
    commit: str | None = None
    url: str | None = None
    changed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    cache_key: str | None = None  # under which the level's directory is to be cached


@dataclass(frozen=True)
class Copy:
    path: str
    level: str


@dataclass(frozen=True)
class Forgotten:
    id: str
    level: str
    file: str
    commit: str | None
    url: str | None
    retracted: list[Copy]  # at this level and below
    higher_copies: list[Copy]  # which runs at those levels still read


@dataclass(frozen=True)
class LogEntry:
    path: str
    level: str
    action: str  # save, delete, import, promote, forget, merge, or commit for one made by hand
    at: str | None
    actor: str | None
    run_url: str | None
    source: str | None = None
    digest: str | None = None  # only of the version that stands
    url: str | None = None
    match: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class MemoryLog:
    id: str
    entries: list[LogEntry]
    left_out: list[LeftOut]


@dataclass(frozen=True)
class Pruned:
    deleted: list[str]
    kept: int
