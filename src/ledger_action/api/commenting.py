"""The `comment` argument of the library's calls. A comment that fails never changes how its call ends."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from ledger_action.errors import Interrupted, LedgerError, Refused, Unreachable, UsageError, quoted
from ledger_action.github.client import GitHub
from ledger_action.github.comments import Thread
from ledger_action.github.patience import Patience
from ledger_action.ledger.appending import Appended
from ledger_action.ledger.commenting import Card, Publication
from ledger_action.ledger.session import Address, Session
from ledger_action.runs.status import Status
from ledger_action.runs.threads import MAX_NUMBER, Issue

if TYPE_CHECKING:
    from ledger_action.ledger.dispatching import Claim

R = TypeVar("R")
OfRuns = TypeVar("OfRuns", Status, "Claim", Appended)
log = logging.getLogger("ledger_action")

_SECONDS = 60.0  # for one comment; the step's real work is done by then
_SECONDS_WHEN_CANCELLED = 2.0
_MAX_WRITTEN = 50  # GitHub takes about 80 new comments a minute


def commented(session: Session, number: int | None, call: Callable[[Session], OfRuns]) -> OfRuns:
    """Make `call`, then keep a status comment on `number` for each run that it was about."""
    if number is None:
        return call(session)
    session = keeping_comments(session, number)
    return followed_by(_comment_on, partial(call, session), session)


def keeping_comments(session: Session, number: int) -> Session:
    """A session whose records say where the comment belongs."""
    if type(number) is not int or not 1 <= number <= MAX_NUMBER:
        message = f"comment must be the number of an issue or pull request, not {quoted(number)}."
        raise UsageError("invalid_option", message)
    home = home_of(session)
    keeping = replace(session, issue=Issue(home, number) if home else None)
    keeping.branch = session.branch  # with all that it has learnt about stale reads
    return keeping


def home_of(session: Session) -> str | None:
    """A number means an issue of the workflow's repository, even if the ledger is in another."""
    return (session.caller.repository or session.github.repository) if session.github else None


def followed_by(then: Callable[[R, "Commenter"], R], call: Callable[[], R], session: Session) -> R:
    """An error that carries a result is news too."""
    try:
        result = call()
    except (LedgerError, Interrupted) as stopped:
        error = stopped.error if isinstance(stopped, Interrupted) else stopped
        if error.result is not None:
            hurried = isinstance(stopped, Interrupted | Unreachable)
            error.result = then(
                error.result, Commenter(session, _SECONDS_WHEN_CANCELLED if hurried else _SECONDS)
            )
        raise
    return then(result, Commenter(session, _SECONDS))


def _comment_on(result: OfRuns, commenter: "Commenter") -> OfRuns:
    with commenter.trying():
        issue = commenter.asked_issue()
        if isinstance(result, Appended):
            for run_id in dict.fromkeys(
                each.run_id for each in result.records if each.state or each.outcome == "duplicate"
            ):
                commenter.show(issue, commenter.read(run_id))
        else:
            commenter.show(issue, result if isinstance(result, Status) else result.status)
    return replace(result, comment_url=commenter.url, comment_error=commenter.error)


@dataclass
class Commenter:
    session: Session
    seconds: float
    url: str | None = None  # of the last comment
    error: str | None = None  # the first one
    written: list[str] = field(default_factory=list)  # the runs whose comment it changed

    @property
    def github(self) -> GitHub:
        assert self.session.github
        return self.session.github

    def asked_issue(self) -> Issue:
        if self.session.issue is None:
            raise Refused(
                "comment_unavailable", "A local ledger has no issues. Leave out comment, or use repo."
            )
        return self.session.issue

    def patience(self) -> Patience:
        return Patience(self.session.runtime, min(self.seconds, self.session.timeout))

    def read(self, run_id: str) -> Status:
        seen = self.session.amend(Address(run_id=run_id), lambda run: None, self.patience().remaining)
        return self.session.status(seen)

    def show(self, issue: Issue, status: Status) -> None:
        from ledger_action.views.comment import body_of

        if not status.sequence:
            raise Refused("comment_unavailable", "The run has no record to show yet. Try again once it has.")
        if len(self.written) >= _MAX_WRITTEN:
            message = f"One call writes at most {_MAX_WRITTEN} comments. Run recover for the rest."
            raise Unreachable("too_many_comments", message)
        publication = Publication(
            Thread(self.github, issue.number, issue.repository),
            Card(self.session.branch_name, status),
            partial(self.read, status.run_id),
            body_of,
            self.patience(),
        )
        self.url = publication.run()
        if publication.wrote:
            self.written.append(status.run_id)

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Even a fault of our own is only reported, or it would turn a done effect red."""
        try:
            yield
        except Exception as failure:
            self.report(failure)

    def report(self, failure: Exception) -> None:
        why = failure.message if isinstance(failure, LedgerError) else quoted(repr(failure), 200)
        log.warning("The status comment was not updated, but the ledger is unaffected. %s", why)
        self.error = self.error or why
