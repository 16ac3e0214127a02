"""Lay out the charts. Every position is a percentage, so they fit any width and their text never shrinks."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import count

from ledger_action.runs.lifecycle import LIFECYCLE
from ledger_action.views.report.figures import Ending, Figures, Standing

_MINUTE, _HOUR, _DAY, _WEEK, _YEAR = 60, 3600, 86_400, 604_800, 31_536_000
_MONDAY = 4 * _DAY  # the first of 1970, so that weeks start on one
_PERIODS = {_HOUR: "hour", _DAY: "day", _WEEK: "week", 4 * _WEEK: "4 weeks"}
_FEWEST_COLUMNS, _MOST_COLUMNS, _DATE_LABELS = 7, 48, 5
_MOST_CONNECTORS = 12
_STANDINGS: dict[Standing, str] = {
    "finished": "finished",
    "open": "under way",
    "attention": "needing attention",
}
_STAY_TICKS = {1: "1 s", _MINUTE: "1 min", _HOUR: "1 h", _DAY: "1 d", 30 * _DAY: "30 d"}


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class Mark:
    kind: str
    start: float
    size: float


@dataclass(frozen=True)
class Bar:
    name: str
    marks: list[Mark]
    value: str
    detail: str


@dataclass(frozen=True)
class BarChart:
    bars: list[Bar]
    ticks: list[Tick]
    left_out: int = 0


@dataclass(frozen=True)
class Column:
    label: str
    start: float
    started: int
    failed: int


@dataclass(frozen=True)
class ColumnChart:
    period: str
    columns: list[Column]
    top: int
    counts: list[Tick]
    dates: list[Tick]
    left_out: int


def duration(seconds: float) -> str:
    for size, unit in ((_DAY, "d"), (_HOUR, "h"), (_MINUTE, "min")):
        if seconds >= size:
            amount = seconds / size
            return f"{round(amount, 1):g} {unit}" if amount < 10 else f"{amount:,.0f} {unit}"
    return f"{seconds:.0f} s"


def failure_rate(endings: Counter[Ending]) -> float | None:
    """A percentage of the attempts whose ending is known."""
    known = endings["failed"] + endings["accepted"]
    return 100 * endings["failed"] / known if known else None


def percent(rate: float | None) -> str:
    if rate is None:
        return "n/a"
    return "<1%" if 0 < rate < 1 else ">99%" if 99 < rate < 100 else f"{rate:.0f}%"


def by_state(figures: Figures) -> BarChart:
    top, ticks = _axis(max(standings.total() for standings in figures.states.values()))
    bars = []
    for state in states_in_order(figures):
        standings, start = figures.states[state], 0.0
        marks, parts = [], []
        for standing, words in _STANDINGS.items():
            if runs := standings[standing]:
                marks.append(Mark(standing, start, 100 * runs / top))
                parts.append(f"{runs:,} {words}")
                start += marks[-1].size
        bars.append(Bar(state, marks, f"{standings.total():,}", ", ".join(parts)))
    return BarChart(bars, ticks)


def states_in_order(figures: Figures) -> list[str]:
    return [
        state for state in dict.fromkeys([*LIFECYCLE, *sorted(figures.states)]) if state in figures.states
    ]


def time_in_state(figures: Figures) -> BarChart:
    """On a log scale: a dispatch takes seconds, and a decision takes days."""

    def place(seconds: float) -> float:
        return min(100.0, 100 * math.log(max(seconds, 1), max(_STAY_TICKS)))

    bars = []
    for state in filter(figures.stays.__contains__, LIFECYCLE):
        stays = sorted(figures.stays[state])
        median, slow = statistics.median(stays), stays[math.ceil(0.9 * len(stays)) - 1]
        marks = [Mark("tail", place(median), place(slow) - place(median)), Mark("point", place(median), 0)]
        detail = f"median {duration(median)}, 90th percentile {duration(slow)}, of {len(stays):,}"
        bars.append(Bar(state, marks, duration(median), detail))
    return BarChart(bars, [Tick(place(seconds), label) for seconds, label in _STAY_TICKS.items()])


def by_connector(figures: Figures) -> BarChart:
    busiest = sorted(figures.connectors.items(), key=lambda item: (-item[1].total(), item[0]))
    shown = [(failure_rate(endings), name, endings) for name, endings in busiest[:_MOST_CONNECTORS]]
    shown.sort(key=lambda row: -(row[0] or 0))
    top, ticks = _axis(max([10, *(rate or 0 for rate, _, _ in shown)]), "%")
    bars = []
    for rate, name, endings in shown:
        known = endings.total() - endings["unknown"]
        parts = [f"{endings['failed']:,} of {known:,} failed"] if known else []
        parts += [f"{endings['unknown']:,} unknown"] if endings["unknown"] else []
        bars.append(Bar(name, [Mark("failed", 0, 100 * (rate or 0) / top)], percent(rate), ", ".join(parts)))
    return BarChart(bars, ticks, len(busiest) - len(shown))


def over_time(figures: Figures, now: float) -> ColumnChart | None:
    """One wrong clock must not squeeze all else into a column, so far-off times are only counted."""
    started, failed = (
        [time for time in times if now - 5 * _YEAR <= time <= now + _YEAR]
        for times in (figures.started, figures.failed)
    )
    if not (plotted := started + failed):
        return None
    span = max(plotted) - min(plotted)
    period = next((size for size in _PERIODS if span < size * _MOST_COLUMNS), max(_PERIODS))
    runs, failures = (
        Counter(int((time - _MONDAY) // period) for time in times) for times in (started, failed)
    )
    last = max(runs | failures)
    numbers = range(min(*runs, *failures, last + 1 - _FEWEST_COLUMNS), last + 1)
    top, counts = _axis(max((runs | failures).values()))
    width, every = 100 / len(numbers), math.ceil(len(numbers) / _DATE_LABELS)
    short = "%H:%M" if period == _HOUR else "%d %b" if span < _YEAR else "%b %Y"
    columns, dates = [], []
    for index, number in enumerate(numbers):
        begins = datetime.fromtimestamp(number * period + _MONDAY, timezone.utc)
        label = begins.strftime("%Y-%m-%d %H:%M" if period == _HOUR else "%Y-%m-%d")
        columns.append(Column(label, index * width, runs[number], failures[number]))
        if index % every == every // 2:
            dates.append(Tick((index + 0.5) * width, begins.strftime(short)))
    left_out = len(figures.started) + len(figures.failed) - len(plotted)
    return ColumnChart(_PERIODS[period], columns, top, counts, dates, left_out)


def _axis(largest: float, unit: str = "") -> tuple[int, list[Tick]]:
    """At most four round steps from zero."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step: int = next(step for step in steps if 4 * step >= largest)
    top = step * max(1, math.ceil(largest / step))
    return top, [Tick(100 * value / top, f"{value:,}{unit}") for value in range(0, top + 1, step)]
