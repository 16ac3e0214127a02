"""Count what the overview shows, one run at a time, so that no run's records are kept."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal

from ledger_action.records.canonical import parse_time
from ledger_action.runs.chain import Attempt, Run
from ledger_action.runs.lifecycle import PAST_DISPATCH
from ledger_action.runs.status import Status

Standing = Literal["attention", "open", "finished"]
Ending = Literal["failed", "unknown", "accepted"]


def standing_of(status: Status) -> Standing:
    return "attention" if status.attention else "open" if status.open else "finished"


def ending_of(run: Run, attempt: Attempt) -> Ending:
    """How an attempt went at its provider. What verification or an operator did later is not its failure."""
    states = [record["event"]["state"] for record in run.records_of(attempt)]
    last = next((state for state in reversed(states) if state != "cancelled"), None)
    if last in PAST_DISPATCH:
        return "accepted"
    if last == "attempt_failed" or attempt.submission_state == "definite_failure":
        return "failed"
    return "unknown" if attempt.unsettled else "accepted"


def times_of(run: Run) -> list[float]:
    return [parse_time(record["event"]["occurred_at"]).timestamp() for record in run.records]


@dataclass
class Figures:
    """Times are seconds since 1970. `stays` holds the length of every finished stay in each state."""

    standings: Counter[Standing] = field(default_factory=Counter)
    states: defaultdict[str, Counter[Standing]] = field(default_factory=lambda: defaultdict(Counter))
    connectors: defaultdict[str, Counter[Ending]] = field(default_factory=lambda: defaultdict(Counter))
    stays: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    started: list[float] = field(default_factory=list)
    failed: list[float] = field(default_factory=list)
    records: int = 0

    def add(self, run: Run, status: Status, times: list[float]) -> None:
        standing = standing_of(status)
        self.standings[standing] += 1
        self.states[status.state][standing] += 1
        self.records += len(run.records)
        self.started += times[:1]
        self.failed += [times[failure.sequence - 1] for failure in status.failures]
        for attempt in status.attempts:
            self.connectors[attempt.connector_id][ending_of(run, attempt)] += 1
        moments = zip((record["event"]["state"] for record in run.records), times, strict=True)
        entries = [next(stay) for _, stay in groupby(moments, key=lambda moment: moment[0])]
        for (state, entered), (_, left) in pairwise(entries):
            if left >= entered:  # writers' clocks need not agree
                self.stays[state].append(left - entered)

    @property
    def endings(self) -> Counter[Ending]:
        return sum(self.connectors.values(), Counter())
