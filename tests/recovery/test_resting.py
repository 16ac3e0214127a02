"""With a checkpoint, an open run that needs nothing is not read again until it changes or stalls."""

import pytest

from ledger_action import NeedsRecovery
from tests.dispatch.scenes import HOUR
from tests.support import Clock, job, open_ledger

TO_A_PERSON = "candidate_observed,normalized,verification_requested,evidence_ready,awaiting_human_decision"


@pytest.fixture
def time():
    return Clock()


@pytest.fixture
def ledger(github, repo, time):
    ledger = open_ledger(github.env(repo) | job(), time)
    for key in ("at work", "with a person"):
        ledger.once(key, lambda dispatch: None)
    ledger.append(key="with a person", state=TO_A_PERSON)
    return ledger


@pytest.fixture
def recover(github, ledger, tmp_path):
    def needing_attention(**options):
        github.log.clear()
        try:
            return [run.key for run in ledger.recover(checkpoint=tmp_path / "checkpoint", **options).runs]
        except NeedsRecovery as error:
            return [run.key for run in error.result.runs]

    assert needing_attention() == []
    return needing_attention


def test_they_are_not_read_again(github, recover):
    assert recover() == []
    assert not github.requests("git")
    assert not [request for request in github.log if b"runs/" in request.body]


def test_one_is_read_when_it_stalls_by_the_limit_of_that_call(github, recover, time):
    time.now += 2 * HOUR
    assert [recover(), recover(stalled_after=HOUR), recover()] == [[], ["at work"], []]
    time.now += 23 * HOUR
    assert [recover(), recover()] == [["at work"], ["at work"]]
    assert not github.requests("git")


def test_a_new_record_wakes_one(ledger, recover, time):
    ledger.append(key="at work", state="attempt_failed")
    assert recover() == ["at work"]
    ledger.append(key="at work", state="cancelled")
    time.now += 25 * HOUR
    assert recover() == []
