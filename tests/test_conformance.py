"""Agreement with IDKMesh, on what its own library wrote and derived.

The cases are not ours to distribute. They are looked for beside the project, and skipped when absent.
"""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path

import pytest

from ledger_action import Ledger
from ledger_action.errors import Refused
from ledger_action.records.stored import load_record
from tests.records.samples import compact, digest
from tests.storage.places import place, refusal  # noqa: F401 (a fixture)
from tests.support import BRANCH

SHARED = Path(__file__).resolve().parents[2] / "shared"
pytestmark = pytest.mark.skipif(not (SHARED / "cases").is_dir(), reason="IDKMesh's cases are not here")

ATTEMPT_FIELDS = (
    *("attempt_id", "attempt_number", "connector_id", "reason", "submission_state"),
    *("external_run_id", "external_session_id", "external_job_id", "first_sequence", "last_sequence"),
)


@cache
def case(name):
    return json.loads((SHARED / "cases" / name).read_bytes())


def branch_files():
    return {path: text.encode() for path, text in case("branch.json").items()}


def branch_records():
    return [json.loads(text) for path, text in case("branch.json").items() if path.startswith("runs/")]


@pytest.fixture
def ledger(place, repo):  # noqa: F811
    """One that IDKMesh wrote."""
    repo.commit(BRANCH, branch_files())
    return place()


def test_all_verdicts_and_digests():
    cases = [json.loads(line) for line in (SHARED / "cases/records.jsonl").read_bytes().splitlines()]
    verdicts = Ledger.validate(records="\n".join(json.dumps(each["record"]) for each in cases)).records
    assert len(cases) == 600
    for each, verdict in zip(cases, verdicts, strict=True):
        assert (verdict.valid, verdict.digest) == (each["valid"], each.get("digest")), each["changed"]
        try:
            read = load_record(compact(each["record"]) + b"\n")
        except Refused:
            read = None
        assert (read is not None) == each["valid"], each["changed"]


def test_the_published_fixtures(tmp_path):
    fixtures = sorted((SHARED / "idkmesh").glob("0*.json"))
    assert [verdict.digest for verdict in Ledger.validate(fixtures).records] == [
        "sha256:eb3266592fab12710bfd959a640b68c4c79cf2ea6466d70febf5ec9a0f114d2c",
        "sha256:f6e63deb2a80bceb871c027b031c22f3d76ef3c46bf76cd11ae357d66a8a57ee",
    ]
    assert Ledger.validate(SHARED / "idkmesh/dispatch-record-v0.1.json").valid
    # Each is valid by itself, but together they skip a state, which IDKMesh finds only on reading.
    assert refusal(Ledger(local=tmp_path / "ledger").append, fixtures).code == "illegal_transition"


def test_appending_the_records_reproduces_the_branch_byte_for_byte(place, repo):  # noqa: F811
    assert {each.outcome for each in place().append(branch_records()).records} == {"appended"}
    assert repo.files(BRANCH) == branch_files()


def test_its_branch_can_be_appended_to(ledger, repo):
    states = case("branch-states.json")
    assert {each.outcome for each in ledger.append(branch_records()[:40]).records} == {"replayed"}
    drafts = [{"key": run["state"]["dispatch_key"], "note": "seen"} for run in states.values()]
    for result, run in zip(ledger.append(drafts).records, states.values(), strict=True):
        added, before = json.loads(repo.read(BRANCH, result.path)), run["state"]
        assert (added["run_id"], added["event"]["state"]) == (before["run_id"], before["state"])
        assert (added["previous_record_digest"], result.digest) == (before["head_digest"], digest(added))
    assert repo.files(BRANCH).items() >= branch_files().items()
    assert len(repo.files(BRANCH)) == len(branch_files()) + len(states)
    assert ledger.verify().ok


def in_their_words(status):
    def references(kind):
        return sorted([each.digest, each.storage_path] for each in status.evidence if each.kind == kind)

    def attempt(each):
        failure = each.failure and [each.failure.code, each.failure.classification, each.failure.retryable]
        return {name: getattr(each, name) for name in ATTEMPT_FIELDS} | {"failure": failure}

    single = ("candidate_reference", "result_manifest", "human_decision_record")
    return {kind: next(iter(references(kind)), None) for kind in single} | {
        "verification_results": references("verification_result"),
        "ambiguous_attempts": [a.attempt_id for a in status.attempts if a.submission_state == "ambiguous"],
        "attempts": list(map(attempt, status.attempts)),
        "failures": list(map(asdict, status.failures)),
        "dispatch_key": status.key,
        "head_digest": status.head_digest,
        "human_decision_state": status.human_decision,
        "last_occurred_at": status.updated_at,
        "last_sequence": status.sequence,
        "repository": status.repository,
        "run_id": status.run_id,
        "state": status.state,
        "terminal": status.terminal,
    }


@pytest.mark.parametrize("through", ["status", "list"])
def test_the_state_and_plan_of_every_run(ledger, through):
    expected = case("branch-states.json")
    statuses = ledger.list().runs if through == "list" else [ledger.status(run_id) for run_id in expected]
    assert len(statuses) == len(expected) == 40
    for status in statuses:
        theirs, ours = expected[status.run_id], in_their_words(status)
        state = theirs["state"] | {"verification_results": sorted(theirs["state"]["verification_results"])}
        assert ours == {name: state[name] for name in ours}
        assert {name: getattr(status.plan, name) for name in theirs["plan"]} == theirs["plan"]


def test_its_branch_passes_verify(ledger):
    audit = ledger.verify()
    assert (audit.ok, audit.problems, audit.runs, audit.records) == (True, [], 40, len(branch_records()))
