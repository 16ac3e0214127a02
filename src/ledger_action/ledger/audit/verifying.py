"""`verify`: the files, the evidence, the history, and then what GitHub knows."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from ledger_action.errors import quoted
from ledger_action.ledger.audit import attestation, history
from ledger_action.ledger.audit import checkpoint as checkpoints
from ledger_action.ledger.audit.checkpoint import Checkpoint
from ledger_action.ledger.audit.clone import check_against_origin
from ledger_action.ledger.audit.contents import Contents
from ledger_action.ledger.audit.copy import Copy, copy_of
from ledger_action.ledger.audit.documents import check_evidence
from ledger_action.ledger.audit.findings import MAX_PROBLEMS, Finding, Findings, Flooded, finding
from ledger_action.ledger.audit.leaks import Screen
from ledger_action.ledger.scanning import Progress, files_at
from ledger_action.ledger.session import Session
from ledger_action.storage.git import GitError, Unreadable

_SKEW = 60  # seconds between GitHub's clock and ours
_NOT_SINCE = (
    "Restore the last head before that, from GitHub's activity log or a clone: restoring this commit frees"
    " every key that was recorded after it."
)


@dataclass(frozen=True)
class Verification:
    """`ok` means no problem in what was `checked`. With no ledger, `head` is None."""

    ok: bool
    head: str | None
    url: str | None
    since: str | None
    runs: int
    records: int
    commits: int
    checked: list[str]
    not_checked: list[str]
    problems: list[Finding]
    notes: list[Finding]


def verify(
    session: Session,
    since: str | None = None,
    *,
    checkpoint: Path | None = None,
    allow_missing: bool = False,
    progress: Progress | None = None,
) -> Verification:
    """Findings are returned, not raised. `checkpoint` supplies `since`, and moves on only if all is well."""
    began = session.runtime.now()
    kept = checkpoints.load(checkpoint, session.branch_name) if checkpoint else None
    if since is not None:
        kept = checkpoints.vouched_for(since, began)
    audit = _Audit(session, kept, progress, allow_missing=allow_missing)
    with copy_of(session, history=True) as copy:
        result = audit.run(copy)
    if checkpoint and result.ok and result.head:
        checkpoints.save(checkpoint, session.branch_name, Checkpoint(result.head, began))
    return result


def verify_copy(
    session: Session, copy: Copy | None, since: str | None, progress: Progress | None
) -> Verification:
    """For a caller that has fetched the ledger, and goes on to read that very commit."""
    kept = None if since is None else checkpoints.vouched_for(since, session.runtime.now())
    return _Audit(session, kept, progress, allow_missing=True).run(copy)


class _Audit:
    def __init__(
        self, session: Session, kept: Checkpoint | None, progress: Progress | None, *, allow_missing: bool
    ) -> None:
        self.session = session
        self.kept = kept
        self.since = kept.commit if kept else None
        self.progress = progress
        self.allow_missing = allow_missing
        self.findings = Findings()
        self.contents = Contents(self.findings, Screen())
        self.commits = 0

    def run(self, copy: Copy | None) -> Verification:
        findings = self.findings
        try:
            if copy:
                self._existing(copy)
                findings.problems = _with_writers(findings.problems, copy, self.commits)
            else:
                self._missing()
        except Flooded:
            findings.not_checked.append(f"the rest: verify stopped after {MAX_PROBLEMS:,} problems")
        except (GitError, Unreadable) as error:
            damaged = "The repository is damaged, or holds more than Git can read. "
            message = error.message if isinstance(error, Unreadable) else damaged + error.message
            findings.problems.insert(0, finding("unreadable_branch", "", message))
            findings.not_checked.append("the rest: Git could not go on")
        # An error shows only the first problem, and these name the head to restore.
        findings.problems.sort(key=lambda each: each.code not in ("force_push", "branch_deleted"))
        head = copy.head if copy else None
        return Verification(
            ok=not findings.problems,
            head=head,
            url=self.session.store.permalink(copy.head) if copy else None,
            since=self.since,
            runs=self.contents.runs,
            records=self.contents.records,
            commits=self.commits,
            checked=findings.checked,
            not_checked=findings.not_checked,
            problems=[replace(each, commit=each.commit or head) for each in findings.problems],
            notes=findings.notes,
        )

    def _missing(self) -> None:
        session, findings, name = self.session, self.findings, quoted(self.session.branch_name)
        if self.since:
            message = f"There is no branch {name}, and once its head was {self.since}: it was deleted."
            findings.problem("history_rewritten", "", f"{message} {_NOT_SINCE}", self.since)
        if session.github:
            attestation.check_activity(session, session.github, None, None, findings)
        elif session.store.was_deleted(session.branch_name):
            findings.problem("branch_deleted", "", f"The branch {name} was deleted.")
        if not findings.problems:
            message = f"There is no branch {name}: nothing was written yet, or it is elsewhere."
            if self.allow_missing:
                findings.note("no_ledger", "", message)
            else:
                check = "the repository" if session.github else "the path, that the clone has fetched it,"
                advice = f"Check {check} and the name. To accept an unused ledger, pass allow-missing."
                findings.problem("no_ledger", "", f"{message} {advice}")
        findings.not_checked.append("files and history: there is no ledger")

    def _existing(self, copy: Copy) -> None:
        session, findings, git, evidence = self.session, self.findings, copy.git, copy.evidence_head
        with ExitStack() as stack:
            ledger_history = stack.enter_context(history.checking(git, copy.head, self.since, findings))
            self.contents.check(files_at(git, copy.head), self.progress)
            self._home(copy)
            evidence_history = evidence and stack.enter_context(
                history.checking(git, evidence, None, findings)
            )
            documents = files_at(git, evidence) if evidence else None
            check_evidence(documents, self.contents, session.evidence_branch.name)
            line = ledger_history()
            shallow = line.shallow | bool(evidence_history and evidence_history().shallow)

        self.commits = line.commits
        findings.checked.append("history: that it is one line, and that every commit only adds")
        if shallow:
            findings.not_checked.append("older history: this clone is shallow; run git fetch --unshallow")
        self._ancestry(line)
        if github := session.github:
            attestation.check_activity(session, github, copy, self._accepted_until(copy, line), findings)
            attestation.check_signatures(session, github, copy.head, line, findings)
        else:
            findings.not_checked.append("signatures, force pushes and deletions: only GitHub can tell")
            for name, head in ((session.branch_name, copy.head), (session.evidence_branch.name, evidence)):
                if head:
                    check_against_origin(git, name, head, findings)

    def _home(self, copy: Copy) -> None:
        if (marker := self.contents.marker) is None:
            return
        here = copy.repository or marker.repository
        if (marker.repository.lower(), marker.branch) != (here.lower(), self.session.branch_name):
            home = f"the branch {quoted(marker.branch)} of {quoted(marker.repository)}"
            self.findings.note("moved_ledger", "", f"It began as {home}, and was renamed, copied or forked.")

    def _ancestry(self, line: history.Lineage) -> None:
        findings, since = self.findings, self.since
        if since is None:
            findings.not_checked.append("that the branch was not replaced: pass an earlier head as since")
        elif line.after_since is not None:
            findings.checked.append(f"since: {since} is still an ancestor of the head")
        elif line.shallow:
            message = f"This clone is too shallow to show {since}. Run git fetch --unshallow."
            findings.problem("shallow_clone", "", message, since)
        else:
            message = f"{since} is not an ancestor of the head: the branch was rewound or rewritten."
            findings.problem("history_rewritten", "", f"{message} {_NOT_SINCE}", since)

    def _accepted_until(self, copy: Copy, line: history.Lineage) -> datetime | None:
        """A commit can claim any date, and one that is dated ahead would excuse what came after it."""
        if self.kept is None or line.after_since is None:
            return None
        stamp = copy.git.text("rev-list", "-1", "--timestamp", self.kept.commit, "--").partition(" ")[0]
        made, vouched = int(stamp), self.kept.verified_at.timestamp()
        return datetime.fromtimestamp(min(made, vouched), timezone.utc) if made <= vouched + _SKEW else None


def _with_writers(problems: list[Finding], copy: Copy, commits: int) -> list[Finding]:
    """Name the commit that wrote each faulty file, where the history shows one."""
    unplaced = {problem.path for problem in problems if problem.commit is None}
    writers: dict[str, str] = {}
    for head in (copy.head, copy.evidence_head):
        if head and (left := unplaced - writers.keys() - {""}):
            writers |= history.last_writers(copy.git, head, left, commits)
    return [replace(each, commit=each.commit or writers.get(each.path)) for each in problems]
