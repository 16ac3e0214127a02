"""Simulated time. Tasks take turns, and change over only when one sleeps, so a seed fixes the order."""

import heapq
import itertools
import math

from greenlet import getcurrent, greenlet


class Timeline:
    def __init__(self, start=1_800_000_000.0):
        self.now = start
        self._due = []
        self._order = itertools.count()
        self._driver = getcurrent()

    def later(self, seconds, event):
        """Call `event`, which must not sleep."""
        heapq.heappush(self._due, (self.now + seconds, next(self._order), event))

    def start(self, task, after=0):
        self.later(after, greenlet(task, parent=self._driver).switch)

    def sleep(self, seconds):
        """In a task, let the others run. In the test itself, run all that is due by then."""
        end = self.now + seconds
        if getcurrent() is self._driver or not self._due or end < self._due[0][0]:
            self._run_until(end)
            self.now = end
        else:
            self.later(seconds, getcurrent().switch)
            self._driver.switch()

    def finish(self):
        self._run_until(math.inf)

    def _run_until(self, end):
        while self._due and self._due[0][0] <= end:
            self.now, _, event = heapq.heappop(self._due)
            event()
