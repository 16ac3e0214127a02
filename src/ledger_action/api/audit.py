"""The calls that check a ledger and its surroundings. They change nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ledger_action.api.base import Base
from ledger_action.ledger.scanning import Progress
from ledger_action.ledger.sources import File

if TYPE_CHECKING:  # imported on use, since every step pays for start-up
    from ledger_action.ledger.audit.doctor import Diagnosis
    from ledger_action.ledger.audit.retention import Retention
    from ledger_action.ledger.audit.verifying import Verification


class AuditCalls(Base):
    def verify(
        self,
        since: str | None = None,
        *,
        checkpoint: File | None = None,
        allow_missing: bool = False,
        progress: Progress | None = None,
    ) -> "Verification":
        """Audit the whole branch and its history. Findings are returned, not raised: look at `ok`.

        `since` is a head that was kept elsewhere, and must still be an ancestor. A `checkpoint` file
        keeps it for you, and moves on to the new head if all is well. A ledger that does not exist
        is a problem, unless `allow_missing`.
        """
        from ledger_action.ledger.audit.verifying import verify

        file = Path(checkpoint) if checkpoint else None
        return verify(self._session, since, checkpoint=file, allow_missing=allow_missing, progress=progress)

    def retention(
        self,
        *,
        require: str | Sequence[str] | None = None,
        warn_size: float | None = None,
        max_size: float | None = None,
        artifact_age: float | None = None,
        progress: Progress | None = None,
    ) -> "Retention":
        """Missing evidence, the ledger's size and width, and which artifacts may expire. Look at `ok`.

        `require` names the kinds of evidence that runs must carry: all four by default, or `none`.
        Sizes are in MiB (100 and 500), and the age is in seconds (30 days).
        """
        from ledger_action.ledger.audit.keeping import Limits
        from ledger_action.ledger.audit.retention import retention

        return retention(self._session, Limits.of(require, warn_size, max_size, artifact_age), progress)

    def doctor(self) -> "Diagnosis":
        """Check the token, the branch and its rules, and give the ruleset that protects it."""
        from ledger_action.ledger.audit.doctor import doctor

        return doctor(self._session)
