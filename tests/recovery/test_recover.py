import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger_action import Refused
from tests.dispatch.scenes import (
    HOUR,
    KEY,
    attempted,
    busy,
    commit,
    failed_after_submission,
    junk_record,
    never,
    records,
    refusal,
    times_out,
)
from tests.standin import faults
from tests.support import BRANCH


def nothing(dispatch):
    return False


def attention(result):
    return {run.key: run.attention for run in result.runs}


def test_it_finds_what_needs_attention_and_nothing_else(world):
    world.step().append(key="stalled", state="dispatched")
    world.step().once("final", lambda dispatch: None, final=True)
    world.step().append(key="cancelled", state="admitted cancelled")
    to_a_person = (
        "candidate_observed normalized verification_requested evidence_ready awaiting_human_decision"
    )
    world.step().append(key="with a maintainer", state=f"dispatched {to_a_person}")
    world.timeline.sleep(25 * HOUR)
    world.step().append(key="running", state="dispatched")
    world.step().append(key="broken")
    commit(world, junk_record("broken"))
    world.step(101).claim("alive")
    world.step(102).claim("dead")
    world.end(102)
    attempted(world.step(), times_out, "ambiguous")
    attempted(world.step(), busy, "refused")
    failed_after_submission(world.step(), "crashed")
    failed_after_submission(world.step(), "hopeless", retryable=False)
    commits = len(world.history.versions)

    error = refusal("needs_person", world.step(999).recover)

    assert attention(error.result) == {
        "stalled": "stalled",
        "broken": "inconsistent",
        "dead": "unknown",
        "ambiguous": "unknown",
        "refused": "retry",
        "crashed": "retry",
        "hopeless": "failed",
    }
    assert (error.exit_status, error.result.needs_person, len(world.history.versions)) == (3, 5, commits)


def test_a_live_owner_is_left_alone(world):
    world.step().claim(KEY)
    assert world.step(999).recover(lookup=never).count == 0


def test_it_adopts_what_is_found_and_closes_what_is_not_without_dispatching(world):
    found, lost = world.step().claim("found"), world.step().claim("lost")
    world.end()
    result = world.step(999).recover(lookup=lambda dispatch: dispatch.dispatch_key == "found" and "job-1")

    assert (result.adopted, result.closed, result.needs_person) == ([found.run_id], [lost.run_id], 0)
    assert {job["key"]: (job["attention"], job["external_run_id"]) for job in result.matrix["include"]} == {
        "found": (None, "job-1"),
        "lost": ("retry", None),
    }
    assert [record["event"]["trigger"] for record in records(world, "lost")] == ["issue", "recovery"]


def test_many_runs_share_one_question_about_their_owner_and_one_wait(world):
    for number in range(5):
        world.step().claim(f"job/{number}")
    world.end()
    world.timeline.sleep(20)
    recovery, began = world.step(999), world.now
    assert len(recovery.recover(lookup=nothing).closed) == 5
    assert (recovery.requests.count("owner"), world.now - began) == (1, 41)


def test_an_overdue_attempt_is_adopted_but_not_closed_while_its_owner_may_live(world):
    world.step().claim(KEY)
    world.timeline.sleep(7 * HOUR)
    assert refusal("needs_person", world.step(999).recover, lookup=nothing).result.closed == []
    assert world.step(999).recover(lookup=lambda dispatch: "job-1").adopted


def test_an_owner_that_finishes_during_the_scan_raises_no_alarm(world):
    world.step().claim(KEY)
    recovery = world.step(999)

    def ends_just_now(origin):
        world.step().confirm(KEY, attempt=1, outcome="success")
        world.end()
        return world.terminal().attempt_ended_at(origin)

    recovery.attempt_ended_at = ends_just_now
    assert recovery.recover().count == 0


def test_proof_about_one_owner_is_not_held_against_the_next(world):
    world.step().claim(KEY)
    world.end()
    recovery = world.step(999)

    def overtaken(origin):
        world.step(attempt=2).claim(KEY, lookup=nothing)
        return world.terminal().attempt_ended_at(origin)

    recovery.attempt_ended_at = overtaken
    assert recovery.recover(lookup=never).count == 0


def test_trouble_with_one_run_does_not_stop_the_others(world):
    for key in ("overtaken", "silent", "found"):
        attempted(world.step(), times_out, key)

    def lookup(dispatch):
        if dispatch.dispatch_key == "overtaken":
            world.step(101).once("overtaken", lambda dispatch: "job-2", lookup=nothing)
        return times_out(dispatch) if dispatch.dispatch_key == "silent" else "job-1"

    result = refusal("needs_person", world.step(999).recover, lookup=lookup).result
    assert attention(result) == {"overtaken": "unknown", "silent": "unknown", "found": None}
    assert any("may exist twice" in run.next_step for run in result.runs)


def test_a_lookup_is_asked_only_about_the_chosen_runs_and_not_in_a_dry_run(github, world, plant, step):
    for key, connector in [("a/1", "big"), ("a/2", "small"), ("b/1", "big")]:
        attempted(world.step(), times_out, key, connector=connector)
    plant(world)
    refusal("missing_option", step().recover, lookup=never)
    refusal("missing_option", step().recover, lookup=never, key_prefix="")
    dry = refusal("needs_person", step().recover, lookup=never, key_prefix="a/", dry_run=True).result
    assert (attention(dry).keys(), github.requests("write")) == ({"a/1", "a/2"}, [])

    asked = []
    step().recover(lookup=lambda dispatch: asked.append(dispatch.dispatch_key) or True, connector="big")
    assert sorted(asked) == ["a/1", "b/1"]


def test_an_operator_may_vouch_for_one_runs_owner(world, plant, step, clock):
    world.step().claim(KEY)
    plant(world)
    refusal("missing_option", step(999).recover, owner_gone=True)
    assert step(999).recover(key=KEY, lookup=nothing, owner_gone=True).closed
    assert sum(clock.sleeps) == 60


@pytest.mark.parametrize("answer", ["job-1", False])
def test_two_recoveries_at_once_write_one_record(github, repo, world, plant, step, clock, answer):
    world.step().claim(KEY)
    plant(world)
    repo.set_run(100, 1, "completed", at=clock.now)
    clock.now += HOUR
    together = threading.Barrier(2)
    github.inject(faults.hook(before=lambda request: together.wait(60)), on="mutation", times=2)

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda run: step(run).recover(lookup=lambda _: answer, key=KEY), [998, 999]))

    assert sorted(len(result.adopted + result.closed) for result in results) == [0, 1]
    assert (len(github.requests("mutation")), step().status(key=KEY).sequence) == (2, 2)


def test_a_key_with_no_run_is_refused_and_a_finished_one_is_not(step):
    step().once("final", lambda dispatch: None, final=True)
    assert step().recover(key="final").count == 0
    with pytest.raises(Refused) as refused:
        step().recover(key="fianl")
    assert refused.value.code == "unknown_run"


def test_a_retrys_dispatch_key_names_its_run(step):
    failed_after_submission(step())
    attempted(step(), times_out, retry=True)
    assert refusal("needs_person", step().recover, key=f"{KEY}:attempt-2").result.runs[0].key == KEY


def test_a_deleted_ledger_is_not_taken_for_one_where_all_is_well(step, repo, tmp_path):
    assert step().recover().count == 0
    step().append(key=KEY)
    step().recover(checkpoint=tmp_path / "checkpoint")
    repo.delete_branch(BRANCH)
    refusal("branch_deleted", step().list)
    refusal("branch_deleted", step().recover)
    refusal("branch_deleted", step().recover, checkpoint=tmp_path / "checkpoint")
