"""Pages about many runs, and the same as CSV."""

import csv
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ledger_action.runs.status import Status
from ledger_action.views import runs
from ledger_action.views.page import Block, Cell, Facts, Heading, Page, Paragraph, Span, Table, counted, link
from ledger_action.views.text import for_log

if TYPE_CHECKING:
    from ledger_action.ledger.listing import Listing
    from ledger_action.ledger.recovering import Recovery

_CSV_COLUMNS = (
    *(
        "key",
        "run_id",
        "state",
        "open",
        "attention",
        "plan",
        "sequence",
        "attempt",
        "submission",
        "connector",
    ),
    *(
        "external_run_id",
        "failures",
        "actor",
        "source_revision",
        "created_at",
        "updated_at",
        "owner_url",
        "url",
    ),
)
# In many locales a spreadsheet starts a new cell at a semicolon, whatever the quotes say.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])""")
_MATRIX_CUT = "The matrix output holds only the first {:,} of these runs, to stay within GitHub's limits."


def listing(result: "Listing") -> Page:
    if result.commit is None:
        return [
            Heading("There is no ledger here"),
            Paragraph("The first append, claim or once starts it. If there was one, run verify."),
        ]
    if not result.runs:
        return [Heading("No runs match"), Paragraph("With no filter, list shows every run.")]
    troubled = sum(status.attention is not None for status in result.runs)
    opened = sum(status.open for status in result.runs)
    told = f"{counted(result.count, 'run')}, {opened:,} open"
    columns = ("Key", "State", "Attention", "Updated (UTC)", "Attempt", "Connector", "Plan")
    return [
        Heading(f"{told}, {troubled:,} in need of attention", "warning") if troubled else Heading(told),
        *([Paragraph("To see how to settle those, run recover.")] if troubled else []),
        *_matrix_note(result),
        Table(columns, [_row(status) for status in result.runs], optional=columns[3:]),
    ]


def _row(status: Status) -> list[Cell]:
    tone = runs.tone_of(status)
    return [
        Span(runs.name_of(status), status.url),
        Span(runs.state_of(status), tone=tone),
        status.attention and Span(status.attention, tone=tone),
        Span(runs.when(status.updated_at)[:16], tone="muted"),
        status.attempt,
        status.connector,
        status.plan.action if status.open else None,
    ]


def recovery(result: "Recovery") -> Page:
    waiting = result.needs_person
    facts: list[tuple[str, Cell]] = [
        ("Adopted", len(result.adopted) or None),
        ("Closed", len(result.closed) or None),
        ("Ready for a retry", sum(status.attention == "retry" for status in result.runs) or None),
        ("Comments repaired", len(result.commented) or None),
        *runs.comment_facts(None, result.comment_error),
    ]
    page: Page = [
        Heading(f"{counted(waiting, 'run')} waiting for a person", "warning")
        if waiting
        else Heading("No run needs a person", "good"),
        Facts(facts),
        *([Paragraph(Span(result.advice, tone="warning"))] if result.advice else []),
        *_matrix_note(result),
    ]
    settled = dict.fromkeys(result.adopted, "The provider has it, so it was adopted.")
    settled |= dict.fromkeys(result.closed, "The provider does not have it, so the attempt was closed.")
    for status in sorted(result.runs, key=lambda status: status.attention in (None, "retry")):
        page += _case(status, settled.get(status.run_id))
    return page


def _case(status: Status, settled: str | None) -> Iterator[Block]:
    yield runs.title(status)
    yield Facts(
        [
            ("Lookup", settled),
            ("Attempt", status.attempt and f"{status.attempt} on {status.connector}"),
            ("External run id", status.external_run_id),
            ("Owner", link(status.owner_url)),
            ("Last record", runs.last_record(status)),
        ]
    )
    yield from runs.next_step(status)


def _matrix_note(result: "Listing") -> Page:
    return (
        [Paragraph(Span(_MATRIX_CUT.format(len(result.matrix["include"])), tone="muted"))]
        if result.matrix_cut
        else []
    )


def as_csv(result: "Listing") -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_CSV_COLUMNS)
    for status in result.runs:
        flat = {
            "plan": status.plan.action,
            "failures": len(status.failures),
            "open": str(status.open).lower(),
        }
        writer.writerow(_csv_cell(flat.get(name, getattr(status, name))) for name in _CSV_COLUMNS)
    return text.getvalue()


def _csv_cell(value: object) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula. CSV can land in a log, too."""
    return "" if value is None else _FORMULA.sub("'", for_log(str(value)))
