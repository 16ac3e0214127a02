"""A run as people and workflows see it. Every view and every JSON answer is made from this."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter

from ledger_action.errors import Problem
from ledger_action.records.schema import Record
from ledger_action.runs import layout
from ledger_action.runs.chain import Attempt, Failure, Run
from ledger_action.runs.claims import Situation, owner_of
from ledger_action.runs.filling import ATTACHED_ANEW, routing_of
from ledger_action.runs.lifecycle import TERMINAL
from ledger_action.runs.plans import Attention, Plan, attention_for, is_open, next_step, plan_for, remedies

# What `state` says when the lifecycle has no word for it.
RESERVED = "reserved"  # an admission, and no record yet
INCONSISTENT = "inconsistent"
UNSUPPORTED = "unsupported"

_EPHEMERAL = frozenset(
    ("_temp", "_work", "_actions", "actions-artifacts", "artifacts", "runner", "tmp", "cache")
)
_held_in = itemgetter("candidate_reference", "result_manifest", "verification_results", "human_decision")
_NOTHING: tuple[None, None, list[Record], Record] = (None, None, [], {"record": None})


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: str
    digest: str
    storage_path: str | None
    url: str | None  # only for what is on our evidence branch
    stale: bool  # it is about an earlier candidate


def is_lasting(storage_path: str | None) -> bool:
    return storage_path is not None and _EPHEMERAL.isdisjoint(storage_path.split("/"))


def needs_a_place(kind: str) -> bool:
    """The format lets only a candidate go without a `storage_path`."""
    return kind != "candidate_reference"


@dataclass(frozen=True)
class Links:
    """Where a status was read, which is what its links and command lines point at."""

    commit: str | None
    evidence_commit: str | None
    permalink: Callable[[str, str | None], str | None]
    server: str
    store_options: str

    def to_file(self, path: str) -> str | None:
        return self.permalink(self.commit, path) if self.commit else None

    def to_evidence(self, reference: Record) -> str | None:
        if not (self.evidence_commit and (path := reference["storage_path"])):
            return None
        ours = path == layout.evidence_path(reference["kind"], reference["digest"])
        return self.permalink(self.evidence_commit, path) if ours else None


@dataclass(slots=True, kw_only=True)
class Status:
    run_id: str
    key: str | None
    state: str
    terminal: bool
    open: bool
    sequence: int
    plan: Plan
    attention: Attention | None
    next_step: str
    remedies: list[str]
    problem: Problem | None
    attempts: list[Attempt]
    failures: list[Failure]
    evidence: list[Evidence]
    commit: str | None
    # From the records, so absent for a run that has none.
    head_digest: str | None = None
    url: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    repository: str | None = None
    actor: str | None = None
    source_revision: str | None = None
    routing: Record | None = None
    connector: str | None = None
    human_decision: str | None = None
    # From the last attempt.
    attempt: int | None = None
    submission: str | None = None
    dispatch_key: str | None = None
    owner_url: str | None = None
    external_run_id: str | None = None
    external_session_id: str | None = None
    external_job_id: str | None = None
    # From a call with `comment`.
    comment_url: str | None = None
    comment_error: str | None = None


def status_of(situation: Situation, links: Links) -> Status:
    run = situation.run
    attention = attention_for(situation)
    status = Status(
        run_id=run.run_id,
        key=run.key,
        state=_shown_state(run),
        terminal=run.state in TERMINAL and not run.problem,
        open=is_open(run),
        sequence=len(run.records),
        plan=plan_for(run),
        attention=attention,
        next_step=next_step(situation, attention),
        remedies=remedies(situation, attention, links.store_options),
        problem=run.problem,
        attempts=run.attempts,
        failures=run.failures,
        evidence=evidence_of(run, links),
        commit=links.commit,
    )
    if run.records:
        first, last = run.records[0], run.records[-1]
        status.head_digest = run.digests[-1]
        status.url = links.to_file(run.path_of(len(run.records)))
        status.created_at, status.updated_at = first["event"]["occurred_at"], last["event"]["occurred_at"]
        status.repository, status.actor = first["repository"], first["event"]["actor"]["login"]
        status.source_revision = first["work_unit"]["source_revision"]
        status.routing = routing_of(last)
        status.connector = last["routing"]["selected_connection_id"]
        status.human_decision = last["human_decision"]["state"]
    if attempt := run.attempt:
        owner = owner_of(run)
        status.attempt, status.submission = attempt.attempt_number, attempt.submission_state
        status.connector, status.dispatch_key = attempt.connector_id, attempt.dispatch_key
        status.owner_url = owner.url(links.server) if owner else None
        status.external_run_id = attempt.external_run_id
        status.external_session_id = attempt.external_session_id
        status.external_job_id = attempt.external_job_id
    return status


def _shown_state(run: Run) -> str:
    if run.problem:
        return UNSUPPORTED if run.problem.code == "unsupported_schema_version" else INCONSISTENT
    return run.state or RESERVED


def evidence_of(run: Run, links: Links) -> list[Evidence]:
    """The latest candidate and manifest, all distinct results, and the decision.

    A document is about the candidate that was current when it was brought in. Merely repeating it
    beside a newer candidate does not change that.
    """
    candidate: Record | None = None
    about: dict[tuple[str, ...], tuple[Record, str | None]] = {}
    before, previous = None, _NOTHING
    for record in run.records:
        if (held := _held_in(record)) != previous:
            for reference in brought_in(record, before):
                if (kind := reference["kind"]) == "candidate_reference":
                    candidate = reference
                    continue
                slot = (kind, reference["digest"]) if kind == "verification_result" else (kind,)
                about.pop(slot, None)  # one that is brought in again is the latest
                about[slot] = reference, candidate["digest"] if candidate else None
            before, previous = record, held
    current = candidate["digest"] if candidate else None
    listed = [*([(candidate, current)] if candidate else []), *about.values()]
    return [
        Evidence(
            each["kind"],
            each["digest"],
            each["storage_path"],
            links.to_evidence(each),
            subject not in (None, current),
        )
        for each, subject in listed
    ]


def brought_in(record: Record, before: Record | None) -> list[Record]:
    """The references that `record` does not merely repeat from the record `before` it."""
    candidate, manifest, results, decision = _held_in(record)
    old_candidate, old_manifest, old_results, old_decision = _held_in(before) if before else _NOTHING
    brought = [candidate] if candidate and candidate != old_candidate else []
    if brought and old_candidate and ATTACHED_ANEW in record["routing"]["selection_reason"]:
        old_manifest, old_results = None, []
    if manifest and manifest != old_manifest:
        brought.append(manifest)
    if results != old_results:
        later = iter(old_results)  # one that is attached again moves to the end, and so out of this order
        brought += [each for each in results if each not in old_results or each not in later]
    if decision["record"] and decision["record"] != old_decision["record"]:
        brought.append(decision["record"])
    return brought
