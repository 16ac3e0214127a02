import pytest

from tests.dispatch.scenes import KEY, records, refusal


@pytest.fixture
def owner(world):
    """A later step of the job that holds attempt 1."""
    world.step(step="claim").claim(KEY)
    return world.step(step="confirm")


def close_as_not_found(world):
    world.terminal().resolve(KEY, attempt=1, as_="not-submitted", reason="not there", owner_gone=True)


def test_success_is_submitted_and_saying_it_again_adds_nothing(world, owner):
    for _ in range(2):
        status = owner.confirm(KEY, attempt=1, outcome="success", external_run_id="job-1")
        assert (status.submission, status.external_run_id, status.sequence) == ("submitted", "job-1", 2)


def test_skipped_is_a_retryable_definite_failure(world, owner):
    status = owner.confirm(KEY, attempt=1, outcome="skipped")
    assert (status.state, status.submission) == ("attempt_failed", "definite_failure")
    assert world.step(101).claim(KEY).attempt == 2


@pytest.mark.parametrize(
    "report",
    [{"outcome": "failure"}, {"outcome": "cancelled"}, {"outcome": "success", "external_run_id": ""}],
)
def test_any_other_end_is_ambiguous(owner, report):
    error = refusal("submission_unknown", owner.confirm, KEY, attempt=1, **report)
    assert (error.exit_status, error.result.state, error.result.submission) == (3, "dispatched", "ambiguous")
    assert [failure.classification for failure in error.result.failures] == ["recovery_required"]


@pytest.mark.parametrize("twin", [{"run": 101}, {"runner": "two"}, {"name": "other"}, {"attempt": 2}])
def test_only_the_owners_job_can_say_skipped(world, owner, twin):
    refusal("not_owner", world.step(**twin).confirm, KEY, attempt=1, outcome="skipped")
    assert len(records(world)) == 1


@pytest.mark.parametrize("outcome", ["skipped", "failure"])
def test_a_submission_is_never_taken_back(owner, outcome):
    owner.confirm(KEY, attempt=1, outcome="success")
    assert owner.confirm(KEY, attempt=1, outcome=outcome).submission == "submitted"


def test_skipped_does_not_clear_an_ambiguous_attempt(owner):
    refusal("submission_unknown", owner.confirm, KEY, attempt=1, outcome="failure")
    refusal("submission_unknown", owner.confirm, KEY, attempt=1, outcome="skipped")


def test_a_late_submission_reopens_a_closed_attempt(world, owner):
    close_as_not_found(world)
    status = owner.confirm(KEY, attempt=1, outcome="success", external_run_id="job-1")
    assert (status.state, status.submission, len(status.attempts)) == ("dispatched", "submitted", 1)
    assert world.step(101).claim(KEY).done


def test_an_owner_that_was_taken_for_gone_makes_its_attempt_unknown_again(world, owner):
    close_as_not_found(world)
    refusal("submission_unknown", owner.confirm, KEY, attempt=1, outcome="failure")
    refusal("submission_unknown", world.step(101).claim, KEY)


def test_an_owner_that_repeats_itself_does_not_undo_the_verdict(world, owner):
    refusal("submission_unknown", owner.confirm, KEY, attempt=1, outcome="failure")
    close_as_not_found(world)
    assert owner.confirm(KEY, attempt=1, outcome="failure").submission == "definite_failure"


def test_a_late_submission_under_a_newer_attempt_names_both_ids(world, owner):
    close_as_not_found(world)
    world.step(101).once(KEY, lambda dispatch: "job-2")
    late = {"attempt": 1, "outcome": "success"}

    error = refusal("attempt_superseded", owner.confirm, KEY, **late, external_run_id="job-1")
    assert error.exit_status == 3
    assert "'job-1'" in error.message
    assert "'job-2'" in error.message
    refusal("attempt_superseded", owner.confirm, KEY, **late)
    # The provider honoured the key, so there is just the one effect.
    assert owner.confirm(KEY, **late, external_run_id="job-2").sequence == 4


def test_a_submission_is_recorded_in_a_cancelled_run(world, owner):
    world.terminal().resolve(KEY, attempt=1, as_="cancel", reason="not needed")
    status = owner.confirm(KEY, attempt=1, outcome="success", external_run_id="job-1")
    assert (status.state, status.external_run_id) == ("cancelled", "job-1")


def test_bad_input_is_refused_by_name(world, owner):
    refusal("unknown_run", owner.confirm, "triage/issue-8", attempt=1, outcome="success")
    refusal("unknown_attempt", owner.confirm, KEY, attempt=2, outcome="success")
    refusal("invalid_option", owner.confirm, KEY, attempt=1, outcome="")
    owner.confirm(KEY, attempt=1, outcome="skipped")
    world.step(101).claim(KEY)
    refusal("stale_attempt", owner.confirm, KEY, attempt=1, outcome="failure")
    assert len(records(world)) == 3


def test_an_attempt_may_be_given_as_digits(owner):
    assert owner.confirm(KEY, attempt="1", outcome="success").submission == "submitted"
    assert owner.resolve(KEY, attempt="1", as_="cancel", reason="unwanted").state == "cancelled"


@pytest.mark.parametrize("attempt", [0, -1, None, "", True, 1.5])
def test_what_is_no_attempt_number_is_refused_as_such(owner, attempt):
    refusal("invalid_option", owner.confirm, KEY, attempt=attempt, outcome="success")
