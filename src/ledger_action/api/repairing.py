"""What `recover` does about status comments: post those that are missing, and mend those that are stale.

Runs say where their comments belong, so a ledger that has none costs no request. Of the finished runs only
the latest few are looked at, all in one request, so their number never adds to the cost.
"""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice

from ledger_action.api.commenting import Commenter, followed_by, home_of, keeping_comments
from ledger_action.errors import Refused
from ledger_action.github.comments import GLANCED_COMMENTS, Comment, Thread, glance
from ledger_action.ledger import recovering
from ledger_action.ledger.commenting import Card
from ledger_action.ledger.scanning import Progress
from ledger_action.ledger.session import Session
from ledger_action.runs.chain import Run
from ledger_action.runs.status import Links, Status, status_of
from ledger_action.runs.threads import Issue, issues_of

_LATEST_FINISHED = 50
_THREADS_A_REQUEST = 50
_MAX_REFUSALS = 20  # by then it is the token, not the issues


def recover(
    session: Session, settings: recovering.Settings, number: int | None, progress: Progress | None
) -> recovering.Recovery:
    """With `number`, the runs that need attention get a comment there too."""
    session = session if number is None else keeping_comments(session, number)
    if settings.dry_run:
        return recovering.recover(session, settings, progress)
    repairs = _Repairs(session, settings, asked=number is not None)
    observed = replace(settings, observe=repairs.observe)
    return followed_by(repairs.make, lambda: recovering.recover(session, observed, progress), session)


class _Repairs:
    def __init__(self, session: Session, settings: recovering.Settings, *, asked: bool) -> None:
        self._session = session
        self._settings = settings
        self._asked = asked
        self._refused: set[Issue] = set()
        self._open: list[tuple[Status, list[Issue]]] = []
        self._finished: list[tuple[str, str, Status, list[Issue]]] = []  # a heap, oldest first

    def observe(self, run: Run, links: Links) -> None:
        session = self._session
        if not (session.github and (issues := issues_of(run.records))):
            return
        status = status_of(session.situation(run, links, self._settings.policy), links)
        if not self._settings.chosen.passes(run, status, session.runtime.now()):
            return
        if status.open:
            self._open.append((status, issues))
        else:
            keep = heapq.heappush if len(self._finished) < _LATEST_FINISHED else heapq.heappushpop
            keep(self._finished, (status.updated_at or "", run.folder, status, issues))

    def make(self, result: recovering.Recovery, commenter: Commenter) -> recovering.Recovery:
        with commenter.trying():
            if self._asked:
                commenter.asked_issue()
            wanted = self._wanted(result)
            while batch := list(islice(wanted, _THREADS_A_REQUEST)):
                self._mend(batch, commenter)
        return replace(
            result, commented=list(dict.fromkeys(commenter.written)), comment_error=commenter.error
        )

    def _wanted(self, result: recovering.Recovery) -> Iterator[tuple[Issue, Status]]:
        """What needs attention comes first. Another repository's issues are left to its own recovery."""
        session, home = self._session, home_of(self._session)
        if home is None:
            return

        @cache
        def is_here(repository: str) -> bool:
            return repository.lower() == home.lower() or (
                (session.store.current_name(repository) or "").lower() == home.lower()
            )

        statuses = {status.run_id: status for status in result.runs if status.sequence}
        issues = {run_id: [session.issue] if session.issue else [] for run_id in statuses}
        for status, named in [*self._open, *(entry[2:] for entry in self._finished)]:
            statuses.setdefault(status.run_id, status)
            issues.setdefault(status.run_id, []).extend(named)
        for run_id, named in issues.items():
            numbers = dict.fromkeys(issue.number for issue in named if is_here(issue.repository))
            yield from ((Issue(home, number), statuses[run_id]) for number in numbers)

    def _mend(self, batch: list[tuple[Issue, Status]], commenter: Commenter) -> None:
        numbers = sorted({issue.number for issue, _ in batch})
        newest = glance(commenter.github, batch[0][0].repository, numbers, commenter.patience())

        @cache
        def all_of(issue: Issue) -> list[Comment]:
            if len(newest[issue.number]) < GLANCED_COMMENTS:
                return newest[issue.number]
            thread = Thread(commenter.github, issue.number, issue.repository)
            return [comment for comment in thread.comments(commenter.patience()) if comment.ours]

        for issue, status in batch:
            if issue in self._refused or len(self._refused) >= _MAX_REFUSALS:
                continue
            card = Card(self._session.branch_name, status)
            try:
                copies = card.copies_in(newest[issue.number]) or card.copies_in(all_of(issue))
                if len(copies) != 1 or not card.is_shown_by(copies[0]):
                    commenter.show(issue, status)
            except Refused as refusal:  # one locked or deleted issue does not stop the others
                self._refused.add(issue)
                commenter.report(refusal)
