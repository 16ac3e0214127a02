"""The lifecycle, as data. It governs what we write and what we read, and the docs draw it."""

from enum import Enum
from typing import NamedTuple


class Stage(NamedTuple):
    moves_to: tuple[str, ...]  # besides itself
    event_type: str  # what a draft in this state is called by default
    plan: str
    gate: str | None = None


LIFECYCLE = {
    "proposed": Stage(("previewed", "cancelled"), "run.proposed", "preview"),
    "previewed": Stage(("admitted", "admission_blocked", "cancelled"), "run.previewed", "admit"),
    "admission_blocked": Stage(("cancelled",), "admission.blocked", "none"),
    "admitted": Stage(("dispatched", "cancelled"), "dispatch.admitted", "dispatch", "dispatch"),
    "dispatched": Stage(
        ("candidate_observed", "attempt_failed", "cancelled"), "dispatch.observed", "observe_provider"
    ),
    "attempt_failed": Stage(("dispatched", "cancelled"), "attempt.failed", "retry_attempt", "dispatch"),
    "candidate_observed": Stage(("normalized", "cancelled"), "candidate.observed", "normalize"),
    "normalized": Stage(
        ("verification_requested", "cancelled"), "result.normalized", "request_verification", "verification"
    ),
    "verification_requested": Stage(
        ("evidence_ready", "verification_error", "cancelled"),
        "verification.requested",
        "observe_verification",
    ),
    "verification_error": Stage(
        ("verification_requested", "evidence_ready", "cancelled"),
        "verification.error",
        "retry_verification",
        "verification",
    ),
    "evidence_ready": Stage(("awaiting_human_decision",), "evidence.ready", "request_human_decision"),
    "awaiting_human_decision": Stage(
        ("decided", "cancelled"), "decision.requested", "await_human_decision", "human_decision"
    ),
    "decided": Stage((), "decision.recorded", "none"),
    "cancelled": Stage((), "run.cancelled", "none"),
}


def reachable_from(state: str) -> frozenset[str]:
    """Every state that a run in `state` may yet be in, itself included."""
    reached = [state]
    for current in reached:
        reached += [following for following in LIFECYCLE[current].moves_to if following not in reached]
    return frozenset(reached)


TERMINAL = frozenset(state for state, stage in LIFECYCLE.items() if not stage.moves_to)
PAST_DISPATCH = reachable_from("candidate_observed") - {"cancelled"}
OPENING = ("proposed", "previewed", "admission_blocked", "admitted", "dispatched")


class Reserved(str, Enum):
    """Event types that the dispatch rules rely on. A draft may not use them."""

    CLAIMED = "dispatch.claimed"
    CLAIMED_FINAL = "dispatch.claimed_final"  # the run will be complete once this attempt is submitted
    COMPLETED = "dispatch.completed"
    INTERRUPTED = "dispatch.interrupted"  # the owner itself says that it stopped, not knowing the outcome
    NOT_FOUND = "dispatch.not_found"  # a lookup or an operator saw no effect
    RETRY_GRANTED = "dispatch.retry_granted"
    REPORTED = "dispatch.reported"  # an untrusted draft said so, which proves no effect
