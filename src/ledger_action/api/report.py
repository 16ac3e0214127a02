"""The call that builds the report."""

from pathlib import Path

from ledger_action.api.base import Base
from ledger_action.errors import UsageError
from ledger_action.ledger.scanning import Progress
from ledger_action.ledger.sources import File
from ledger_action.views.report.result import Report


class ReportCalls(Base):
    def report(self, out: File, *, since: str | None = None, progress: Progress | None = None) -> Report:
        """Build a static site in the directory `out`, replacing an earlier report and nothing else.

        A ledger that does not verify still gets its report, which says so, as `verified` does.
        `since` is as for `verify`.
        """
        from ledger_action.views.report.building import build  # Jinja2 is slow to import

        if not str(out).strip():
            raise UsageError("missing_option", "out is empty. Name a directory for the report.")
        return build(self._session, Path(out), since, progress)
