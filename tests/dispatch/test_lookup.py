"""Owners, and when "not found" may be believed."""

import pytest

from ledger_action import Dispatch, Submitted
from ledger_action.runs import settlement
from tests.dispatch.scenes import (
    HOUR,
    KEY,
    attempted,
    busy,
    failed_after_submission,
    never,
    refusal,
    times_out,
)


def nothing(dispatch):
    return False


@pytest.fixture
def claimed(world):
    world.step().claim(KEY)


@pytest.fixture
def abandoned(world, claimed):
    world.end()
    world.timeline.sleep(HOUR)


@pytest.mark.parametrize("successor", [{"attempt": 2, "runner": "two"}, {"step": "later"}])
def test_a_rerun_or_a_later_step_proves_the_owner_gone_without_the_actions_api(world, claimed, successor):
    world.shows_runs = False
    refusal("submission_unknown", world.step(**successor).claim, KEY)
    assert world.step(**successor).claim(KEY, lookup=nothing).attempt == 2


@pytest.mark.parametrize(
    "twin",
    [{"run": 101}, {"run": 101, "attempt": 2}, {"runner": "two", "step": "later"}, {"name": "other"}, {}],
    ids=["another run", "its re-run", "another runner", "another job", "the same step"],
)
def test_a_twin_proves_nothing(world, claimed, twin):
    assert world.step(**twin).claim(KEY, lookup=never).outcome == "in_progress"


def test_a_completed_run_attempt_proves_the_owner_gone(world, abandoned):
    ticket = world.step(101).claim(KEY, lookup=nothing)
    closed, opened = ticket.status.attempts
    assert (closed.submission_state, closed.failure.code) == ("definite_failure", "submission.not_found")
    assert (opened.reason, opened.dispatch_key) == ("recovery", KEY)


def test_the_owners_own_word_proves_it_gone(world):
    attempted(world.step(), times_out)
    assert world.step(101).claim(KEY, lookup=nothing).attempt == 2


def test_another_jobs_word_does_not(world, claimed):
    refusal("submission_unknown", world.step(101).confirm, KEY, attempt=1, outcome="failure")
    assert (
        refusal("submission_unknown", world.step(102).claim, KEY, lookup=nothing).result.status.sequence == 2
    )


def test_neither_time_nor_a_hidden_run_proves_it_but_found_still_counts(world, abandoned):
    world.shows_runs = False
    world.timeline.sleep(1000 * HOUR)
    assert (
        refusal("submission_unknown", world.step(101).claim, KEY, lookup=nothing).result.status.sequence == 1
    )
    assert world.step(101).claim(KEY, lookup=lambda dispatch: "job-1").done


def test_a_process_at_a_terminal_is_not_proved_gone_by_the_next(world):
    world.terminal().claim(KEY)
    assert world.terminal().claim(KEY, lookup=never).outcome == "in_progress"


def test_proof_about_one_owner_is_not_held_against_the_next(world, abandoned):
    def overtaken(dispatch):
        world.step(102).claim(KEY, lookup=nothing)
        return False

    ticket = world.step(101).claim(KEY, lookup=overtaken)
    assert (ticket.outcome, ticket.attempt, ticket.status.submission) == ("in_progress", 2, "not_submitted")


@pytest.mark.parametrize(("ago", "asked_after"), [(1, [0, 60]), (45, [0, 16]), (61, [0])])
def test_not_found_counts_only_from_settle_after_the_owners_end(world, claimed, ago, asked_after):
    world.end()
    world.timeline.sleep(ago)
    began, asked = world.now, []
    assert (
        world.step(101).claim(KEY, lookup=lambda dispatch: asked.append(world.now - began) or False).claimed
    )
    assert asked == asked_after


def test_a_lookup_that_began_too_early_is_repeated_however_long_it_took(world, claimed):
    world.end()
    answers = [False, "job-1"]

    def slow(dispatch):
        world.timeline.sleep(100)
        return answers.pop(0)

    assert world.step(101).once(KEY, never, lookup=slow).external_run_id == "job-1"


def test_not_found_is_dropped_if_the_run_has_moved(world, abandoned):
    def overtaken(dispatch):
        world.step(102).confirm(KEY, attempt=1, outcome="success", external_run_id="job-1")
        return False

    result = world.step(101).once(KEY, never, lookup=overtaken)
    assert (result.external_run_id, result.status.failures) == ("job-1", [])


def test_found_is_written_even_if_the_attempt_was_closed_meanwhile(world, abandoned):
    def overtaken(dispatch):
        world.step(102).recover(lookup=nothing)
        return Submitted(external_session_id="s-1")

    result = world.step(101).once(KEY, never, lookup=overtaken)
    assert (result.outcome, result.attempt, result.external_session_id) == ("done", 1, "s-1")


def test_found_under_a_newer_attempt_needs_a_person(world, abandoned):
    def overtaken(dispatch):
        world.step(102).once(KEY, lambda dispatch: "job-2", lookup=nothing)
        return "job-1"

    assert refusal("attempt_superseded", world.step(101).once, KEY, never, lookup=overtaken).exit_status == 3


@pytest.mark.parametrize(
    "lookup", [times_out, *(lambda _, said=said: said for said in (None, "", 0, [], {}))]
)
def test_any_other_answer_leaves_the_run_unknown(world, abandoned, lookup):
    assert refusal("submission_unknown", world.step(101).once, KEY, never, lookup=lookup).result.attempt == 1


def test_attempts_that_were_not_found_do_not_count_toward_max_attempts(world):
    for run in range(100, 104):
        attempted(world.step(run), times_out, lookup=nothing, max_attempts=1)
    attempted(world.step(104), busy, lookup=nothing, max_attempts=1)
    assert refusal("cannot_claim", world.step(105).claim, KEY, max_attempts=1).result.attempt == 5


def test_an_attempt_that_turns_up_after_all_counts_toward_max_attempts(world, abandoned):
    world.step(101).recover(lookup=nothing)
    world.step(102).confirm(KEY, attempt=1, outcome="success")
    world.step(102).append(key=KEY, state="attempt_failed", retryable=True)
    refusal("cannot_claim", world.step(103).claim, KEY, retry=True, max_attempts=1)


def test_attempts_that_were_not_found_end_when_the_run_is_full(world, monkeypatch):
    monkeypatch.setattr(settlement, "MAX_RUN_RECORDS", 3)
    attempted(world.step(), times_out)
    refusal("too_large", world.step(101).once, KEY, never, lookup=nothing)


def test_a_lookup_gets_what_was_recorded_on_its_attempt(world):
    failed_after_submission(world.step())
    attempted(world.step(101), times_out, retry=True)
    asked = []
    result = world.step(102).once(KEY, never, lookup=lambda dispatch: asked.append(dispatch) or True)
    assert asked == [Dispatch(f"{KEY}:attempt-2", result.run_id, 2)]


def test_one_provider_is_not_asked_about_anothers_attempt(world):
    attempted(world.step(), times_out, connector="first")
    refusal("submission_unknown", world.step(101).once, KEY, never, lookup=nothing, connector="second")
    assert world.step(101).claim(KEY, lookup=nothing, connector="first").claimed
