"""What a draft from a job that may not write the ledger is allowed to say.

Such a draft reports. It does not choose who wrote it or which run it lands in, it does not change
whether `claim` performs an effect or calls it done, and it leaves no reference that fails the audit.
`Limits.admit` judges the draft by itself, and `watching` judges what it does to its run.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ledger_action.errors import NotYet, Problem, Refused, quoted
from ledger_action.records.drafts import EXTERNAL_IDS, Draft, read_draft
from ledger_action.records.spelling import field_name
from ledger_action.runs.chain import Run
from ledger_action.runs.lifecycle import LIFECYCLE, PAST_DISPATCH, Reserved
from ledger_action.runs.status import is_lasting, needs_a_place

# These speak for whoever authorises work, so the committing job has to allow each by name.
_GUARDED_STATES = ("admitted", "dispatched", "decided", "cancelled")
_REPORTING_STATES = tuple(state for state in LIFECYCLE if state not in _GUARDED_STATES)

_BY_CLAIMS = tuple(event_type for event_type in Reserved if event_type is not Reserved.REPORTED)

# The fields that a draft may give, as JSON Pointers. One to an object covers all of its members.
_FIELDS = (
    "/event/state",
    "/event/event_id",
    "/event/event_type",
    "/attempt/attempt_number",
    "/idempotency/request_digest",
    "/work_unit",
    "/failure/code",
    "/failure/classification",  # but not `retryable`, which lets a claim repeat the effect
    "/candidate_reference",
    "/result_manifest",
    "/verification_results",
)
_FIELDS_BY_STATE = {
    "dispatched": (
        "/routing/selected_connection_id",
        *(f"/provider/{name}" for name in ("driver", "driver_version", *EXTERNAL_IDS)),
    ),
    "decided": ("/human_decision",),
}


@dataclass(frozen=True)
class Limits:
    """Set by the job that commits."""

    key_prefix: str = ""
    states: tuple[str, ...] = ()

    def admit(self, document: Mapping[str, Any], steps: Sequence[Draft]) -> list[Draft]:
        """`steps` are `document` with the committing job's own fields laid over it."""
        problems = [*self._key_and_state_problems(steps), *_field_problems(document, steps)]
        if problems:
            raise Refused.because(*dict.fromkeys(problems))
        # Marked, so that `claim` never takes a draft's word for an effect.
        reported = {"event_type": Reserved.REPORTED.value}
        return [step.with_fields(event=reported) if _says_dispatched(step) else step for step in steps]

    def _key_and_state_problems(self, steps: Sequence[Draft]) -> Iterator[Problem]:
        allowed: tuple[str | None, ...] = self.states or (*_REPORTING_STATES, None)
        for step in steps:
            if not (step.key and step.key.startswith(self.key_prefix)):
                yield Problem("not_allowed", f"must start with {quoted(self.key_prefix)}", "/key")
            if step.given("event", "state") not in allowed:
                listed = ", ".join(self.states or _REPORTING_STATES)
                message = f"must be one of {listed}; the committing job can name others in allowed-states"
                yield Problem("not_allowed", message, "/state")


def _field_problems(document: Mapping[str, Any], steps: Sequence[Draft]) -> Iterator[Problem]:
    by_state = (_FIELDS_BY_STATE.get(step.given("event", "state"), ()) for step in steps)
    allowed = {*_FIELDS, *(field for fields in by_state for field in fields)}
    # The key is judged above, and may have come from the committing job.
    own = {name: value for name, value in document.items() if field_name(name) != "key"}
    for step in read_draft({**own, "key": "any"}):
        for section, value in step.fields.items():
            members = [f"/{name}" for name in value] if isinstance(value, dict) and value else [""]
            for path in (f"/{section}{member}" for member in members):
                if allowed.isdisjoint((path, f"/{section}")):
                    yield Problem("not_allowed", "cannot be set by an untrusted draft", path)
        yield from _reference_problems(step)


def _reference_problems(step: Draft) -> Iterator[Problem]:
    """Only attaching that very document settles what an audit finds here, and it need not exist."""
    results = enumerate(step.given("verification_results") or ())
    for kind, path, reference in (
        ("candidate_reference", "/candidate_reference", step.given("candidate_reference")),
        ("result_manifest", "/result_manifest", step.given("result_manifest")),
        *(("verification_result", f"/verification_results/{index}", each) for index, each in results),
        ("human_decision_record", "/human_decision/record", step.given("human_decision", "record")),
    ):
        if not reference:
            continue
        place = reference.get("storage_path")
        if place and place.startswith(f"evidence/{kind}/"):
            message = "cannot point into the evidence branch; only the committing job can attach a document"
            yield Problem("not_allowed", message, f"{path}/storage_path")
        elif not is_lasting(place) and (place or needs_a_place(kind)):
            message = "must name a place that lasts, or retention would fail for good"
            yield Problem("not_allowed", message, f"{path}/storage_path")


@contextmanager
def watching(run: Run, step: Draft) -> Iterator[None]:
    """Around the adding of `step` to `run`: keep it from speaking for somebody else's dispatch."""
    before, submissions = run.state, _submissions(run)
    yield
    if _says_dispatched(step):
        if any(record["event"]["event_type"] in _BY_CLAIMS for record in run.records):
            message = "cannot be dispatched in a run that was claimed; only the claim's owner reports that"
            raise Refused.because(Problem("not_allowed", message, "/state"))
    elif _submissions(run) != submissions:
        message = "cannot open or change an attempt, except in the state dispatched"
        raise Refused.because(Problem("not_allowed", message, "/attempt"))
    submitted = run.attempt and run.attempt.submission_state == "submitted"
    if before == "dispatched" and run.state in PAST_DISPATCH and not submitted:  # `claim` would say `done`
        message = "cannot report a candidate until the attempt is confirmed as submitted"
        raise NotYet.because(Problem("not_allowed", message, "/state"))


def _says_dispatched(step: Draft) -> bool:
    return bool(step.given("event", "state") == "dispatched")


def _submissions(run: Run) -> list[list[str | None]]:
    return [[getattr(each, name) for name in ("submission_state", *EXTERNAL_IDS)] for each in run.attempts]
