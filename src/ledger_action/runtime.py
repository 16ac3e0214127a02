"""The clock, sleep and randomness. They are passed in, so that a simulation can drive the real code."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timezone

from ledger_action.errors import UsageError


@dataclass(frozen=True)
class Runtime:
    wall_clock: Callable[[], float] = time.time
    monotonic: Callable[[], float] = time.monotonic
    sleep: Callable[[float], None] = time.sleep
    chance: random.Random = field(default_factory=random.SystemRandom)

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.wall_clock(), timezone.utc)

    def nonce(self) -> str:
        """What tells our commit from a twin's, when both say the same."""
        return f"{self.chance.getrandbits(64):016x}"


def require_seconds(**times: object) -> None:
    """Only the command line and the action read "5m"."""
    for name, seconds in times.items():
        if not (isinstance(seconds, int | float) and seconds >= 0):
            raise UsageError("invalid_option", f"{name} must be a number of seconds, 0 or more.")
