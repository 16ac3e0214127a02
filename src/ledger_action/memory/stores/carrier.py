"""What a store has to do."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ledger_action.memory.edits import Accepts, Applied
from ledger_action.memory.layers import Layer, Layers
from ledger_action.memory.retractions import Stamp

# Given the layers as they are now, what to write. It may be asked many times.
Plan = Callable[[Layers], Applied]


@dataclass(frozen=True)
class Outcome:
    applied: Applied
    commit: str | None = None
    url: str | None = None


class Carrier:
    name: ClassVar[str]
    has_history: ClassVar[bool] = False  # whether `read_at` can work
    place: str  # tells this memory from any other
    lags = False  # whether a read can miss a write that came before it

    def read(self, levels: Sequence[str]) -> dict[str, Layer]:
        raise NotImplementedError

    def update(
        self, level: str, levels: Sequence[str], plan: Plan, accepts: Accepts | None = None
    ) -> Outcome:
        """Read `levels`, and write what `plan` makes of `level`.

        `accepts` judges a merge with a write that shows only once this one has landed.
        """
        raise NotImplementedError

    def check(self, applied: Applied) -> None:
        """Refuse what this store could not hold."""

    def warnings(self, layer: Layer) -> Iterable[str]:
        """Say so if this store could not hold much more."""
        return ()

    def read_at(self, heads: Mapping[str, str | None]) -> dict[str, Layer] | None:
        """The layers as they once were. None if these heads are not in this store's history."""
        return None

    def hand_edits(self, layer: Layer, paths: Collection[str]) -> dict[str, Stamp]:
        """Who last committed each of these paths, which the bookkeeping does not know."""
        return {}

    def url_of(self, layer: Layer, path: str) -> str | None:
        """Where a person can read that version."""
        return layer.url

    def memo(self) -> Any:
        """What was last read or written, as JSON, so that a later process need not read it again."""
        return None

    def recall(self, memo: Any) -> None:
        """Take back a `memo`."""
