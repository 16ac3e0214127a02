"""Against the stand-in: what dispatch costs, and what it makes of GitHub's failures."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger_action import Ledger
from tests.dispatch.scenes import KEY, failed_after_submission, never, refusal
from tests.standin import faults
from tests.support import Clock, job, open_ledger


@pytest.fixture
def step(github, repo):
    """Opens the ledger, which exists, as a new step would."""
    clock = Clock()

    def step(run=100, token=None, **more):
        return open_ledger(github.env(repo, token) | job(run, **more), clock)

    step(1).append(key="earlier")
    github.log.clear()
    return step


def spent(github):
    kinds = [request.kind for request in github.log]
    github.log.clear()
    return kinds


def test_claim_and_confirm_cost_a_read_and_a_write_each(github, step):
    step().claim(KEY)
    assert spent(github) == ["read", "mutation"]
    step().confirm(KEY, attempt=1, outcome="success")
    assert spent(github) == ["read", "mutation"]


def test_once_costs_four_requests_and_whatever_follows_costs_one(github, step):
    step().once(KEY, lambda dispatch: "job-1", lookup=never)
    assert spent(github) == ["read", "mutation", "read", "mutation"]
    step(101).once(KEY, never, lookup=never)
    step(102).status(key=KEY)
    step(103).log(key=KEY)
    assert spent(github) == ["read"] * 3


def test_a_retry_under_a_new_dispatch_key_costs_no_more(github, step):
    for attempt in (2, 3):
        failed_after_submission(step())
        github.log.clear()
        assert step().once(KEY, lambda dispatch: None, retry=True).dispatch_key == f"{KEY}:attempt-{attempt}"
        assert spent(github) == ["read", "mutation", "read", "mutation"]


@pytest.mark.parametrize("write", [1, 2])
@pytest.mark.parametrize(
    "fault", [faults.fail("502"), faults.fail("drop", landed=True), faults.late(after=1), faults.race()]
)
def test_once_rides_out_a_failed_write(github, step, fault, write):
    injection, effects = github.inject(fault, on="mutation", nth=write), []
    result = step().once(KEY, effects.append)
    assert (len(injection.hits), len(effects), result.claimed, result.status.sequence) == (1, 1, True, 2)


def test_a_claim_whose_fate_is_unknown_never_acts(github, step):
    github.inject(faults.fail("504", landed=True), on="mutation")
    github.inject(faults.fail("504"), on="read", nth=2, times=None)
    assert refusal("outcome_unknown", step().once, KEY, never).exit_status == 4


def test_a_twins_commit_is_not_taken_for_ours_though_it_comes_from_the_same_step(github, step):
    twins = []
    github.inject(faults.hook(before=lambda request: twins.append(step().claim(KEY))), on="mutation")
    github.inject(faults.fail("502"), on="mutation")
    assert (step().claim(KEY).outcome, twins[0].outcome) == ("in_progress", "claimed")


def test_only_a_completed_run_attempt_is_proof(github, repo, step):
    step().claim(KEY)
    assert step(101).claim(KEY, lookup=never).outcome == "in_progress"  # 404
    repo.set_run(100, 1, "in_progress")
    assert step(101).claim(KEY, lookup=never).outcome == "in_progress"
    repo.set_run(100, 1, "completed")
    blind = github.token(contents="write")
    assert step(101, blind).claim(KEY, lookup=never).outcome == "in_progress"
    assert [request.status for request in github.requests("/actions/runs/")] == [404, 200, 403]
    assert step(101).claim(KEY, lookup=lambda dispatch: False).attempt == 2


def test_of_32_twins_with_dropped_replies_one_acts_and_all_learn_its_id(github, repo, step):
    dropped = github.inject(faults.fail("drop", landed=True), on="mutation", chance=0.5, seed=1)
    together, effects = threading.Barrier(32), []

    def effect(dispatch):
        effects.append(dispatch)
        return "job-1"

    def twin(run):
        return Ledger(env=github.env(repo) | job(run)).once(KEY, effect)

    # Nobody's claim takes effect until all 32 have been sent.
    github.inject(faults.hook(before=lambda request: together.wait(120)), on="mutation", times=32)
    with ThreadPoolExecutor(32) as pool:
        results = list(pool.map(twin, range(100, 132)))

    assert len(dropped.hits) > 8
    assert len(effects) == 1
    assert sorted(result.outcome for result in results) == ["claimed", *["done"] * 31]
    assert {result.external_run_id for result in results} == {"job-1"}
