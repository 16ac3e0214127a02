"""How writers that have lost a race share a branch, knowing nothing of each other.

A commit takes one *turn*, and every other write that starts during that turn is lost. Too many tries
waste writes, which GitHub rations; too few leave the branch idle. Doubling a delay cannot find the
balance, because it never learns how large the crowd is, or that it has shrunk.

So a loser measures it. The read before its next try also shows how many commits landed while it slept,
and so how long the branch stood idle between them. It scales its *window*, the number of turns over
which it spreads one try, to keep that near half a turn. When the window is longer than it slept, it
may pass its try, which costs a read in place of a write.

A rate limit changes the price: from then on writes are scarce and time is not. Everybody was told to
come back at the same moment, so each spreads its next try over a multiple of the wait, and aims at a
branch that is idle most of the time.

The constants were fitted on a simulation of 2 to 256 writers; `tests/storage/test_backoff.py` has one.
"""

import random
from collections.abc import Sequence

_USUAL_TURN = 0.4  # seconds, until a lost write has measured it
_SHORTEST_TURN = 0.01
_FIRST_WINDOW = 8.0
_IDLE_TARGET = 0.52
_RATIONED_IDLE_TARGET = 2.0
_SPREAD = 1.0  # times the wait for a rate limit
_NEWCOMERS_SPREAD = 4.0  # to be refused on the first try is the sign of a far larger crowd
_TRUST = 2.5  # a measurement counts fully only when it spans many more commits than this
_TURNS_A_COMMIT = 1.25  # about the least that a crowd can take, since nobody starts on cue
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
        self._turn = _USUAL_TURN
        self._window = self._sleep = _FIRST_WINDOW
        self._busy = False
        self._rationed = self._just_throttled = self._owes_a_pause = False

    def recent_wanted(self, now: float) -> int:
        """How many of the latest commits the next read should list."""
        return min(int((now - self._last_read[1]) / self._turn) + 5, _MAX_RECENT) if self._losses else 0

    def saw(self, head: str | None, recent: Sequence[str], now: float) -> None:
        (earlier, then), self._last_read = self._last_read, (head, now)
        throttled, self._just_throttled = self._just_throttled, False
        if not self._losses or throttled:  # under a rate limit, an idle branch says nothing of the crowd
            return
        target = _RATIONED_IDLE_TARGET if self._rationed else _IDLE_TARGET
        commits = recent.index(earlier) if earlier in recent else len(recent)
        if self._losses == 1 and commits > _TRUST:  # our one timed write was in the burst, and may be slow
            self._turn = max(min(self._turn, (now - then) / commits / _TURNS_A_COMMIT), _SHORTEST_TURN)
        idle_turns = max((now - then) / self._turn - commits, 0)
        idle = (idle_turns + _TRUST * target) / (commits + _TRUST)
        step = min(max((target / idle) ** _GAIN, 1 / _MAX_STEP), _MAX_STEP)
        # The floor grows with every loss, in case refusals are so quick that we misjudge the turn.
        self._window = min(max(self._window * step, 2 + 0.75 * self._losses), _MAX_WINDOW)
        self._busy = commits > 0

    def should_pass(self) -> bool:
        return self._owes_a_pause or (self._busy and self._chance.random() > self._sleep / self._window)

    def lost(self, write_seconds: float) -> None:
        self._losses += 1
        self._turn = min(max(write_seconds, _SHORTEST_TURN), 2.0)

    def throttled(self, waited: float, time_left: float) -> None:
        spread = _SPREAD if self._losses else _NEWCOMERS_SPREAD
        seconds = min(max(self._window * self._turn, spread * waited), time_left / 2)
        self._window = max(seconds / self._turn, 1)
        self._rationed = self._just_throttled = self._owes_a_pause = True

    def pause(self, now: float) -> float:
        longest = max(_LONGEST_SLEEP, (now - self._began) / self._turn / 4)
        # The read that ends a short sleep counts against the rate limit too.
        self._sleep = self._window if self._rationed else min(self._window, longest)
        self._owes_a_pause = False
        return self._chance.uniform(0, self._sleep * self._turn)
