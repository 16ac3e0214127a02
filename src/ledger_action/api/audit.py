"""The calls that check a ledger and its surroundings. They change nothing."""

from pathlib import Path
from typing import TYPE_CHECKING

from ledger_action.api.base import Base
from ledger_action.ledger.scanning import Progress
from ledger_action.ledger.sources import File

if TYPE_CHECKING:  # imported on use, since every step pays for start-up
    from ledger_action.ledger.audit.verifying import Verification


class AuditCalls(Base):
    def verify(
        self, since: str | None = None, *, checkpoint: File | None = None, progress: Progress | None = None
    ) -> "Verification":
        """Audit the whole branch and its history. Findings are returned, not raised: look at `ok`.

        `since` is a head that was kept elsewhere, and must still be an ancestor. A `checkpoint` file
        keeps it for you, and moves on to the new head if all is well.
        """
        from ledger_action.ledger.audit.verifying import verify

        return verify(
            self._session, since, checkpoint=Path(checkpoint) if checkpoint else None, progress=progress
        )
