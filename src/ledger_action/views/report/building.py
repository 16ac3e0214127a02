"""Fetch the ledger once, audit that commit, and show that same commit."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ledger_action.errors import Refused
from ledger_action.ledger.audit.copy import Copy, copy_of, marker_of
from ledger_action.ledger.audit.verifying import verify_copy
from ledger_action.ledger.reconciling import Owners
from ledger_action.ledger.scanning import Progress, files_at, runs_in
from ledger_action.ledger.session import Address, Session
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import Policy
from ledger_action.runs.status import Links, Status, status_of
from ledger_action.storage.git import GitError, Unreadable
from ledger_action.storage.store import Snapshot
from ledger_action.views.page import counted
from ledger_action.views.report.folder import INDEX, writing_to
from ledger_action.views.report.result import Report
from ledger_action.views.report.site import Site, Source

log = logging.getLogger("ledger_action")

_AUDITS_SHARE = 0.25  # of the time, roughly


def build(session: Session, out: Path, since: str | None, progress: Progress | None) -> Report:
    with writing_to(out) as folder, copy_of(session, history=True) as copy:
        audit = verify_copy(session, copy, since, _part_of(progress, 0, _AUDITS_SHARE))
        source = _source(session, copy, audit.ok)
        site, owners = Site(folder, source), Owners(session)
        files = files_at(copy.git, copy.head) if copy else ()
        try:
            for run in runs_in(files, _part_of(progress, _AUDITS_SHARE, 1)):
                site.add(run, _status(session, owners, run, source.links))
        except (GitError, Unreadable):
            if audit.ok:  # otherwise the page says that it may be incomplete
                raise
        site.finish(audit)
    if not audit.ok:
        log.warning("The ledger has %s. Run verify to see more.", counted(len(audit.problems), "problem"))
    standings = site.figures.standings
    return Report(str(out / INDEX), audit.head, source.verified, standings.total(), standings["attention"])


def _part_of(progress: Progress | None, start: float, end: float) -> Progress | None:
    return (lambda share: progress(start + share * (end - start))) if progress else None


def _source(session: Session, copy: Copy | None, ok: bool) -> Source:
    repository = session.github.repository if session.github else session.repo
    with suppress(Refused):  # a damaged marker is the audit's to report
        repository = repository or (marker_of(copy).repository if copy else None)
    commit, evidence = (copy.head, copy.evidence_head) if copy else (None, None)
    return Source(
        repository=repository or "Local repository",
        branch=session.branch_name,
        links=replace(session.links(Snapshot(commit, repository=repository)), evidence_commit=evidence),
        verified=ok and copy is not None,
        failed=not ok,
        built_at=session.runtime.now(),
    )


def _status(session: Session, owners: Owners, run: Run, links: Links) -> Status:
    """As `recover` sees it: an attempt that its owner can no longer confirm needs attention."""
    situation = session.situation(run, links, Policy())
    status = status_of(situation, links)
    abandoned = run.attempt and run.attempt.unsettled and not run.problem and owners.gone_since(run)
    if abandoned and (status.attention or not _has_moved(session, run)):
        return status_of(replace(situation, owner_gone=True), links)
    return status


def _has_moved(session: Session, run: Run) -> bool:
    """An owner that has ended may have confirmed first, but after our fetch."""
    try:
        return len(session.read_run(Address(run_id=run.run_id)).value.records) > len(run.records)
    except Refused:  # a fork's copy, or a damaged marker: nothing can have been added
        return False
