"""Pages for the results of the commands that write, and of those that check or fetch one thing."""

import json
from collections import Counter
from typing import TYPE_CHECKING

from ledger_action.records.canonical import sorted_json
from ledger_action.views import runs
from ledger_action.views.errors import place_of
from ledger_action.views.page import (
    Cell,
    Code,
    Facts,
    Heading,
    Page,
    Paragraph,
    Span,
    Table,
    Tone,
    counted,
    link,
)

if TYPE_CHECKING:
    from ledger_action.ledger.appending import Appended
    from ledger_action.ledger.batch import Validation
    from ledger_action.ledger.dispatching import Claim
    from ledger_action.ledger.evidence import Fetched
    from ledger_action.ledger.widening import Widened

_APPEND_OUTCOMES = {
    "replayed": "Replayed: already in the ledger, so not written again.",
    "duplicate": "Duplicate: the key belongs to the run that is shown, so nothing was written.",
    "skipped": "Skipped: the run was not in a state that if-state names.",
}
_CLAIM_OUTCOMES: dict[str, tuple[str, Tone]] = {
    "claimed": ("Claimed", "good"),
    "performed": ("Done", "good"),
    "done": ("Already done", "good"),
    "in_progress": ("Claimed by another caller", "plain"),
    "unknown": ("Outcome unknown", "warning"),
    "failed": ("Not done", "bad"),
}


def appended(result: "Appended") -> Page:
    counts = Counter(record.outcome for record in result.records)
    told = ", ".join(f"{counted(number, 'record')} {outcome}" for outcome, number in counts.items())
    rows: list[list[Cell]] = [
        [
            each.run_id,
            each.sequence and Span(str(each.sequence), each.url),
            each.state,
            Span(each.outcome, tone="good" if each.outcome == "appended" else "muted"),
        ]
        for each in result.records
    ]
    last = Span(runs.short(result.digest) or "", result.url) if result.digest else None
    comment = runs.comment_facts(result.comment_url, result.comment_error)
    return [
        Heading(told or "No records were given", "good" if counts["appended"] else "plain"),
        Facts([("Commit", result.commit), ("Last record", last), *comment]),
        Table(("Run", "Record", "State", "Outcome"), rows),
        *(Paragraph(meaning) for outcome, meaning in _APPEND_OUTCOMES.items() if outcome in counts),
    ]


def validated(result: "Validation") -> Page:
    """The problems themselves come with the error."""
    rows: list[list[Cell]] = [
        [
            place_of(each.file, each.line) or f"document {number}",
            Span("valid", tone="good")
            if each.valid
            else Span(counted(len(each.problems), "problem"), tone="bad"),
            runs.short(each.digest),
        ]
        for number, each in enumerate(result.records, 1)
    ]
    valid = sum(each.valid for each in result.records)
    return [
        Heading(f"{valid:,} of {counted(len(rows), 'record')} valid", "good" if result.valid else "bad"),
        Table(("Document", "Verdict", "Digest"), rows, optional=("Digest",)),
    ]


def claimed(result: "Claim") -> Page:
    status = result.status
    said, tone = _CLAIM_OUTCOMES["performed" if result.claimed and result.done else result.outcome]
    step = runs.next_step(status)
    if result.claimed and not result.done:
        step = [Paragraph(f"Next: Perform the effect, then confirm attempt {result.attempt}.")]
    facts: list[tuple[str, Cell]] = [
        ("Run", result.run_id),
        ("State", status.state),
        ("Attempt", result.attempt),
        ("Connector", status.connector),
        ("Dispatch key", result.dispatch_key if result.dispatch_key != status.key else None),
        ("External run id", result.external_run_id),
        ("External session id", result.external_session_id),
        ("External job id", result.external_job_id),
        ("Owner", None if result.claimed else link(status.owner_url)),
        ("Last record", runs.last_record(status)),
        *runs.comment_facts(result.comment_url, result.comment_error),
    ]
    return [Heading(f"{said}: {runs.name_of(status)}", tone), *step, Facts(facts), *runs.failures(status)]


def widened(result: "Widened") -> Page:
    return [
        Heading("The ledger is now wide" if result.widened else "The ledger was wide already", "good"),
        Paragraph("It takes any number of runs. IDKMesh's own library no longer reads it."),
        Facts([("Commit", result.commit)]),
    ]


def fetched(result: "Fetched") -> Page:
    return [
        Heading(f"The {result.kind} matches its digest", "good"),
        Facts([("Digest", Span(result.digest, result.url))]),
        Code(json.dumps(result.document, indent=2, ensure_ascii=False).split("\n")),
    ]


def document(result: "Fetched") -> str:
    """As it is stored, so that a file made of it has the same digest."""
    return sorted_json(result.document).decode() + "\n"
