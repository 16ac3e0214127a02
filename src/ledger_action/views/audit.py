"""Pages for verify, retention and doctor."""

from collections.abc import Sequence

from ledger_action.ledger.audit.findings import Finding
from ledger_action.ledger.audit.verifying import Verification
from ledger_action.views.page import Facts, Heading, Page, Paragraph, Span, Table, Tone

_MAX_PROBLEMS = 200
_MAX_NOTES = 20


def verification(result: Verification) -> Page:
    if not result.ok:
        title = Heading(f"The ledger does not verify: {_count(len(result.problems), 'problem')}", "bad")
    elif result.head:
        title = Heading("The ledger verifies", "good")
    else:
        title = Heading("There is no ledger to verify", "warning")
    page: Page = [title]
    if result.head:
        sizes = (
            _count(result.runs, "run"),
            _count(result.records, "record"),
            _count(result.commits, "commit"),
        )
        page.append(Facts([("Head", result.head), ("Since", result.since), ("Holds", ", ".join(sizes))]))
    scope = [(Span("checked"), text) for text in result.checked]
    scope += [(Span("not checked", tone="warning"), text) for text in result.not_checked]
    return [
        *page,
        *_findings("Problem", result.problems, "bad", _MAX_PROBLEMS),
        Table(["Scope", "What"], scope),
        *_findings("Note", result.notes, "muted", _MAX_NOTES),
    ]


def _findings(title: str, findings: Sequence[Finding], tone: Tone, limit: int) -> Page:
    rows = [(Span(f.code, tone=tone), (f.commit or "")[:12], str(f)) for f in findings[:limit]]
    page: Page = [Table([title, "Commit", "What"], rows)] if rows else []
    if len(findings) > limit:
        page.append(Paragraph(f"The JSON result has {len(findings) - limit:,} more."))
    return page


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
