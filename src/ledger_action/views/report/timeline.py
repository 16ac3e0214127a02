"""A run's records as a story. Each record repeats the whole state, so a step shows only what is new in it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ledger_action.records.drafts import EXTERNAL_IDS
from ledger_action.records.schema import Record
from ledger_action.runs.chain import Failure, Run
from ledger_action.runs.filling import note_of, routing_of
from ledger_action.runs.status import Links, brought_in
from ledger_action.views.report.charts import duration

_EVIDENCE = {
    "candidate_reference": "Candidate",
    "result_manifest": "Manifest",
    "verification_result": "Verification result",
    "human_decision_record": "Decision",
}
# `not_submitted` is only an intent. Shown by its name, it would invite a second submission.
SUBMISSIONS = {
    None: "Not confirmed",
    "not_submitted": "Not confirmed",
    "submitted": "Submitted",
    "ambiguous": "May have been submitted",
    "definite_failure": "Not submitted",
}


@dataclass(frozen=True, slots=True)
class Step:
    sequence: int
    state: str
    event_type: str
    time: str
    gap: str | None  # since the step before
    actor: str
    trigger: str
    news: list[str]
    note: str | None
    failure: Failure | None
    url: str | None


def steps_of(run: Run, times: list[float], links: Links) -> Iterator[Step]:
    failures = {failure.sequence: failure for failure in run.failures}
    for index, record in enumerate(run.records):
        event, gap = record["event"], times[index] - times[index - 1] if index else 0
        yield Step(
            sequence=index + 1,
            state=event["state"],
            event_type=event["event_type"],
            time=event["occurred_at"],
            gap=duration(gap) if gap > 0 else None,
            actor=event["actor"]["login"],
            trigger=event["trigger"],
            news=list(_news(record, run.records[index - 1] if index else {})),
            note=note_of(record),
            failure=failures.get(index + 1),
            url=links.to_file(run.path_of(index + 1)),
        )


def _news(record: Record, before: Record) -> Iterator[str]:
    routing = record["routing"]
    if routing != before.get("routing"):
        reasons = routing_of(record)["selection_reason"]
        if reasons and (not before or reasons != routing_of(before)["selection_reason"]):
            yield f"Routed to {routing['selected_connection_id'] or 'no connector'}: {'; '.join(reasons)}"
    attempt, provider = record["attempt"], record["provider"]
    known = before.get("provider") or {}
    if attempt and attempt != before.get("attempt"):
        yield f"Attempt {attempt['attempt_number']} on {attempt['connector_id']} ({attempt['reason']})"
        known = {}
    if attempt and provider and provider != known:
        ids = [provider[name] for name in EXTERNAL_IDS if provider[name]]
        yield SUBMISSIONS[provider["submission_state"]] + (f" as {', '.join(ids)}" if ids else "")
    for each in brought_in(record, before):
        yield f"{_EVIDENCE[each['kind']]} {short_digest(each['digest'])}"


def short_digest(digest: str) -> str:
    return digest.removeprefix("sha256:")[:12]
