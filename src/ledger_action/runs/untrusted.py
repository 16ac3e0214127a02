"""What a draft from a job that may not write the ledger is allowed to say."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ledger_action.errors import Problem, Refused, quoted
from ledger_action.records.drafts import EXTERNAL_IDS, Draft, read_draft
from ledger_action.records.schema import pointer

_ANY = None
_HARMLESS: dict[str, tuple[str, ...] | None] = {
    "event": ("state", "event_id", "event_type"),
    "attempt": ("attempt_number",),
    "idempotency": ("request_digest",),
    "work_unit": _ANY,
    "failure": _ANY,
    "candidate_reference": _ANY,
    "result_manifest": _ANY,
    "verification_results": _ANY,
}
# Allowing one of these states is what allows a draft to speak of a submission or a decision.
_BY_STATE: dict[str, dict[str, tuple[str, ...] | None]] = {
    "dispatched": {
        "provider": ("driver", "driver_version", *EXTERNAL_IDS),
        "routing": ("selected_connection_id",),
    },
    "decided": {"human_decision": _ANY},
}


@dataclass(frozen=True)
class Limits:
    """Set by the job that commits. With no `states`, any state is allowed."""

    key_prefix: str = ""
    states: tuple[str, ...] = ()

    def admit(self, document: Mapping[str, Any], steps: list[Draft]) -> list[Draft]:
        """Judge the key and states of `steps`, and the fields that `document` itself gave."""
        problems = []
        for step in steps:
            if not (step.key and step.key.startswith(self.key_prefix)):
                problems.append(Problem("not_allowed", f"must start with {quoted(self.key_prefix)}", "/key"))
            if self.states and step.given("event", "state") not in self.states:
                problems.append(Problem("not_allowed", f"must be one of {', '.join(self.states)}", "/state"))
        allowed = dict(_HARMLESS)
        for step in steps:
            allowed |= _BY_STATE.get(step.given("event", "state"), {})
        own = {name: value for name, value in document.items() if name.strip().lower() != "key"}
        for step in read_draft({**own, "key": "any"}):
            problems += _forbidden(step, allowed)
        if problems:
            raise Refused.because(*dict.fromkeys(problems))
        return steps


def _forbidden(step: Draft, allowed: Mapping[str, tuple[str, ...] | None]) -> Iterator[Problem]:
    for section, value in step.fields.items():
        names = allowed.get(section, ())
        if names is not _ANY:
            paths = (
                [(section, name) for name in value if name not in names]
                if isinstance(value, dict)
                else [(section,)]
            )
            for path in paths if names else [(section,)]:
                yield Problem("not_allowed", "cannot be set by an untrusted draft", pointer(path))
