"""The clock, sleep and randomness. They are passed in, so that a simulation can drive the real code."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timezone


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
