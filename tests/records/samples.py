"""Complete records, and the files that they become, built without the product."""

import copy
import hashlib
import json

MARKER = ".idkmesh-ledger/store.json"
STATES = ("proposed", "previewed", "admitted")


def compact(document):
    return json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def hashed(text):
    return hashlib.sha256(text.encode()).hexdigest()


def digest(document):
    return "sha256:" + hashlib.sha256(compact(document)).hexdigest()


def record(name="a", state="proposed", after=None):
    """A record of the run `run-<name>`, whose key is `key-<name>`."""
    sequence = after["ledger_sequence"] + 1 if after else 1
    return {
        "schema_version": "0.1",
        "kind": "idkmesh-github-ledger-record",
        "record_id": f"record-{name}-{sequence}",
        "repository": "octo-org/widgets",
        "project_id": "widgets",
        "run_id": f"run-{name}",
        "ledger_sequence": sequence,
        "previous_record_digest": after and digest(after),
        "event": {
            "event_id": f"event-{sequence}",
            "event_type": "run.changed",
            "occurred_at": "2027-01-31T09:30:00Z",
            "state": state,
            "trigger": "issue",
            "actor": {"github_actor_id": 583231, "login": "octocat"},
            "github_delivery_id": None,
        },
        "work_unit": {"id": "issue-7", "version": 1, "digest": digest("work"), "source_revision": "ab" * 20},
        "routing": {
            "routing_digest": digest("routing"),
            "policy_version": "1.10",
            "required_capability_tier": "T1",
            "authority_mode": "agent_candidate",
            "risk_class": "low",
            "eligible_connectors": [{"connection_id": "agent", "supported_tier": "T2"}],
            "ineligible_connectors": [{"connection_id": "batch", "reasons": ["no"]}],
            "selected_connection_id": "agent",
            "selection_reason": ["le moins coûteux ✓"],
        },
        "idempotency": {"dispatch_key": f"key-{name}", "request_digest": digest(name), "attempt_number": 1},
        "attempt": None,
        "provider": None,
        "candidate_reference": None,
        "result_manifest": None,
        "verification_results": [],
        "human_decision": {"state": "not_recorded", "record": None},
        "failure": None,
        "authority": {
            "dispatch": False,
            "verification": False,
            "acceptance": False,
            "canonical_state_write": False,
            "git_push": False,
            "integration": False,
            "merge": False,
        },
    }


def full_record():
    """One in which nothing is null or empty."""

    def reference(kind):
        return {"kind": kind, "digest": digest(kind), "storage_path": f"evidence/{kind}.json"}

    return changed(
        record("a", "decided", after=record()),
        {
            "/event/github_delivery_id": "72d3162e-cc78",
            "/attempt": {
                "attempt_id": "a1",
                "attempt_number": 1,
                "reason": "initial",
                "connector_id": "agent",
            },
            "/provider": {
                "driver": "http",
                "driver_version": "2",
                "submission_state": "submitted",
                "external_run_id": "0123",
                "external_session_id": "s",
                "external_job_id": "j",
            },
            "/candidate_reference": reference("candidate_reference"),
            "/result_manifest": reference("result_manifest"),
            "/verification_results": [reference("verification_result")],
            "/human_decision": {"state": "recorded", "record": reference("human_decision_record")},
            "/failure": {"code": "provider.timeout", "classification": "timeout", "retryable": True},
        },
    )


def chain(name="a", length=3):
    """The first records of a run. Past the third, the state repeats."""
    records = [record(name)]
    while len(records) < length:
        records.append(record(name, STATES[min(len(records), 2)], after=records[-1]))
    return records


def changed(document, changes):
    """A copy with the value at each JSON Pointer replaced, or removed if it is `...`."""
    document = copy.deepcopy(document)
    for path, value in changes.items():
        *parents, last = [int(step) if step.isdecimal() else step for step in path.split("/")[1:]]
        holder = document
        for step in parents:
            holder = holder[step]
        if value is ...:
            del holder[last]
        else:
            holder[last] = value
    return document


def pointers(document, path=""):
    """A JSON Pointer to every value below the top."""
    if isinstance(document, dict | list):
        for step, value in document.items() if isinstance(document, dict) else enumerate(document):
            yield f"{path}/{step}"
            yield from pointers(value, f"{path}/{step}")


def record_path(record):
    return f"runs/{hashed(record['run_id'])}/records/{record['ledger_sequence']:020}.json"


def admission_path(record):
    return f"admissions/{hashed(record['idempotency']['dispatch_key'])}.json"


def files_of(*records):
    """The whole branch of octo-org/widgets once it holds `records`."""
    documents = {
        MARKER: {
            "branch": "idkmesh-ledger",
            "kind": "idkmesh-github-ledger-store",
            "repository": "octo-org/widgets",
            "schema_version": "0.1",
        }
    }
    for each in records:
        documents[record_path(each)] = each
        documents[admission_path(each)] = {
            "dispatch_key": each["idempotency"]["dispatch_key"],
            "kind": "idkmesh-ledger-admission",
            "ledger_ref": f"refs/idkmesh/ledger/{hashed(each['run_id'])}",
            "request_digest": each["idempotency"]["request_digest"],
            "run_id": each["run_id"],
            "schema_version": "0.1",
        }
    return {path: compact(document) + b"\n" for path, document in documents.items()}
