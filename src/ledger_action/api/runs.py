"""The calls that look at runs, and those that settle them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ledger_action.api import arguments
from ledger_action.api.base import Base
from ledger_action.api.commenting import commented
from ledger_action.errors import NotYet, UsageError
from ledger_action.ledger import resolving
from ledger_action.ledger.effects import Lookup, checked_ids
from ledger_action.ledger.evidence import Fetched, fetch, known_kind
from ledger_action.ledger.scanning import Progress
from ledger_action.ledger.sources import File
from ledger_action.records.schema import Record
from ledger_action.runs.claims import Policy
from ledger_action.runs.settlement import Ambiguous
from ledger_action.runs.status import Status
from ledger_action.runtime import require_seconds

if TYPE_CHECKING:  # imported on use, since every step pays for start-up
    from ledger_action.ledger.listing import Listing
    from ledger_action.ledger.recovering import Recovery


@dataclass(frozen=True)
class Log:
    records: list[Record]
    status: Status


class RunCalls(Base):
    def status(
        self, run_id: str | None = None, *, key: str | None = None, comment: int | None = None
    ) -> Status:
        """One run's derived state, and the next safe step."""
        return self.log(run_id, key=key, comment=comment).status

    def log(self, run_id: str | None = None, *, key: str | None = None, comment: int | None = None) -> Log:
        """One run's records, up to the first that breaks a rule."""
        seen = self._session.read_run(arguments.address(key, run_id))
        return Log(
            seen.value.records, commented(self._session, comment, lambda session: session.status(seen))
        )

    def evidence(
        self,
        digest: str | None = None,
        *,
        kind: str | None = None,
        key: str | None = None,
        run_id: str | None = None,
    ) -> Fetched:
        """A document, checked against its digest: by that digest, or a run's latest of one kind."""
        kind = known_kind(kind) if kind else None
        if digest is None:
            if kind is None:
                raise UsageError("missing_option", "Give a digest, or a key and a kind.")
            held = [
                each for each in self.status(run_id, key=key).evidence if each.kind == kind and not each.stale
            ]
            if not held:
                raise NotYet("evidence_missing", f"The run has no current {kind}.")
            digest = held[-1].digest
        return fetch(self._session, digest, kind)

    def list(
        self,
        *,
        open: bool = False,
        state: str | Sequence[str] | None = None,
        plan: str | Sequence[str] | None = None,
        key_prefix: str | None = None,
        connector: str | None = None,
        actor: str | None = None,
        older_than: float | None = None,
        newer_than: float | None = None,
        candidate: str | None = None,
        progress: Progress | None = None,
    ) -> "Listing":
        """Every run that passes all of the given filters, newest first."""
        from ledger_action.ledger.listing import Filter, list_runs

        require_seconds(older_than=older_than or 0, newer_than=newer_than or 0)
        states, plans = arguments.shown_states(state), arguments.plans(plan)
        chosen = Filter(
            open, states, plans, None, key_prefix, connector, actor, older_than, newer_than, candidate
        )
        return list_runs(self._session, chosen, Policy(), progress)

    def recover(
        self,
        *,
        lookup: Lookup | None = None,
        key: str | None = None,
        key_prefix: str | None = None,
        connector: str | None = None,
        dry_run: bool = False,
        owner_gone: bool = False,
        checkpoint: File | None = None,
        max_attempts: int = Policy.max_attempts,
        grace: float = Policy.grace,
        settle: float = Policy.settle,
        stalled_after: float = Policy.stalled_after,
        comment: int | None = None,
        progress: Progress | None = None,
    ) -> "Recovery":
        """Settle what safely can be. Raises `NeedsRecovery`, with the result, while a run needs a person."""
        from ledger_action.api import repairing
        from ledger_action.ledger.listing import Filter
        from ledger_action.ledger.recovering import Settings

        arguments.refuse_text_for_flags(owner_gone=owner_gone)
        if lookup and not (key or key_prefix or connector):
            message = "A lookup knows one provider, so it needs key-prefix, key or connector."
            raise UsageError("missing_option", message)
        if owner_gone and not key:
            raise UsageError("missing_option", "owner-gone speaks of one run, so it needs a key.")
        chosen = Filter(
            key=arguments.address(key, None).key if key else None, key_prefix=key_prefix, connector=connector
        )
        policy = Policy(max_attempts, grace=grace, settle=settle, stalled_after=stalled_after)
        settings = Settings(
            chosen, policy, lookup, dry_run, owner_gone, Path(checkpoint) if checkpoint else None
        )
        return repairing.recover(self._session, settings, comment, progress)

    def resolve(
        self,
        key: str | None = None,
        *,
        as_: resolving.Verdict,
        reason: str,
        attempt: int | None = None,
        run_id: str | None = None,
        external_run_id: str | None = None,
        external_session_id: str | None = None,
        external_job_id: str | None = None,
        owner_gone: bool = False,
        settle: float = Policy.settle,
        comment: int | None = None,
    ) -> Status:
        """Record an operator's verdict on the run's last attempt."""
        verdict = arguments.choice("as", as_, resolving.VERDICTS)
        ids = checked_ids(external_run_id, external_session_id, external_job_id)
        if isinstance(ids, Ambiguous):
            raise UsageError("invalid_option", f"The verdict was not recorded: {ids.reason}.")
        if ids.given() and verdict != "submitted":
            raise UsageError("invalid_option", "An external id goes only with the verdict submitted.")
        arguments.refuse_text_for_flags(owner_gone=owner_gone)
        require_seconds(settle=settle)
        attempt = None if attempt is None else arguments.attempt(attempt)
        ruling = resolving.Ruling(verdict, attempt, arguments.reason(reason), ids, owner_gone, settle)
        address = arguments.address(key, run_id)
        return commented(
            self._session,
            comment,
            lambda session: session.status(resolving.resolve(session, address, ruling)),
        )
