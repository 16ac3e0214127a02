"""`once` with a function as its effect."""

import shlex
import sys
from uuid import UUID

import pytest

from ledger_action import Dispatch, Ledger, Memory, NotSubmitted, Submitted
from tests.dispatch.scenes import KEY, attempted, busy, failed_after_submission, never, refusal, times_out
from tests.simulation.store import Network


def test_the_intent_is_stored_before_the_effect_and_a_duplicate_learns_the_id(world):
    def effect(dispatch):
        status = world.terminal().status(key=KEY)
        assert status.submission == "not_submitted"
        assert dispatch == Dispatch(KEY, status.run_id, 1)
        return "job-1"

    first, second = world.step().once(KEY, effect), world.step(101).once(KEY, never)
    assert (first.outcome, first.claimed, first.done, first.external_run_id) == (
        "claimed",
        True,
        True,
        "job-1",
    )
    assert (second.outcome, second.claimed, second.done, second.external_run_id) == (
        "done",
        False,
        True,
        "job-1",
    )


@pytest.mark.parametrize(
    ("returned", "ids"),
    [
        (None, (None, None)),
        (True, (None, None)),
        (42, ("42", None)),
        (Submitted("r", "s"), ("r", "s")),
        (UUID(int=1), (str(UUID(int=1)), None)),
    ],
)
def test_what_a_function_may_return(world, returned, ids):
    result = world.step().once(KEY, lambda dispatch: returned)
    assert (result.done, result.external_run_id, result.external_session_id) == (True, *ids)


@pytest.mark.parametrize("returned", ["", "null", False, TimeoutError(), "x" * 257, "ghp_" + "a1B2" * 9])
def test_a_doubtful_result_is_ambiguous(world, returned):
    result = refusal("submission_unknown", world.step().once, KEY, lambda dispatch: returned).result
    assert (result.done, result.external_run_id, result.status.submission) == (False, None, "ambiguous")


def test_a_coroutine_that_never_ran_is_not_green(world):
    async def effect(dispatch):
        pass

    refusal("effect_failed", world.step().once, KEY, effect)


def test_an_async_generator_that_never_ran_is_not_green(world):
    async def effect(dispatch):
        yield

    refusal("effect_failed", world.step().once, KEY, effect)


def test_not_submitted_means_the_same_returned_as_raised(world):
    refusal("effect_failed", world.step().once, KEY, lambda dispatch: NotSubmitted("busy"))
    assert world.step(101).once(KEY, lambda dispatch: None).attempt == 2


def test_a_lookup_may_answer_with_a_uuid(world):
    attempted(world.step(), times_out)
    found = world.step(101).once(KEY, never, lookup=lambda dispatch: UUID(int=1))
    assert found.external_run_id == str(UUID(int=1))


def test_the_text_false_does_not_lift_a_guard(world):
    failed_after_submission(ledger := world.step())
    refusal("invalid_option", ledger.once, KEY, never, retry="false")
    refusal("invalid_option", ledger.claim, KEY, retry="false")
    refusal("invalid_option", Ledger(local="unused").recover, key=KEY, owner_gone="false")
    refusal("invalid_option", ledger.resolve, KEY, attempt=1, as_="cancel", reason="x", owner_gone="false")
    refusal("invalid_option", ledger.widen, yes="no")
    refusal("invalid_option", Ledger, local="unused", recreate="false")


@pytest.mark.parametrize("time", ["5m", -1, float("nan")])
def test_a_time_must_be_a_number_of_seconds(world, time):
    ledger = world.step()
    for call, options in [
        (Ledger, {"local": "unused", "timeout": time}),
        (ledger.list, {"older_than": time}),
        (ledger.list, {"newer_than": time}),
        (ledger.resolve, {"key": KEY, "as_": "not-submitted", "reason": "x", "settle": time}),
        (Memory, {"id": "notes", "local": "unused", "timeout": time}),
        (Memory("notes", local="unused", level="none").restore, {"max_age": time}),
    ]:
        assert "seconds" in refusal("invalid_option", call, **options).message


def test_an_exception_is_ambiguous_and_is_kept_as_the_cause(world):
    error = refusal("submission_unknown", world.step().once, KEY, times_out)
    assert isinstance(error.__cause__, TimeoutError)
    assert (error.exit_status, error.result.status.state) == (3, "dispatched")
    assert error.result.status.failures[0].classification == "recovery_required"
    refusal("submission_unknown", world.step(101).once, KEY, never)


def test_a_definite_failure_exits_1_and_may_be_for_good(world):
    def forbidden(dispatch):
        raise NotSubmitted("no such project", retryable=False)

    error = refusal("effect_failed", world.step().once, KEY, forbidden)
    assert (error.exit_status, error.result.status.state) == (1, "attempt_failed")
    assert "no such project" in error.message
    refusal("cannot_claim", world.step(101).once, KEY, never)


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), SystemExit(2)])
def test_a_stop_is_recorded_and_then_goes_on_its_way(world, stop):
    def effect(dispatch):
        raise stop

    with pytest.raises(type(stop)):
        world.step().once(KEY, effect)
    assert world.terminal().status(key=KEY).submission == "ambiguous"


def test_an_effect_that_exits_0_midway_does_not_turn_the_caller_green(world):
    refusal("submission_unknown", world.step().once, KEY, lambda dispatch: sys.exit(0))


def test_a_cancellation_just_after_the_effect_does_not_lose_its_id(world):
    caller = world.step()

    def cancelled_once(kind, answer):
        del caller.request
        raise KeyboardInterrupt

    def effect(dispatch):
        caller.request = cancelled_once
        return "job-1"

    with pytest.raises(KeyboardInterrupt):
        caller.once(KEY, effect)
    assert world.terminal().status(key=KEY).external_run_id == "job-1"


def test_a_cancellation_is_not_held_up_by_an_outage(world):
    def effect(dispatch):
        world.network = Network(lost=1)
        raise KeyboardInterrupt

    began = world.now
    with pytest.raises(KeyboardInterrupt):
        world.step().once(KEY, effect)
    assert world.now - began < 7.5  # simulated; the runner's next signal comes then


def test_an_effect_that_cannot_be_recorded_is_red_and_says_how_to_record_it(world):
    def effect(dispatch):
        world.network = Network(lost=1)
        return "job 1"

    error = refusal("unreachable", world.step().once, KEY, effect)
    assert (error.result.done, error.result.external_run_id) == (False, "job 1")
    assert shlex.split(error.message.partition("run confirm with")[2]) == [
        *("--run-id", error.result.run_id, "--attempt", "1"),
        *("--outcome", "success", "--external-run-id", "job 1"),
    ]


def test_a_doubtful_effect_under_a_newer_attempt_needs_a_person(world):
    def overtaken(dispatch):
        world.terminal().resolve(KEY, attempt=1, as_="not-submitted", reason="in haste", owner_gone=True)
        world.step(101).claim(KEY)
        raise TimeoutError

    assert refusal("stale_attempt", world.step().once, KEY, overtaken).exit_status == 3


def test_a_slow_owner_is_green_if_its_effect_was_recorded_for_it(world):
    def overtaken(dispatch):
        world.step(101).append(key=KEY, external_run_id="job-1", state="attempt_failed", retryable=True)
        failed_after_submission(world.step(102))
        return "job-1"

    result = world.step().once(KEY, overtaken)
    assert (result.done, result.attempt, result.external_run_id) == (True, 1, "job-1")


def slowly(world, effect):
    def slow(dispatch):
        world.timeline.sleep(40)
        return effect(dispatch)

    world.timeline.start(lambda: attempted(world.step(), slow))
    world.timeline.sleep(1)


def test_a_twin_waits_for_the_owner_and_learns_its_id(world):
    slowly(world, lambda dispatch: "job-1")
    assert world.step(101).once(KEY, never).external_run_id == "job-1"


def test_a_waiting_twin_takes_over_after_a_definite_failure(world):
    slowly(world, busy)
    assert world.step(101).once(KEY, lambda dispatch: "job-2").attempt == 2


def test_a_twin_gives_up_after_wait_having_spent_few_requests(world):
    world.step().claim(KEY)
    twin, began = world.step(101), world.now
    error = refusal("still_in_progress", twin.once, KEY, never, lookup=never)
    assert (error.exit_status, error.result.outcome) == (3, "in_progress")
    assert world.now - began == pytest.approx(300)
    assert twin.requests.count("read") < 27
    assert twin.requests.count("owner") <= 21


def test_an_old_read_does_not_turn_the_next_step_red(world):
    def effect(dispatch):
        world.timeline.sleep(5)
        return "job-1"

    world.step(step="first").once(KEY, effect)
    world.network = Network(stale=1, staleness=1)
    assert world.step(step="second").once(KEY, never).done


def test_there_must_be_something_to_run(world):
    refusal("missing_option", world.step().once, KEY, " ")
    assert not world.history.versions
