"""The calls that make an effect happen once."""

from typing import TYPE_CHECKING, Literal

from ledger_action.api import arguments
from ledger_action.api.base import Base
from ledger_action.api.commenting import commented
from ledger_action.errors import NeedsRecovery, UsageError
from ledger_action.ledger import dispatching
from ledger_action.ledger.effects import Effect, Lookup, checked_ids
from ledger_action.ledger.options import ClaimFields
from ledger_action.ledger.session import Session
from ledger_action.runs.claims import Policy
from ledger_action.runs.settlement import Ambiguous, NotSubmitted, Report
from ledger_action.runs.status import Status

if TYPE_CHECKING:
    from typing_extensions import Unpack

STEP_OUTCOMES = ("success", "failure", "cancelled", "skipped")


class DispatchCalls(Base):
    def claim(
        self,
        key: str,
        *,
        lookup: Lookup | None = None,
        final: bool = False,
        retry: bool = Policy.retry,
        max_attempts: int = Policy.max_attempts,
        grace: float = Policy.grace,
        settle: float = Policy.settle,
        comment: int | None = None,
        **fields: "Unpack[ClaimFields]",
    ) -> dispatching.Claim:
        """Record the intent to dispatch. Act only if the result is `claimed`, and then `confirm`."""
        arguments.refuse_text_for_flags(final=final, retry=retry)
        policy = Policy(max_attempts, retry, grace, settle, wait=0)
        request = dispatching.Request(arguments.claim_draft(key, fields), policy, final, lookup)
        return commented(self._session, comment, lambda session: dispatching.claim(session, request))

    def confirm(
        self,
        key: str | None = None,
        *,
        attempt: int,
        outcome: Literal["success", "failure", "cancelled", "skipped"],
        run_id: str | None = None,
        external_run_id: str | None = None,
        external_session_id: str | None = None,
        external_job_id: str | None = None,
        comment: int | None = None,
    ) -> Status:
        """Say how a claimed effect went. Raises `NeedsRecovery` if that leaves it unknown."""
        ended = arguments.choice("outcome", outcome, STEP_OUTCOMES)
        ids = checked_ids(external_run_id, external_session_id, external_job_id)
        report: Report = ids
        if ended == "skipped":
            report = NotSubmitted()
        elif ended != "success":
            report = Ambiguous(f"its step ended in {ended}", ids.ids if isinstance(ids, Ambiguous) else ids)
        address, attempt = arguments.address(key, run_id), arguments.attempt(attempt)

        def record(session: Session) -> Status:
            status = session.status(dispatching.confirm(session, address, attempt, report))
            if status.submission == "ambiguous":
                why = f": {report.reason}" if isinstance(report, Ambiguous) else ""
                message = f"The effect may have happened{why}. {status.next_step}"
                raise NeedsRecovery("submission_unknown", message, result=status)
            return status

        return commented(self._session, comment, record)

    def once(
        self,
        key: str,
        run: Effect,
        *,
        lookup: Lookup | None = None,
        final: bool = False,
        retry: bool = Policy.retry,
        max_attempts: int = Policy.max_attempts,
        grace: float = Policy.grace,
        settle: float = Policy.settle,
        wait: float = Policy.wait,
        comment: int | None = None,
        **fields: "Unpack[ClaimFields]",
    ) -> dispatching.Claim:
        """Perform `run` unless that has been done for `key`. If this returns, the effect has happened.

        `run` is a shell command, or a function that gets a `Dispatch` and may return the provider's id.
        `lookup` likewise returns the id, or False if the provider has nothing for that dispatch key.
        """
        if not (callable(run) or (isinstance(run, str) and run.strip())):
            raise UsageError("missing_option", "There is nothing to run. Give a command or a function.")
        arguments.refuse_text_for_flags(final=final, retry=retry)
        policy = Policy(max_attempts, retry, grace, settle, wait)
        request = dispatching.Request(arguments.claim_draft(key, fields), policy, final, lookup)
        return commented(self._session, comment, lambda session: dispatching.once(session, request, run))
