"""A ledger and its evidence as a release wrote them. Every later version must open and extend them.

Each file is JSON of branch, then path, then content. Add one for a release that stores anything new, and
never write an old one again.
"""

import json
from pathlib import Path

import pytest

from ledger_action import NeedsRecovery, Refused
from tests.support import BRANCH, Clock, job, open_ledger

FROZEN = Path(__file__).with_name("0.1.0.json")


@pytest.fixture
def step(github, repo):
    """A step of some workflow run, an hour after the frozen ledger began."""
    for branch, files in json.loads(FROZEN.read_text("utf-8")).items():
        repo.commit(branch, files)
    return lambda **where: open_ledger(github.env(repo) | job(**where), Clock(1_800_003_600))


def test_it_verifies_and_every_run_is_as_it_was(step):
    verification = step().verify()
    assert (verification.problems, verification.records) == ([], 19)
    assert {run.key: (run.state, run.open, run.submission) for run in step().list().runs} == {
        "agent/issue-7": ("decided", False, "submitted"),
        "announce/v1": ("dispatched", False, "submitted"),
        "agent/issue-9": ("dispatched", True, "not_submitted"),
        "agent/issue-10": ("attempt_failed", True, "definite_failure"),
        "triage/issue-11": ("admitted", True, None),
        "agent/issue-12": ("attempt_failed", True, "submitted"),
    }


def test_its_evidence_is_found_and_matches(step):
    held = step().status(key="agent/issue-7").evidence
    assert {each.kind: step().evidence(each.digest).document for each in held} == {
        "candidate_reference": {"pull": 8},
        "result_manifest": {"files": 1},
        "verification_result": {"passed": 12, "seconds": 1.0},
        "human_decision_record": {"accepted": True},
    }


def test_its_keys_stay_spent_and_bound_to_their_requests(step):
    assert step().claim("announce/v1").outcome == "done"
    assert step().claim("agent/issue-7", request={"issue": 7}).external_run_id == "s-7"
    with pytest.raises(Refused, match="differs from the request"):
        step().claim("agent/issue-7", request={"issue": 8})


def test_its_owners_and_replays_are_recognised(step, repo):
    before = repo.head(BRANCH)
    repo.set_run(5, 1, "in_progress")
    assert step().claim("agent/issue-9").outcome == "in_progress"
    with pytest.raises(NeedsRecovery, match="whose owner is gone"):
        step(run=5, attempt=2).claim("agent/issue-9")
    assert step(run=8, attempt=2).append(key="triage/issue-11", state="admitted").outcome == "replayed"
    assert repo.head(BRANCH) == before


def test_its_verdicts_still_allow_another_attempt_in_both_layouts(step):
    assert step().claim("agent/issue-10", max_attempts=1).dispatch_key == "agent/issue-10"
    assert step().claim("agent/issue-12").dispatch_key == "agent/issue-12:attempt-2"
    assert step().verify().ok
