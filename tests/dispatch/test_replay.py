"""A re-run neither repeats nor trips, and a real second occurrence is kept."""

import pytest

from ledger_action.runs.origin import Origin, parse_event_id
from tests.dispatch.scenes import KEY, records, refusal

POLL = {"key": KEY, "note": "still running"}
FAILURE = {"key": KEY, "state": "attempt_failed", "retryable": True}


@pytest.fixture(autouse=True)
def _dispatched(world):
    world.step(1).append(key=KEY, state="dispatched")


def outcomes(ledger, *drafts):
    return [record.outcome for record in ledger.append(*drafts).records]


def test_a_rerun_replays_even_after_the_run_has_moved_on(world):
    draft = {"key": KEY, "state": "candidate_observed normalized", "if_state": "dispatched"}
    world.step().append(draft)
    world.step(101).append(key=KEY, state="verification_requested")
    assert outcomes(world.step(attempt=2, runner="two"), draft) == ["replayed", "replayed"]


@pytest.mark.parametrize(
    "caller",
    [
        {},
        {"run": 101, "attempt": 2},
        {"attempt": 2, "step": "other"},
        {"attempt": 2, "name": "other"},
        {"attempt": 2, "env": {"LEDGER_JOB_INDEX": "3"}},
    ],
    ids=["the same attempt", "another run", "another step", "another job", "another leg"],
)
def test_the_same_words_from_anywhere_else_are_a_second_occurrence(world, caller):
    world.step().append(POLL)
    assert outcomes(world.step(**caller), POLL) == ["appended"]


def test_each_earlier_record_stands_for_one_draft(world):
    world.step().append(POLL)
    assert outcomes(world.step(attempt=2), POLL, POLL, POLL | {"note": "other"}) == [
        "replayed",
        *["appended"] * 2,
    ]


def test_the_same_words_about_a_later_ledger_attempt_are_news(world):
    world.step().append(POLL, FAILURE)
    world.step(attempt=2, step="dispatch").once(KEY, lambda dispatch: "job-2", retry=True)
    assert outcomes(world.step(attempt=2), POLL) == ["appended"]


def test_a_draft_that_names_its_attempt_is_replayed_after_the_next_has_begun(world):
    world.step().append(FAILURE | {"attempt": 1})
    world.step(101).once(KEY, lambda dispatch: "job-2", retry=True)
    assert outcomes(world.step(attempt=2), FAILURE | {"attempt": 1}) == ["replayed"]


def test_a_rerun_of_a_job_that_failed_one_attempt_and_began_the_next(world):
    drafts = FAILURE, {"key": KEY, "state": "dispatched"}
    world.step().append(*drafts)
    assert outcomes(world.step(attempt=2), *drafts) == ["replayed", "replayed"]


def test_a_given_event_id_is_replay_safe_from_anywhere_on_the_fields_given(world):
    draft = {"key": KEY, "event_id": "delivery-1", "state": "candidate_observed", "note": "seen"}
    world.step().append(draft)
    world.timeline.sleep(60)
    assert outcomes(world.terminal(), draft, {"key": KEY, "event_id": "delivery-1"}) == ["replayed"] * 2
    refusal("duplicate_event_id", world.terminal().append, draft | {"state": "cancelled"})
    refusal("duplicate_event_id", world.terminal().append, draft | {"note": "other"})
    assert len(records(world)) == 2


def test_an_event_id_keeps_its_owner_whatever_the_length_of_the_names():
    origin = Origin("0" * 8, "o" * 39 + "/" + "r" * 60, 99_999_999_999, 50, "j" * 100, "1" * 6)
    event_id = origin.event_id("2" * 10, "3" * 16, 2500)
    read, fingerprint = parse_event_id(event_id)
    assert (len(event_id), fingerprint, read.repository) == (192, "2" * 10, origin.repository)
    assert read.is_same_job(origin)


def test_a_rerun_that_does_the_work_again_opens_an_attempt_by_naming_it(world):
    def report(rerun, step, **draft):
        return outcomes(world.step(attempt=rerun, step=step), {"key": "build", "attempt": rerun, **draft})

    report(1, "start", state="dispatched")
    report(1, "failed", state="attempt_failed", retryable=True)
    assert report(2, "start", state="dispatched") == ["appended"]
    assert report(2, "passed", state="candidate_observed") == ["appended"]
