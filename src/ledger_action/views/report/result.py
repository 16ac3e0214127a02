"""What `report` answers."""

from dataclasses import dataclass

from ledger_action.views.page import Facts, Heading, Page, Span


@dataclass(frozen=True)
class Report:
    """`path` is the first page. `verified` is about `commit`, which is None if there is no ledger."""

    path: str
    commit: str | None
    verified: bool
    count: int
    needs_attention: int


def describe(report: Report) -> Page:
    verdict = Span("yes", tone="good") if report.verified else Span("no: run verify", tone="bad")
    return [
        Heading("Built the report"),
        Facts(
            [
                ("Page", report.path),
                ("Commit", report.commit or "none: there is no ledger branch"),
                ("Verified", verdict),
                ("Runs", report.count),
                ("Need attention", report.needs_attention),
            ]
        ),
    ]
