"""Pages about one run."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from ledger_action.records.drafts import EXTERNAL_IDS
from ledger_action.records.schema import Record
from ledger_action.runs.filling import note_of
from ledger_action.runs.status import Status, brought_in
from ledger_action.views.page import (
    Cell,
    Code,
    Facts,
    Heading,
    Moment,
    Page,
    Paragraph,
    Span,
    Table,
    Timeline,
    Tone,
    link,
)

_ATTENTION = {
    "inconsistent": "its records break the rules",
    "unknown": "outcome unknown",
    "failed": "failed",
    "stalled": "stalled",
    "retry": "ready for a retry",
}
_STATE_TONES: dict[str, Tone] = {
    "admission_blocked": "bad",
    "attempt_failed": "bad",
    "verification_error": "bad",
    "awaiting_human_decision": "warning",
    "decided": "good",
    "cancelled": "muted",
}
_SUBMISSION_TONES: dict[str | None, Tone] = {
    "submitted": "good",
    "ambiguous": "warning",
    "definite_failure": "bad",
}


class History(Protocol):
    records: list[Record]
    status: Status


def describe(status: Status) -> Page:
    return [*overview(status), *attempts(status), *failures(status), *evidence(status)]


def in_full(log: History) -> Page:
    status = log.status
    return [
        *overview(status),
        *_routing(status),
        *attempts(status),
        *evidence(status),
        *timeline(log.records),
    ]


def history(log: History) -> Page:
    status = log.status
    facts = [("Run", status.run_id), ("Last record", last_record(status))]
    comment = comment_facts(status.comment_url, status.comment_error)
    return [title(status), *next_step(status), Facts([*facts, *comment]), *timeline(log.records)]


def overview(status: Status) -> Page:
    facts: list[tuple[str, Cell]] = [
        ("Run", status.run_id),
        ("Attempt", status.attempt),
        ("Connector", status.connector),
        ("Owner", link(status.owner_url)),
        ("Source revision", status.source_revision),
        ("Decision", status.human_decision if status.human_decision != "not_recorded" else None),
        ("Last record", last_record(status)),
        *comment_facts(status.comment_url, status.comment_error),
    ]
    return [title(status), *next_step(status), Facts(facts)]


def title(status: Status) -> Heading:
    mood = f" ({_ATTENTION[status.attention]})" if status.attention else ""
    return Heading(f"{name_of(status)}: {state_of(status)}{mood}", tone_of(status))


def state_of(status: Status) -> str:
    return "dispatched (complete)" if status.state == "dispatched" and not status.open else status.state


def next_step(status: Status) -> Page:
    problem: Page = [Paragraph(Span(str(status.problem), tone="bad"))] if status.problem else []
    step = f"Next: {status.next_step}" if status.open else status.next_step
    if len(status.remedies) > 1:
        step += " Use the lines that fit, one at a time:"
    # Some exclude each other, so no copy button may take them all at once.
    return [*problem, Paragraph(step), *(Code([line]) for line in status.remedies)]


def last_record(status: Status) -> Span | None:
    return (
        Span(f"{status.sequence}, at {when(status.updated_at)} UTC", status.url)
        if status.updated_at
        else None
    )


def comment_facts(url: str | None, error: str | None) -> list[tuple[str, Cell]]:
    return [("Comment", Span(f"Not updated. {error}", tone="warning") if error else link(url))]


def name_of(status: Status) -> str:
    return status.key or status.run_id


def tone_of(status: Status) -> Tone:
    if status.attention:
        return "bad" if status.attention in ("inconsistent", "failed") else "warning"
    return _STATE_TONES.get(status.state, "plain" if status.open else "good")


def when(time: str | None) -> str:
    return (time or "")[:19].replace("T", " ")


def short(digest: str | None) -> str | None:
    return digest and digest[: len("sha256:") + 12]


def attempts(status: Status) -> Page:
    rows: list[list[Cell]] = [
        [
            each.attempt_number,
            each.reason,
            each.connector_id,
            Span(
                _submission(each.submission_state), tone=_SUBMISSION_TONES.get(each.submission_state, "plain")
            ),
            ", ".join(filter(None, (getattr(each, name) for name in EXTERNAL_IDS))),
        ]
        for each in status.attempts
    ]
    columns = ("Attempt", "Reason", "Connector", "Submission", "Provider's id")
    return _section("Attempts", Table(columns, rows, optional=("Connector", "Reason")))


def failures(status: Status) -> Page:
    rows: list[list[Cell]] = [
        [
            each.sequence,
            Span(each.code, tone="bad"),
            each.classification,
            _retryable(each.code, each.retryable),
        ]
        for each in status.failures
    ]
    return _section("Failures", Table(("Record", "Code", "Kind", "Retryable"), rows, optional=("Kind",)))


def evidence(status: Status) -> Page:
    rows: list[list[Cell]] = [
        [
            each.kind,
            Span(short(each.digest) or "", each.url),
            Span("stale: of an earlier candidate", tone="warning") if each.stale else "current",
        ]
        for each in status.evidence
    ]
    return _section("Evidence", Table(("Kind", "Digest", "Standing"), rows))


def timeline(records: Sequence[Record]) -> Page:
    moments = [
        Moment(
            record["ledger_sequence"],
            Span(record["event"]["state"], tone=_STATE_TONES.get(record["event"]["state"], "plain")),
            when(record["event"]["occurred_at"]) + " UTC",
            list(_news(record, records[index - 1] if index else None)),
        )
        for index, record in enumerate(records)
    ]
    return [Heading("Timeline"), Timeline(moments)] if moments else []


def _news(record: Record, before: Record | None) -> Iterator[Cell]:
    """A record repeats nearly all of the one before it. This is the rest."""
    event, attempt, provider = record["event"], record["attempt"], record["provider"] or {}
    yield Span(f"{event['event_type']} by {event['actor']['login']} ({event['trigger']})", tone="muted")
    if attempt and (not before or (attempt, record["provider"]) != (before["attempt"], before["provider"])):
        said = [_submission(provider.get("submission_state")), *filter(None, map(provider.get, EXTERNAL_IDS))]
        yield f"Attempt {attempt['attempt_number']} on {attempt['connector_id']}: {', '.join(said)}"
    if failure := record["failure"]:
        again = f"retryable: {_retryable(failure['code'], failure['retryable'])}"
        yield Span(f"Failure: {failure['code']} ({failure['classification']}, {again})", tone="bad")
    yield from (f"New {each['kind']}: {short(each['digest'])}" for each in brought_in(record, before))
    if note := note_of(record):
        yield f"Note: {note}"


def _routing(status: Status) -> Page:
    routing = status.routing
    if not routing or (
        routing["policy_version"] == "unrouted"
        and not routing["selection_reason"]
        and not routing["ineligible_connectors"]
    ):
        return []
    chosen = routing["selected_connection_id"]
    others = [
        each["connection_id"] for each in routing["eligible_connectors"] if each["connection_id"] != chosen
    ]
    needs = "tier {required_capability_tier}, {risk_class} risk, {authority_mode}".format_map(routing)
    facts: list[tuple[str, Cell]] = [
        ("Policy", f"{routing['policy_version']} ({needs})"),
        ("Chosen", chosen),
        ("Because", "; ".join(routing["selection_reason"]) or None),
        ("Also eligible", ", ".join(others) or None),
        *(
            ("Ruled out", f"{each['connection_id']}: {'; '.join(each['reasons'])}")
            for each in routing["ineligible_connectors"]
        ),
    ]
    return [Heading("Routing"), Facts(facts)]


def _submission(state: str | None) -> str:
    """`not_submitted` only means that nobody has said yet, and must not be read as a fact."""
    return "unconfirmed" if state in (None, "not_submitted") else str(state)


def _retryable(code: str, retryable: bool) -> str:
    if retryable and code == "submission.unconfirmed":
        return "once it is settled"
    return "yes" if retryable else "no"


def _section(heading: str, table: Table) -> Page:
    return [Heading(heading), table] if table.rows else []
