"""The files of realistic runs, made without the product's writer so that 100,000 take seconds."""

import hashlib
import time

import orjson

from ledger_action.runs import layout

REPOSITORY = "octo-org/widgets"
RECORDS_PER_RUN = 10

_DECIDED = (
    "previewed",
    "admitted",
    "dispatched",
    "dispatched",
    "candidate_observed",
    "normalized",
    "verification_requested",
    "evidence_ready",
    "awaiting_human_decision",
    "decided",
)
_OPEN = ("proposed", *_DECIDED[:-1])
_ONE_OPEN_IN = 20
_EVIDENCE = {
    "candidate_observed": "candidate_reference",
    "normalized": "result_manifest",
    "evidence_ready": "verification_result",
    "decided": "human_decision_record",
}
_AUTHORITIES = (
    "dispatch",
    "verification",
    "acceptance",
    "canonical_state_write",
    "git_push",
    "integration",
    "merge",
)
_START = 1_790_000_000


def key_of(number):
    return f"triage/task-{number}"


def run_files(number, *, wide=False):
    """For each record of run `number`, the files that its commit adds. Its evidence is kept elsewhere."""
    key = key_of(number)
    run_id = layout.run_id_for(key)
    folder, record = layout.run_folder(run_id, wide=wide), _opening(number, key, run_id)
    admission = layout.Admission(key, run_id, record["idempotency"]["request_digest"])
    files = {layout.admission_path(key, wide=wide): _stored(admission.document())}
    for sequence, state in enumerate(_DECIDED if number % _ONE_OPEN_IN else _OPEN, 1):
        _advance(record, number, sequence, state)
        files[f"{folder}/{layout.record_name(sequence)}"] = content = _stored(record)
        record["previous_record_digest"] = "sha256:" + hashlib.sha256(content[:-1]).hexdigest()
        yield files
        files = {}


def _advance(record, number, sequence, state):
    noise = _hex(number, sequence)
    origin = f"gh:{REPOSITORY}:{9_000_000_000 + number}:1:triage:{noise[:8]}:{noise[8:14]}"
    record["ledger_sequence"] = sequence
    record["record_id"] = layout.record_id_for(record["run_id"], sequence)
    record["event"] = {
        "event_id": f"{origin}:{noise[14:24]}:{noise[24:40]}.{sequence}",
        "event_type": f"run.{state}",
        "occurred_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(_START + 60 * number + sequence)),
        "state": state,
        "trigger": "issue",
        "actor": {"github_actor_id": 583231, "login": "octocat"},
        "github_delivery_id": None,
    }
    if state == "dispatched":
        submitted = record["attempt"] is not None
        record["attempt"] = {
            "attempt_id": "attempt-1",
            "attempt_number": 1,
            "reason": "initial",
            "connector_id": "agent",
        }
        record["provider"] = {
            "driver": "coding-agent",
            "driver_version": "1",
            "submission_state": "submitted" if submitted else "not_submitted",
            "external_run_id": f"session-{noise[40:56]}" if submitted else None,
            "external_session_id": None,
            "external_job_id": None,
        }
    if kind := _EVIDENCE.get(state):
        reference = {"kind": kind, "digest": f"sha256:{noise}", "storage_path": f"proof/{number}/{kind}.json"}
        if kind == "verification_result":
            record["verification_results"] = [reference]
        elif kind == "human_decision_record":
            record["human_decision"] = {"state": "recorded", "record": reference}
        else:
            record[kind] = reference


def _opening(number, key, run_id):
    return {
        "schema_version": "0.1",
        "kind": "idkmesh-github-ledger-record",
        "repository": REPOSITORY,
        "project_id": REPOSITORY,
        "run_id": run_id,
        "previous_record_digest": None,
        "work_unit": {
            "id": key,
            "version": 1,
            "digest": f"sha256:{_hex(number, 'work')}",
            "source_revision": _hex(number, "revision")[:40],
        },
        "routing": {
            "routing_digest": f"sha256:{_hex(number, 'routing')}",
            "policy_version": "routing-v1",
            "required_capability_tier": "T2",
            "authority_mode": "agent_candidate",
            "risk_class": "medium",
            "eligible_connectors": [{"connection_id": "agent", "supported_tier": "T3"}],
            "ineligible_connectors": [{"connection_id": "small", "reasons": ["tier_too_low"]}],
            "selected_connection_id": "agent",
            "selection_reason": ["eligible"],
        },
        "idempotency": {"dispatch_key": key, "request_digest": f"sha256:{_hex(key)}", "attempt_number": 1},
        **dict.fromkeys(("attempt", "provider", "candidate_reference", "result_manifest", "failure")),
        "verification_results": [],
        "human_decision": {"state": "not_recorded", "record": None},
        "authority": dict.fromkeys(_AUTHORITIES, False),
    }


def _hex(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _stored(document):
    return orjson.dumps(document, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)
