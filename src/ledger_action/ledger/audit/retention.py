"""`retention`: is the evidence kept, how large is the ledger, and what may expire? It deletes nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from ledger_action.errors import quoted
from ledger_action.github import artifacts
from ledger_action.github.failures import Declined
from ledger_action.ledger.audit.copy import Copy, copy_of, marker_of, width_of
from ledger_action.ledger.audit.findings import MAX_PROBLEMS, Finding, Findings, Flooded
from ledger_action.ledger.audit.keeping import MIB, ArtifactVerdict, Limits, Needs, references_in, shortfalls
from ledger_action.ledger.scanning import Progress, files_at, runs_in
from ledger_action.ledger.session import Session
from ledger_action.records.canonical import format_time
from ledger_action.runs import layout

_MAX_ARTIFACT_PAGES = 50
_SOON = timedelta(days=7)


@dataclass(frozen=True)
class Retention:
    """Sizes are those of the files at the head. `width` is of the widest directory of IDKMesh's layout."""

    ok: bool
    head: str | None
    runs: int
    records: int
    size_bytes: int
    evidence_bytes: int  # the part of `size_bytes` that is on the evidence branch
    width: int
    wide: bool
    artifacts: list[ArtifactVerdict]
    may_expire: list[int]
    not_checked: list[str]
    problems: list[Finding]
    notes: list[Finding]


def retention(session: Session, limits: Limits, progress: Progress | None = None) -> Retention:
    findings, needs, counts = Findings(), Needs(), Counter[str]()
    size = evidence_size = width = 0
    wide, head = False, None
    with copy_of(session, history=False) as copy:
        if copy:
            marker_of(copy)
            head, (width, wide) = copy.head, width_of(copy)
            evidence_size = copy.git.size(copy.evidence_head) if copy.evidence_head else 0
            size = copy.git.size(head) + evidence_size
            _judge_size(size, None if wide else layout.width_advice(width), limits, findings)
            _judge_runs(copy, limits, needs, findings, counts, progress)
        elif session.branch.patiently(partial(session.store.was_deleted, session.branch_name)):
            message = f"The branch {quoted(session.branch_name)} was deleted. Run verify, and restore it."
            findings.problem("branch_deleted", "", message)
        else:
            findings.note("no_ledger", "", f"There is no branch {quoted(session.branch_name)}.")

    now = session.runtime.now()
    verdicts = [needs.judge(artifact, now, limits) for artifact in _artifacts(session, findings)]
    for each in verdicts:
        if each.verdict == "keep" and each.expires_at and each.expires_at < format_time(now + _SOON):
            message = f"The artifact {quoted(each.name)} expires at {each.expires_at}, but {each.reason}."
            findings.note("artifact_expiring", "", message)
    return Retention(
        ok=not findings.problems,
        head=head,
        runs=counts["runs"],
        records=counts["records"],
        size_bytes=size,
        evidence_bytes=evidence_size,
        width=width,
        wide=wide,
        artifacts=verdicts,
        may_expire=[each.id for each in verdicts if each.verdict == "may_expire"],
        not_checked=findings.not_checked,
        problems=findings.problems,
        notes=findings.notes,
    )


def _judge_size(size: int, width_advice: str | None, limits: Limits, findings: Findings) -> None:
    holds = f"The ledger and its evidence hold {size / MIB:,.1f} MiB"
    if size >= limits.max_size * MIB:
        advice = "Nothing is ever deleted: put new work in another repository, or raise max-size."
        findings.problem("size_limit", "", f"{holds}, and the limit is {limits.max_size:g} MiB. {advice}")
    elif size >= limits.warn_size * MIB:
        findings.note("size_warning", "", f"{holds}, and will need an operator at {limits.max_size:g} MiB.")
    if width_advice:
        findings.note("near_width_limit", "", width_advice)


def _judge_runs(
    copy: Copy,
    limits: Limits,
    needs: Needs,
    findings: Findings,
    counts: Counter[str],
    progress: Progress | None,
) -> None:
    git = copy.git
    kept = {entry.path for entry in git.tree(copy.evidence_head)} if copy.evidence_head else set()
    for run in runs_in(files_at(git, copy.head), progress):
        counts.update(runs=1, records=len(run.records))
        references = references_in(run)
        unkept = [each for each in references if layout.evidence_path(each.kind, each.digest) not in kept]
        needs.note(run, unkept)
        if run.problem:
            counts["inconsistent"] += 1
            findings.note("inconsistent_run", run.problem.path, "was not read past this fault; run verify")
        with suppress(Flooded):  # every run still has a say in which artifacts may go
            for problem in shortfalls(run, references, unkept, limits):
                findings.problem(problem.code, problem.path, problem.message, copy.head)
            for each in unkept:
                if each.storage_path == layout.evidence_path(each.kind, each.digest):
                    message = f"refers to {each.storage_path}, which is not there; run verify"
                    findings.problem("evidence_missing", each.record, message, copy.head)
    if counts["inconsistent"]:
        findings.not_checked.append(
            f"what follows the fault in inconsistent runs: {counts['inconsistent']:,}"
        )
    if len(findings.problems) == MAX_PROBLEMS:
        findings.not_checked.append(f"problems past the first {MAX_PROBLEMS:,}")


def _artifacts(session: Session, findings: Findings) -> Iterator[artifacts.Artifact]:
    if (github := session.github) is None:
        findings.not_checked.append("Actions artifacts: only GitHub can tell")
        return
    for number in range(1, _MAX_ARTIFACT_PAGES + 1):
        try:
            page = session.branch.patiently(partial(artifacts.artifacts, github, number))
        except Declined as declined:
            said = quoted(declined.said)
            findings.not_checked.append(f"Actions artifacts: they need `actions: read`; GitHub said {said}")
            return
        yield from (artifact for artifact in page if not artifact.expired)
        if len(page) < artifacts.PAGE:
            return
    findings.not_checked.append(f"Actions artifacts past the first {_MAX_ARTIFACT_PAGES * artifacts.PAGE:,}")
