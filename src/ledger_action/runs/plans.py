"""What should happen to a run next: IDKMesh's recovery plan, and whether a person has to look."""

import shlex
from dataclasses import dataclass
from typing import Literal

from ledger_action.errors import Refused
from ledger_action.records.canonical import parse_time
from ledger_action.records.drafts import clean_key
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import Situation, has_retry_granted, is_final, judge, owner_of
from ledger_action.runs.lifecycle import LIFECYCLE

Attention = Literal["inconsistent", "unknown", "failed", "stalled", "retry"]

_NEXT_STEPS = {
    "none": "Nothing is left to do.",
    "preview": "Preview the work, then record previewed.",
    "admit": "Record admitted, or admission_blocked.",
    "dispatch": "Dispatch it with claim or once.",
    "reconcile_provider": "Wait for the owner to confirm its attempt. Do not submit it again.",
    "observe_provider": "Watch the provider, then record candidate_observed or attempt_failed.",
    "normalize": "Normalize the candidate, then record normalized with its manifest.",
    "request_verification": "Start verification, and record verification_requested.",
    "observe_verification": "Wait for verification, then record evidence_ready or verification_error.",
    "retry_verification": "Start verification again, and record verification_requested.",
    "request_human_decision": "Ask a maintainer, and record awaiting_human_decision.",
    "await_human_decision": "A maintainer has to decide. Then record decided.",
    "retry_attempt": "Try again with claim or once.",
    "await_operator": "Grant another attempt or cancel the run, with resolve.",
}
PLANS = tuple(_NEXT_STEPS)

_ADVICE: dict[Attention, str] = {
    "inconsistent": "Its records break the rules, so it takes no more. Run verify, and use a new key.",
    "unknown": "Do not submit it again. Ask the provider, with a lookup or by hand, and resolve it,"
    " giving external-run-id if the provider has one.",
    "failed": "It failed for good, or has used its attempts. " + _NEXT_STEPS["await_operator"],
    "stalled": "Nothing has happened for a long time.",
    "retry": _NEXT_STEPS["retry_attempt"],
}


@dataclass(frozen=True, slots=True)
class Plan:
    action: str
    blind_resubmission_forbidden: bool
    authority_required: str | None = None


def plan_for(run: Run) -> Plan:
    if run.problem:
        return Plan("await_operator", True)
    if run.state is None:
        return Plan("reconcile_provider", True)
    stage, attempt = LIFECYCLE[run.state], run.attempt
    if stage.plan == "none":
        return Plan("none", False)
    if any(each.submission_state == "ambiguous" for each in run.attempts):
        return Plan("reconcile_provider", True)
    if run.state == "dispatched":
        return Plan("reconcile_provider" if attempt is None or attempt.unconfirmed else stage.plan, True)
    forbidden = attempt is not None and attempt.submission_state not in (None, "definite_failure")
    if run.state == "attempt_failed" and not (attempt and attempt.failure and attempt.failure.retryable):
        return Plan("await_operator", forbidden)
    return Plan(stage.plan, forbidden, stage.gate)


def is_open(run: Run) -> bool:
    return plan_for(run).action != "none" and not (is_final(run) and not run.problem)


def attention_for(situation: Situation) -> Attention | None:
    run = situation.run
    if run.problem:
        return "inconsistent"
    if not is_open(run):
        return None
    outcome = judge(situation).outcome
    if outcome == "unknown":
        return "unknown"
    if outcome == "in_progress":
        return None
    if outcome != "done" and (situation.marked_failed or situation.submission == "definite_failure"):
        return "retry" if outcome == "claimed" or situation.may_retry else "failed"
    idle = situation.now - parse_time(run.records[-1]["event"]["occurred_at"])
    waits_for_person = run.state == "awaiting_human_decision"
    return (
        "stalled" if idle.total_seconds() > situation.policy.stalled_after and not waits_for_person else None
    )


def next_step(situation: Situation, attention: Attention | None) -> str:
    run = situation.run
    step = _NEXT_STEPS[plan_for(run).action if is_open(run) else "none"]
    if run.state == "admitted" and situation.gated and not run.attempt:
        step = "It has a human gate. Once approved, record authority_mode agent_candidate and claim it."
    if attention == "stalled":
        return f"{_ADVICE[attention]} {step}"
    if attention == "retry" and situation.submission == "submitted" and not has_retry_granted(run):
        return "The provider accepted it, and then it failed. To start it again, pass retry to claim or once."
    return _ADVICE[attention] if attention else step


def remedies(situation: Situation, attention: Attention | None, store_options: str) -> list[str]:
    """The lines that settle and restart the run, ready for a shell."""
    run = situation.run
    if attention is None:
        return []
    if attention == "inconsistent":
        return [f"ledger-action verify {store_options}"]
    attempt = f" --attempt {run.attempt.attempt_number}" if run.attempt else ""
    resolve = f"ledger-action resolve {store_options} {_address(run)}{attempt} --as"
    owner = owner_of(run)
    restart = [f"gh run rerun {owner.run} --repo {owner.repository}"] if owner and owner.repository else []
    can_cancel = "cancelled" in LIFECYCLE[run.state or "proposed"].moves_to
    cancel = [f"{resolve} cancel --reason 'no longer needed'"] if can_cancel else []
    if attention == "unknown" and (run.attempt is None or run.attempt.unsettled):
        # Lines get pasted unread. So none holds a placeholder, or vouches for an owner who may be at work.
        vouch = " --owner-gone" if situation.overdue and not situation.owner_gone else ""
        return [
            f"{resolve} submitted --reason 'found at the provider'",
            f"{resolve} not-submitted{vouch} --reason 'not at the provider'",
            *restart,
        ]
    if attention == "retry" and judge(situation).outcome == "claimed":
        return restart
    if attention != "unknown" and run.attempt and run.state in ("dispatched", "attempt_failed"):
        return [*cancel, f"{resolve} retry --reason 'worth another try'", *restart]
    return cancel


def _address(run: Run) -> str:
    """By key where people can type it. Another writer's key may hold anything."""
    try:
        if run.key and clean_key(run.key) == run.key and run.key.isprintable():
            return f"--key {shlex.quote(run.key)}"
    except Refused:
        pass
    return f"--run-id {shlex.quote(run.run_id)}"
