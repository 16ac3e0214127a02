"""How writers that have lost a race share a branch, knowing nothing of each other.

A commit takes one *turn*, and every other write that starts during that turn is lost. Too many tries
waste writes, which GitHub rations; too few leave the branch idle. Doubling a delay cannot find the
balance, because it never learns how large the crowd is, or that it has shrunk.

So a loser measures it. The read before its next try also shows how many commits landed while it slept,
and so how long the branch stood idle between them. It scales its *window*, the number of turns over
which it spreads one try, to keep that near half a turn. When the window is longer than it slept, it
may pass its try, which costs a read in place of a write.

The constants were fitted on a simulation of 2 to 256 writers; `tests/storage/test_backoff.py` has one.
"""

import random
from collections.abc import Sequence

_FIRST_WINDOW = 8.0
_IDLE_TARGET = 0.52
_TRUST = 2.5  # a measurement counts fully only when it spans many more commits than this
_GAIN = 1.3
_MAX_STEP = 4.0
_MAX_WINDOW = 1024.0
_LONGEST_SLEEP = 24.0  # turns, or a quarter of the time so far: the last sleeper delays the whole crowd
_MAX_RECENT = 100  # one page of history


class Backoff:
    """One transaction's view of the crowd. Times are seconds on any one clock."""

    def __init__(self, chance: random.Random, now: float) -> None:
        self._chance = chance
        self._began = now
        self._last_read: tuple[str | None, float] = None, now
        self._losses = 0
        self._turn = 0.0
        self._window = self._sleep = _FIRST_WINDOW
        self._busy = False

    def recent_wanted(self, now: float) -> int:
        """How many of the latest commits the next read should list."""
        return min(int((now - self._last_read[1]) / self._turn) + 5, _MAX_RECENT) if self._losses else 0

    def saw(self, head: str | None, recent: Sequence[str], now: float) -> None:
        (earlier, then), self._last_read = self._last_read, (head, now)
        if not self._losses:
            return
        commits = recent.index(earlier) if earlier in recent else len(recent)
        idle_turns = max((now - then) / self._turn - commits, 0)
        idle = (idle_turns + _TRUST * _IDLE_TARGET) / (commits + _TRUST)
        step = min(max((_IDLE_TARGET / idle) ** _GAIN, 1 / _MAX_STEP), _MAX_STEP)
        # The floor grows with every loss, in case refusals are so quick that we misjudge the turn.
        self._window = min(max(self._window * step, 2 + 0.75 * self._losses), _MAX_WINDOW)
        self._busy = commits > 0

    def should_pass(self) -> bool:
        return self._busy and self._chance.random() > self._sleep / self._window

    def lost(self, write_seconds: float) -> None:
        self._losses += 1
        self._turn = min(max(write_seconds, 0.01), 2.0)

    def pause(self, now: float) -> float:
        self._sleep = min(self._window, max(_LONGEST_SLEEP, (now - self._began) / self._turn / 4))
        return self._chance.uniform(0, self._sleep * self._turn)
