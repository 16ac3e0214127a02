"""How long to go on trying. Retries are bounded by time and, for failures, by count too."""

import logging
from collections.abc import Callable
from typing import TypeVar

from ledger_action.errors import Unreachable
from ledger_action.github.failures import Throttled, Transient
from ledger_action.runtime import Runtime

T = TypeVar("T")
log = logging.getLogger("ledger_action")

DEFAULT_TIMEOUT = 600.0

_MAX_FAILURES_IN_A_ROW = 10  # about a minute of waiting
_UNTOLD_THROTTLE = 60.0  # what GitHub asks for when it names no time


class Patience:
    def __init__(self, runtime: Runtime, timeout: float) -> None:
        self._runtime = runtime
        self._timeout = timeout
        self._deadline = runtime.monotonic() + timeout
        self._failures = 0
        self._throttles = 0
        self._untold_throttles = 0

    @property
    def remaining(self) -> float:
        return self._deadline - self._runtime.monotonic()

    def call(self, request: Callable[[], T]) -> T:
        """Repeat a request that is safe to repeat, until it is answered."""
        while True:
            try:
                return request()
            except (Transient, Throttled) as failure:
                self.endure(failure)

    def answered(self) -> None:
        self._failures = 0

    def endure(self, failure: Transient | Throttled) -> None:
        jitter = self._runtime.chance.random()
        if isinstance(failure, Throttled):
            wait = self._wait_for(failure)
            if wait > self.remaining:
                message = f"GitHub's rate limit lifts in {wait:.0f} s, after the timeout. Try again then."
                raise Unreachable("rate_limited", message)
            log.info("Waiting %.0f s for GitHub's rate limit.", wait)
            # Everybody was told the same time; do not all come back at once.
            self._runtime.sleep(min(wait * (1 + jitter / 10) + jitter / 10, self.remaining))
            return
        self._failures += 1
        if self._failures >= _MAX_FAILURES_IN_A_ROW:
            raise Unreachable("unreachable", f"No answer after {self._failures} tries: {failure}. Try again.")
        log.info("No answer (%s); trying again.", failure)
        self.pause(min(0.2 * 2 ** (self._failures - 1), 16) * (0.5 + jitter), str(failure))

    def _wait_for(self, limit: Throttled) -> float:
        """A time that has passed, on a clock that is off, must not turn into a stream of requests."""
        self._throttles += 1
        if limit.wait is not None:
            return max(limit.wait, self._throttles)
        if limit.until is not None:
            return max(limit.until - self._runtime.wall_clock() + 1, self._throttles)
        self._untold_throttles += 1
        return _UNTOLD_THROTTLE * 2.0 ** (self._untold_throttles - 1)

    def pause(self, seconds: float, cause: str) -> None:
        if self.remaining <= 0:
            message = f"Gave up after {self._timeout:g} s: {cause}. Try again, or raise the timeout."
            raise Unreachable("timed_out", message)
        self._runtime.sleep(min(seconds, self.remaining))
