"""The rules of retention: what a run must carry, where, and which artifacts it can do without."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from ledger_action.errors import Problem, UsageError, quoted
from ledger_action.github.artifacts import Artifact
from ledger_action.ledger.evidence import known_kind, references_of
from ledger_action.records.canonical import format_time
from ledger_action.runs.chain import Run
from ledger_action.runs.lifecycle import reachable_from
from ledger_action.runs.origin import origin_of
from ledger_action.runs.plans import is_open
from ledger_action.runs.status import is_lasting, needs_a_place

MIB = 2**20
DAY = 86_400

# A kind of evidence, and the state from which a run must carry it.
DUE_FROM = {
    "candidate_reference": "candidate_observed",
    "result_manifest": "normalized",
    "verification_result": "evidence_ready",
    "human_decision_record": "decided",
}
_BOUND = {kind: reachable_from(state) - {"cancelled"} for kind, state in DUE_FROM.items()}


@dataclass(frozen=True)
class Limits:
    """Sizes are in MiB, and the age in seconds."""

    required: tuple[str, ...] = tuple(DUE_FROM)
    warn_size: float = 100
    max_size: float = 500
    artifact_age: float = 30 * DAY

    @classmethod
    def of(
        cls,
        require: str | Sequence[str] | None,
        warn_size: float | None,
        max_size: float | None,
        age: float | None,
    ) -> "Limits":
        """From what a caller gave. None stands for the default."""
        numbers = {"warn_size": warn_size, "max_size": max_size, "artifact_age": age}
        given: dict[str, Any] = {name: value for name, value in numbers.items() if value is not None}
        for name, value in given.items():
            if not (isinstance(value, int | float) and value >= 0):
                raise UsageError("invalid_option", f"{name} must be a number from 0, not {quoted(value)}.")
        if require is not None:
            names = (require if isinstance(require, str) else ",".join(require)).replace(",", " ").split()
            given["required"] = tuple({known_kind(name): 0 for name in names if name.lower() != "none"})
        return cls(**given)


@dataclass(frozen=True)
class Reference:
    kind: str
    digest: str
    storage_path: str | None
    record: str  # the path of the first record to hold it


def references_in(run: Run) -> list[Reference]:
    first: dict[tuple[str, str, str | None], int] = {}
    for sequence, record in enumerate(run.records, 1):
        for each in references_of(record):
            first.setdefault((each["kind"], each["digest"], each["storage_path"]), sequence)
    return [Reference(*identity, run.path_of(sequence)) for identity, sequence in first.items()]


def shortfalls(
    run: Run, references: list[Reference], unkept: list[Reference], limits: Limits
) -> Iterator[Problem]:
    """`unkept` are those of the `references` of which the evidence branch has no copy."""
    carried = {reference.kind for reference in references}
    for kind in limits.required:
        if run.state in _BOUND[kind] and kind not in carried:
            message = f"run {run.run_id} is {run.state}, and has no {kind}; attach one"
            yield Problem("evidence_required", message, run.path_of(len(run.records)))

    # A later record can give a document a better home, and that settles it.
    housed = {(each.kind, each.digest) for each in references if is_lasting(each.storage_path)}
    for each in unkept:
        if (each.kind, each.digest) in housed:
            continue
        if each.storage_path:
            message = f"its {each.kind} is at {each.storage_path}, a place that does not last; attach it"
            yield Problem("ephemeral_storage", message, each.record)
        elif needs_a_place(each.kind) and each.kind in limits.required:
            yield Problem("storage_path_missing", f"its {each.kind} is kept nowhere; attach it", each.record)


@dataclass(frozen=True, slots=True)
class ArtifactVerdict:
    """`unknown` is for an artifact of a workflow run that the ledger does not name. It is not a yes."""

    id: int
    name: str
    workflow_run: int | None
    expires_at: str | None
    verdict: Literal["may_expire", "keep", "unknown"]
    reason: str


@dataclass
class Needs:
    """What the ledger's runs still need of the workflow runs that worked on them."""

    _why_kept: dict[int, str | None] = field(default_factory=dict)
    _unkept: set[str] = field(default_factory=set)  # digests of which we hold no copy

    def note(self, run: Run, unkept: list[Reference]) -> None:
        self._unkept.update(each.digest for each in unkept)
        if is_open(run):
            why = f"run {run.run_id} is not finished"
        elif unkept:
            why = f"it may hold the only copy of the {unkept[0].kind} of run {run.run_id}"
        else:
            why = None
        for number in _workflow_runs(run):
            self._why_kept[number] = self._why_kept.get(number) or why

    def judge(self, artifact: Artifact, now: datetime, limits: Limits) -> ArtifactVerdict:
        verdict: Literal["may_expire", "keep", "unknown"] = "keep"
        created, number = artifact.created_at, artifact.workflow_run
        if artifact.digest in self._unkept:
            reason = "a record refers to its digest, and the evidence branch has no copy"
        elif number is None or number not in self._why_kept:
            verdict, reason = "unknown", "no record names its workflow run"
        elif needed := self._why_kept[number]:
            reason = needed
        elif created is None or (now - created).total_seconds() < limits.artifact_age:
            reason = f"it is less than {limits.artifact_age / DAY:g} days old"
        else:
            verdict, reason = "may_expire", "its runs are finished, and their evidence is kept"
        expires = format_time(artifact.expires_at) if artifact.expires_at else None
        return ArtifactVerdict(artifact.id, artifact.name, number, expires, verdict, reason)


def _workflow_runs(run: Run) -> set[int]:
    """Those that wrote its records, and those that it dispatched. Their ids are unique on a host."""
    writers = {origin.run for record in run.records if (origin := origin_of(record)) and origin.run}
    started = (attempt.external_run_id or "" for attempt in run.attempts)
    return writers | {int(text) for text in started if text.isascii() and text.isdigit()}
