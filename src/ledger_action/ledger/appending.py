"""Append a batch: decide all of it on one snapshot, then write it in as few commits as GitHub takes."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ledger_action.errors import LedgerError, Problem, Refused
from ledger_action.ledger.batch import CompleteItem, DraftItem, Item
from ledger_action.ledger.session import Session
from ledger_action.ledger.state import LedgerState, likely_run_id, unknown_run, want_for
from ledger_action.records.canonical import digest
from ledger_action.records.drafts import NEW, Draft
from ledger_action.records.schema import Record
from ledger_action.runs import layout, untrusted
from ledger_action.runs.chain import Run
from ledger_action.runs.filling import Stamp
from ledger_action.runs.lifecycle import OPENING, reachable_from
from ledger_action.runs.replay import earlier_record
from ledger_action.runs.status import Links
from ledger_action.storage.branch import Tentative
from ledger_action.storage.store import Want

log = logging.getLogger("ledger_action")

Outcome = Literal["appended", "replayed", "duplicate", "skipped"]

FILES_PER_COMMIT = 200
_BYTES_PER_COMMIT = 8 * 2**20
_MIDWAY = (
    "The batch stopped midway, after {} records. Sent again, it skips those that are complete, have an"
    " event_id, or come from a re-run of this job."
)


@dataclass(frozen=True)
class RecordResult:
    """For `duplicate`, `run_id` is the run that holds the key."""

    outcome: Outcome
    run_id: str
    sequence: int | None = None
    digest: str | None = None
    state: str | None = None
    path: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class Appended:
    """`outcome` is the first of appended, replayed, duplicate and skipped that any record had."""

    outcome: Outcome
    commit: str | None
    records: list[RecordResult]
    # Of the last record, for the usual call that has just one.
    run_id: str | None = None
    sequence: int | None = None
    digest: str | None = None
    state: str | None = None
    url: str | None = None
    comment_url: str | None = None
    comment_error: str | None = None

    @classmethod
    def of(cls, records: list[RecordResult], commit: str | None) -> "Appended":
        had = {record.outcome for record in records}
        ranked: tuple[Outcome, ...] = ("appended", "replayed", "duplicate")
        outcome: Outcome = next((outcome for outcome in ranked if outcome in had), "skipped")
        if not records:
            return cls(outcome, commit, records)
        last = records[-1]
        return cls(outcome, commit, records, last.run_id, last.sequence, last.digest, last.state, last.url)


@dataclass(frozen=True)
class _Planned:
    results: list[RecordResult]
    files: int
    size: int
    stood_for: frozenset[str]  # the earlier records that its drafts turned out to be


def append(
    session: Session, items: Sequence[Item], before_write: Callable[[], None] | None = None
) -> Appended:
    first = items[0] if items else None
    founder = first.record["repository"] if isinstance(first, CompleteItem) else None
    transact = partial(session.transact, founder=founder, before_write=before_write)

    def whole_if_small(state: LedgerState, stamp: Stamp) -> list[_Planned] | Tentative[list[_Planned]]:
        answer = _plan(items, (), state, stamp)
        if len(_portions(answer.value if isinstance(answer, Tentative) else answer)) > 1:
            state.added.clear()
        return answer

    seen = transact(_want(items), whole_if_small)
    results = {number: _linked(plan, seen.links) for number, plan in enumerate(seen.value)}
    portions = [] if seen.wrote else _portions(seen.value)
    pending = {number for portion in portions for number in portion}

    def so_far() -> Appended:
        settled = [result for number in results if number not in pending for result in results[number]]
        return Appended.of(settled, seen.links.commit)

    taken: set[str] = set()
    for portion in portions:
        part = [items[number] for number in portion]
        try:
            seen = transact(_want(part), partial(_plan, part, taken))
        except LedgerError as error:
            if portion is not portions[0]:
                error.result = so_far()
                error.message += " " + (midway := _MIDWAY.format(len(error.result.records)))
                if error.problems:  # people are shown those in place of the message
                    log.warning(midway)
            raise
        taken.update(*(plan.stood_for for plan in seen.value))
        results |= {
            number: _linked(plan, seen.links) for number, plan in zip(portion, seen.value, strict=True)
        }
        pending -= set(portion)
    return so_far()


def _linked(plan: _Planned, links: Links) -> list[RecordResult]:
    return [
        replace(result, url=links.to_file(result.path)) if result.path else result for result in plan.results
    ]


def _want(items: Sequence[Item]) -> Want:
    keys, run_ids = [], []
    for item in items:
        if isinstance(item, CompleteItem):
            keys.append(item.record["idempotency"]["dispatch_key"])
            run_ids.append(item.record["run_id"])
        else:
            draft = item.steps[0]
            keys += [draft.key, draft.given("idempotency", "dispatch_key")]
            run_ids.append(likely_run_id(draft.key, draft.given("run_id")))
    return want_for(keys, run_ids)


def _portions(plans: Sequence[_Planned]) -> list[list[int]]:
    """The items of every run that is written to, by number, in commits.

    A run is cut only if it fills a commit by itself. Its items that write nothing go with it, since
    they may be replays or duplicates of ones that have yet to land.
    """
    by_run: dict[str, list[int]] = {}
    for number, plan in enumerate(plans):
        by_run.setdefault(plan.results[0].run_id, []).append(number)

    def load(numbers: Sequence[int]) -> tuple[int, int]:
        return sum(plans[n].files for n in numbers), sum(plans[n].size for n in numbers)

    def fits(files: int, size: int) -> bool:
        return files <= FILES_PER_COMMIT and size <= _BYTES_PER_COMMIT

    portions: list[list[int]] = []
    files = size = 0
    for numbers in (numbers for numbers in by_run.values() if any(load(numbers))):
        for piece in [numbers] if fits(*load(numbers)) else [[number] for number in numbers]:
            more_files, more_size = load(piece)
            if not portions or not fits(files + more_files, size + more_size):
                portions.append([])
                files = size = 0
            portions[-1] += piece
            files, size = files + more_files, size + more_size
    return portions


def _plan(
    items: Sequence[Item], taken: Iterable[str], state: LedgerState, stamp: Stamp
) -> list[_Planned] | Tentative[list[_Planned]]:
    keys = (item.steps[0].key for item in items if isinstance(item, DraftItem))
    admissions = (state.admission(key) for key in keys if key)
    state.need(want_for([], [admission.run_id for admission in admissions if admission]))

    planner, plans = _Planner(state, stamp, taken), []
    with state.looking_ahead():
        for item in items:
            files, size, replays = len(state.added), state.added_bytes, len(planner.replayed)
            results = planner.item(item)
            stood_for = frozenset(planner.replayed[replays:])
            plans.append(_Planned(results, len(state.added) - files, state.added_bytes - size, stood_for))
    return Tentative(plans) if planner.may_be_early else plans


class _Planner:
    def __init__(self, state: LedgerState, stamp: Stamp, taken: Iterable[str]) -> None:
        self.may_be_early = False  # an `if_state` named a state that the run may just have reached
        self.replayed: list[str] = []
        self._state = state
        self._stamp = stamp
        self._rivals: dict[str, str] = {}
        self._taken = set(taken)  # an earlier record stands for one draft only

    def item(self, item: Item) -> list[RecordResult]:
        try:
            return [self.record(item)] if isinstance(item, CompleteItem) else self.draft(item)
        except Refused as refusal:
            if not refusal.problems:  # it is about the store, not about this item
                raise
            raise type(refusal).because(*map(item.document.locate, refusal.problems)) from None

    def record(self, item: CompleteItem) -> RecordResult:
        record, state = item.record, self._state
        run = state.run(record["run_id"])
        if (known := run.by_record_id.get(record["record_id"])) and run.digest_of(known) == digest(
            item.content
        ):
            return _result("replayed", run, known)
        key, request = record["idempotency"]["dispatch_key"], record["idempotency"]["request_digest"]
        if not known and (rival := self._rivals.get(run.run_id) or state.rival(key, run.run_id, request)):
            if not run.records:  # the rest of this run has nothing to follow, whatever its keys
                self._rivals[run.run_id] = rival
            return RecordResult("duplicate", rival)
        _refuse_if_full(run)
        state.add(run, record, item.content)
        return _result("appended", run, record)

    def draft(self, item: DraftItem) -> list[RecordResult]:
        first, state, caller = item.steps[0], self._state, self._stamp.caller
        run = state.find(first.key, first.given("run_id"))
        request = first.given("idempotency", "request_digest")
        if first.key and (rival := state.rival(first.key, first.given("run_id") or run.run_id, request)):
            return [RecordResult("duplicate", rival)]
        if first.key and caller.repository and not first.given("run_id"):
            state.refuse_another_repositorys(run, caller.repository)

        results: list[RecordResult] = []
        for step in item.steps:
            if known := earlier_record(step, run, caller.origin, self._taken):
                self._taken.add(known["record_id"])
                self.replayed.append(known["record_id"])
                results.append(_result("replayed", run, known))
            elif not results and step.if_state and (run.state or NEW) not in step.if_state:
                self.may_be_early |= not run.state or not reachable_from(run.state).isdisjoint(step.if_state)
                return [RecordResult("skipped", run.run_id, state=run.state)]
            else:
                _refuse_unless_known(run, step)
                _refuse_if_full(run)
                with untrusted.watching(run, step) if item.untrusted else nullcontext():
                    results.append(_result("appended", run, state.add_draft(run, step, self._stamp)))
        return results


def _refuse_unless_known(run: Run, draft: Draft) -> None:
    """A later state for a key that nobody opened is far more often a typing slip than a new run."""
    if run.records or run.problem or draft.given("ledger_sequence") == 1:
        return
    if not (draft.key or draft.given("idempotency", "dispatch_key")):
        raise unknown_run(None, run.run_id, "to open one, give its key")
    if draft.given("event", "state") not in (None, *OPENING):
        raise unknown_run(draft.key, run.run_id, f"check the key, or open the run as {', '.join(OPENING)}")


def _refuse_if_full(run: Run) -> None:
    if len(run.records) >= layout.MAX_RUN_RECORDS:
        message = f"a run may have {layout.MAX_RUN_RECORDS:,} records at most; go on under a new key"
        raise Refused.because(Problem("too_large", message))


def _result(outcome: Outcome, run: Run, record: Record) -> RecordResult:
    sequence, state = record["ledger_sequence"], record["event"]["state"]
    return RecordResult(outcome, run.run_id, sequence, run.digest_of(record), state, run.path_of(sequence))
