"""What one level of a memory holds, whichever store carries it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ledger_action.errors import Refused
from ledger_action.memory.levels import readable_from
from ledger_action.memory.retractions import Retraction, Stamp
from ledger_action.records.canonical import digest


@dataclass(frozen=True)
class Version:
    """A level's own say about one path."""

    content: bytes | None  # None: the inherited file was deleted
    stamp: Stamp | None = None  # None: committed by hand
    over: bytes | None = None  # the inherited content that it was made over
    seen: frozenset[str] = frozenset()  # the retractions that its writer knew of

    @property
    def write(self) -> str:
        """Tells it from any other version of its path."""
        return self.stamp.id if self.stamp else digest(self.content or b"")


@dataclass(frozen=True)
class PastWrite:
    """One that no version tells of any more."""

    path: str
    stamp: Stamp
    deleted: bool


@dataclass(frozen=True)
class LeftOut:
    path: str
    level: str
    reason: str


@dataclass(frozen=True)
class Layer:
    level: str
    versions: Mapping[str, Version] = field(default_factory=dict)
    retractions: tuple[Retraction, ...] = ()
    promoted: Mapping[str, str] = field(default_factory=dict)  # `level/path`: the write that was lifted
    writes: tuple[str, ...] = ()  # the ids of the latest, so that none is applied twice
    serial: int = 0  # how many writes there have been
    past: tuple[PastWrite, ...] = ()  # the latest, for `log`

    # What the store says of it. None of this is written back.
    unusable: tuple[LeftOut, ...] = ()
    head: str | None = None
    url: str | None = None
    unreadable: Refused | None = None


Layers = Mapping[str, Layer]


def stack_of(layers: Layers, level: str) -> list[Layer]:
    """The layers that `level` reads, highest first. Without its retractions, none of them is safe."""
    stack = [layers[name] for name in readable_from(level)]
    for layer in stack:
        if layer.unreadable:
            raise layer.unreadable
    return stack
