"""Pages for verify, retention and doctor."""

import json
from collections import Counter
from collections.abc import Sequence

from ledger_action.ledger.audit.doctor import Diagnosis
from ledger_action.ledger.audit.findings import Finding
from ledger_action.ledger.audit.keeping import MIB
from ledger_action.ledger.audit.protection import Verdict
from ledger_action.ledger.audit.retention import Retention
from ledger_action.ledger.audit.verifying import Verification
from ledger_action.runs.layout import ADVISED_WIDTH
from ledger_action.views.page import Cell, Code, Facts, Heading, Page, Paragraph, Span, Table, Tone, counted

_MAX_PROBLEMS = 200
_MAX_NOTES = 20
_TONES: dict[Verdict, Tone] = {"fail": "bad", "warn": "warning", "unknown": "warning", "pass": "good"}


def verification(result: Verification) -> Page:
    if result.head is None and all(each.code == "no_ledger" for each in result.problems):
        title = Heading("There is no ledger to verify", "warning" if result.ok else "bad")
    elif not result.ok:
        title = Heading(f"The ledger does not verify: {counted(len(result.problems), 'problem')}", "bad")
    else:
        title = Heading("The ledger verifies", "good")
    page: Page = [title]
    if result.head:
        sizes = (
            counted(result.runs, "run"),
            counted(result.records, "record"),
            counted(result.commits, "commit"),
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


def retention(result: Retention) -> Page:
    if result.head is None and result.ok:
        title = Heading("There is no ledger to check", "warning")
    elif result.ok:
        title = Heading("Retention is in order", "good")
    else:
        title = Heading(f"Retention falls short: {counted(len(result.problems), 'problem')}", "bad")
    verdicts = Counter(each.verdict.replace("_", " ") for each in result.artifacts)
    facts = [
        ("Head", result.head),
        ("Holds", f"{counted(result.runs, 'run')}, {counted(result.records, 'record')}"),
        ("Size", f"{result.size_bytes / MIB:,.1f} MiB, with {result.evidence_bytes / MIB:,.1f} of evidence"),
        ("Width", "widened" if result.wide else f"{result.width:,} of {ADVISED_WIDTH:,} entries"),
        ("Artifacts", ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items()) or None),
        *(("Not checked", text) for text in result.not_checked),
    ]
    ours = [each for each in result.artifacts if each.verdict != "unknown"]
    rows = [(each.name, each.id, each.verdict.replace("_", " "), each.reason) for each in ours]
    return [
        title,
        Facts(facts),
        *_findings("Problem", result.problems, "bad", _MAX_PROBLEMS),
        *_findings("Note", result.notes, "warning", _MAX_NOTES),
        *_table(["Artifact", "Id", "Verdict", "Why"], rows, _MAX_NOTES),
    ]


def diagnosis(result: Diagnosis) -> Page:
    counts = Counter(check.status for check in result.checks)
    tally = ", ".join(f"{counts[status]} {status}" for status in _TONES if counts[status])
    rows = [(Span(c.status, tone=_TONES[c.status]), c.name, c.message) for c in result.checks]
    page: Page = [
        Heading(f"Checks: {tally}", _TONES[result.verdict]),
        Table(["Status", "Check", "What"], rows),
    ]
    if result.ruleset:
        how = "This ruleset protects the ledger. Save it as a file, and import it under Settings > Rules."
        members = ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in result.ruleset.items())
        page += [Paragraph(how), Code(["{", *members.split("\n"), "}"])]
    return page


def _findings(title: str, findings: Sequence[Finding], tone: Tone, limit: int) -> Page:
    rows = [(Span(f.code, tone=tone), (f.commit or "")[:12], str(f)) for f in findings]
    return _table([title, "Commit", "What"], rows, limit)


def _table(columns: list[str], rows: Sequence[Sequence[Cell]], limit: int) -> Page:
    page: Page = [Table(columns, rows[:limit])] if rows else []
    if len(rows) > limit:
        page.append(Paragraph(f"The JSON result has {len(rows) - limit:,} more."))
    return page
