"""How long to stand back after losing a race."""

import random


class Backoff:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._losses = 0

    def after_loss(self, turn: float) -> float:
        """Seconds to wait. `turn` is how long the lost try took, from its read to its refusal."""
        self._losses += 1
        return self._chance.uniform(0, max(turn, 0.02) * min(4 * 2 ** (self._losses - 1), 64))
