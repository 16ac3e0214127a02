from functools import partial

import pytest

from ledger_action.runs.filling import note_of
from tests.dispatch.scenes import (
    KEY,
    attempted,
    busy,
    commit,
    failed_after_submission,
    junk_record,
    lone_admission,
    records,
    refusal,
    times_out,
)
from tests.standin import accounts
from tests.support import open_ledger


@pytest.fixture
def resolve(world):
    return partial(world.step(999, actor="ann").resolve, KEY, attempt=1, reason="I looked")


def test_a_verdict_is_recorded_once_with_its_operator_and_reason(world, resolve):
    attempted(world.step(), times_out)
    for _ in range(2):
        assert resolve(as_="submitted", external_run_id="job-1").sequence == 3
    verdict = records(world)[-1]
    assert (verdict["event"]["actor"]["login"], verdict["event"]["trigger"]) == ("ann", "recovery")
    assert note_of(verdict) == "resolved as submitted: I looked"
    assert world.step(101).claim(KEY).external_run_id == "job-1"


def test_the_operator_is_whoever_pressed_the_button_or_owns_the_token(github, repo, step):
    step().claim(KEY)
    for env, verdict, login in [
        (github.env(repo, github.token("pat", login="ann")), "submitted", "ann"),
        (github.env(repo) | {"GITHUB_ACTOR": "ann", "GITHUB_TRIGGERING_ACTOR": "bob"}, "cancel", "bob"),
    ]:
        open_ledger(env).resolve(KEY, attempt=1, as_=verdict, reason="I looked")
        actor = step().log(key=KEY).records[-1]["event"]["actor"]
        assert actor == {"login": login, "github_actor_id": accounts.account(login)["id"]}


def test_not_submitted_needs_the_owner_gone_and_waits_out_settle(world, resolve):
    world.step().claim(KEY)
    assert "/actions/runs/100/attempts/1" in refusal("owner_not_gone", resolve, as_="not-submitted").message
    world.end()
    ended = world.now
    for _ in range(2):
        assert resolve(as_="not-submitted").sequence == 2
    assert 60 <= world.now - ended <= 61
    assert world.step(101).claim(KEY, max_attempts=1).attempt == 2


def test_not_submitted_is_dropped_if_the_run_moves_during_the_wait(world, resolve):
    world.step().claim(KEY)
    world.timeline.start(lambda: world.step().confirm(KEY, attempt=1, outcome="success"), after=30)
    refusal("run_moved", resolve, as_="not-submitted", owner_gone=True)
    refusal("already_submitted", resolve, as_="not-submitted", owner_gone=True)
    assert len(records(world)) == 2


def test_retry_grants_exactly_one_more_attempt(world, resolve):
    failed_after_submission(world.step(), retryable=False)
    for _ in range(2):
        assert resolve(as_="retry").sequence == 4
    error = refusal("effect_failed", world.step(101).once, KEY, busy, max_attempts=1)
    assert error.result.dispatch_key == f"{KEY}:attempt-2"
    refusal("cannot_claim", world.step(102).claim, KEY, max_attempts=1)


def test_retry_is_refused_while_the_effect_may_exist(world, resolve):
    world.step().claim(KEY)
    refusal("attempt_unsettled", resolve, as_="retry")
    refusal("submission_unknown", world.step().confirm, KEY, attempt=1, outcome="failure")
    refusal("attempt_unsettled", resolve, as_="retry")


def test_cancel_ends_the_run(world, resolve):
    attempted(world.step(), times_out)
    for _ in range(2):
        status = resolve(as_="cancel")
        assert (status.terminal, status.sequence, status.attention) == (True, 3, None)


@pytest.mark.parametrize("verdict", ["not-submitted", "retry", "cancel"])
def test_a_verdict_on_one_attempt_never_lands_on_the_next(world, resolve, verdict):
    attempted(world.step(), busy)
    world.step(101).claim(KEY)
    refusal("stale_attempt", resolve, as_=verdict, owner_gone=True)
    refusal("missing_option", resolve, as_=verdict, owner_gone=True, attempt=None)
    assert len(records(world)) == 3


@pytest.mark.parametrize(("verdict", "outcome"), [("submitted", "done"), ("not-submitted", "claimed")])
def test_a_lone_admission_can_be_settled(world, resolve, verdict, outcome):
    commit(world, lone_admission())
    refusal("unknown_attempt", resolve, as_=verdict, owner_gone=True, attempt=2)
    assert resolve(as_=verdict, owner_gone=True, attempt=None).run_id == "theirs/1"
    assert world.step().claim(KEY).outcome == outcome


@pytest.mark.parametrize("verdict", ["not-submitted", "retry"])
def test_no_verdict_leads_past_a_human_gate(world, resolve, verdict):
    world.step().append(key=KEY, state="admitted", routing={"authority_mode": "human_required"})
    refusal("unknown_attempt", resolve, as_=verdict, owner_gone=True)


@pytest.mark.parametrize(
    ("code", "given"),
    [
        ("missing_option", {"reason": " "}),
        ("secret_detected", {"reason": "used ghp_" + "a1B2" * 9}),
        ("invalid_option", {"as_": "maybe"}),
        ("invalid_option", {"external_run_id": ""}),
        ("invalid_option", {"as_": "cancel", "external_run_id": "job-1"}),
    ],
)
def test_bad_input_records_nothing(world, resolve, code, given):
    world.step().claim(KEY)
    refusal(code, resolve, **{"as_": "submitted", **given})
    assert len(records(world)) == 1


def test_an_inconsistent_run_is_refused_before_any_wait(world, resolve):
    world.step().claim(KEY)
    commit(world, junk_record())
    began = world.now
    refusal("inconsistent_run", resolve, as_="not-submitted", owner_gone=True)
    assert world.now == began
