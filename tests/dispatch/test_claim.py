"""The claim table, row by row."""

import pytest

from ledger_action.runs import layout
from tests.dispatch.scenes import (
    HOUR,
    KEY,
    attempted,
    busy,
    commit,
    failed_after_submission,
    junk_record,
    lone_admission,
    never,
    records,
    refusal,
    times_out,
)
from tests.simulation.world import World


def outcome_of(code, ledger, **options):
    error = refusal(code, ledger.claim, KEY, **options)
    assert (error.exit_status, error.result.claimed, error.result.done) == (3, False, False)
    return error.result.outcome


def test_a_claim_commits_the_admission_and_the_intent_together(world):
    ticket = world.step().claim(KEY)

    assert (ticket.outcome, ticket.claimed, ticket.done) == ("claimed", True, False)
    assert (ticket.attempt, ticket.dispatch_key, ticket.status.state) == (1, KEY, "dispatched")
    assert ticket.status.submission == "not_submitted"
    assert ticket.status.owner_url == "https://github.com/octo-org/widgets/actions/runs/100/attempts/1"
    root, intent = world.history.versions
    assert intent.folders.keys() - root.folders.keys() == {
        "admissions",
        layout.run_folder(ticket.run_id, wide=False),
    }


@pytest.mark.parametrize("states", ["admitted cancelled", "previewed admission_blocked"])
def test_a_cancelled_or_blocked_run_fails_and_points_to_a_new_key(world, states):
    world.step().append(key=KEY, state=states)
    assert outcome_of("cannot_claim", world.step(101)) == "failed"
    assert "new key" in refusal("cannot_claim", world.step(101).once, KEY, never).message


def test_an_inconsistent_run_fails_even_if_it_was_submitted(world):
    world.step().append(key=KEY, state="dispatched")
    commit(world, junk_record())
    assert outcome_of("cannot_claim", world.step(101)) == "failed"


def test_an_ambiguous_attempt_is_unknown_whatever_the_caller_allows(world):
    attempted(world.step(), times_out)
    assert outcome_of("submission_unknown", world.step(101), retry=True, max_attempts=9) == "unknown"


def test_an_unconfirmed_attempt_that_is_marked_failed_is_unknown(world):
    world.step().claim(KEY)
    world.step(101).append(key=KEY, state="attempt_failed", retryable=True)
    assert outcome_of("submission_unknown", world.step(102), retry=True) == "unknown"


def test_an_attempt_with_no_submission_state_is_unconfirmed(world):
    elsewhere = World()
    elsewhere.step().append(key=KEY, state="dispatched")
    world.step().append(records(elsewhere)[0] | {"provider": None})
    assert world.step(101).claim(KEY).outcome == "in_progress"


def test_an_unconfirmed_attempt_is_in_progress_until_grace_is_over(world):
    world.step().claim(KEY)
    world.timeline.sleep(6 * HOUR - 1)
    twin = world.step(101).claim(KEY)
    assert (twin.outcome, twin.claimed, twin.done) == ("in_progress", False, False)
    assert outcome_of("submission_unknown", world.step(101), grace=HOUR) == "unknown"
    world.timeline.sleep(2)
    assert outcome_of("submission_unknown", world.step(101)) == "unknown"


def test_an_admission_with_no_record_is_in_progress_until_grace_is_over(world):
    commit(world, lone_admission())
    assert world.step().claim(KEY).outcome == "in_progress"
    world.timeline.sleep(7 * HOUR)
    assert outcome_of("submission_unknown", world.step(), lookup=never) == "unknown"


@pytest.mark.parametrize("mode", ["deterministic", "agent_candidate"])
def test_an_admitted_run_is_claimed(world, mode):
    world.step().append(key=KEY, state="admitted", routing={"authority_mode": mode})
    assert world.step(101).claim(KEY).claimed


@pytest.mark.parametrize("mode", ["human_gate_then_agent", "human_required"])
def test_a_human_gate_holds_until_it_is_lifted_as_the_message_says(world, mode):
    world.step().append(key=KEY, state="admitted", routing={"authority_mode": mode})
    assert "agent_candidate" in refusal("cannot_claim", world.step(101).claim, KEY).message
    lifted = {"routing": {"authority_mode": "agent_candidate"}}
    refusal("cannot_claim", world.step(101).claim, KEY, **lifted)
    world.step(102).append(key=KEY, **lifted)
    assert world.step(101).claim(KEY).claimed


@pytest.mark.parametrize("state", ["proposed", "previewed"])
def test_a_run_that_is_not_admitted_yet_fails(world, state):
    world.step().append(key=KEY, state=state)
    assert outcome_of("cannot_claim", world.step(101)) == "failed"


def test_an_admission_that_is_slow_to_show_gets_a_second_look(world):
    world.step().append(key=KEY, state="previewed")
    world.timeline.start(lambda: world.step().append(key=KEY, state="admitted"), after=0.5)
    assert world.step(101).claim(KEY).claimed


def test_definite_failures_are_retried_under_one_dispatch_key_up_to_max_attempts(world):
    for run in (100, 101, 102):
        refusal("effect_failed", world.step(run).once, KEY, busy)
    assert "resolve" in refusal("cannot_claim", world.step(103).claim, KEY).message

    ticket = world.step(103).claim(KEY, max_attempts=4)
    assert ticket.attempt == 4
    assert [(each.dispatch_key, each.reason) for each in ticket.status.attempts] == [
        (KEY, "initial"),
        *[(KEY, "retry")] * 3,
    ]


def test_work_that_the_provider_accepted_is_retried_only_on_request_and_under_a_new_dispatch_key(world):
    failed_after_submission(world.step())
    assert "pass retry" in refusal("cannot_claim", world.step(101).claim, KEY).message

    attempted(world.step(101), busy, retry=True)
    ticket = world.step(102).claim(KEY)
    assert [each.dispatch_key for each in ticket.status.attempts] == [KEY, *[f"{KEY}:attempt-2"] * 2]
    assert ticket.external_run_id is None


def test_retry_is_bound_by_max_attempts(world):
    failed_after_submission(world.step())
    assert outcome_of("cannot_claim", world.step(101), retry=True, max_attempts=1) == "failed"


def test_retry_does_not_overrule_a_failure_for_good(world):
    failed_after_submission(world.step(), retryable=False)
    assert outcome_of("cannot_claim", world.step(101), retry=True) == "failed"


@pytest.mark.parametrize("later", ["", "candidate_observed", "candidate_observed normalized"])
def test_a_submitted_run_is_done_with_its_ids(world, later):
    world.step().append(key=KEY, state=f"dispatched {later}", external_run_id="r", external_job_id="j")
    ticket = world.step(101).claim(KEY, retry=True)
    assert (ticket.outcome, ticket.claimed, ticket.done) == ("done", False, True)
    assert (ticket.external_run_id, ticket.external_session_id, ticket.external_job_id) == ("r", None, "j")


def test_a_claims_draft_cannot_make_a_retry_reuse_an_attempt(world):
    attempted(world.step(), busy, draft={"attempt": 1})
    ticket = world.step(101).claim(KEY, draft={"attempt": 1})
    assert ticket.attempt == 2
    assert "/runs/101/" in ticket.status.owner_url


def test_a_retry_from_a_later_commit_keeps_the_runs_identity(world):
    attempted(world.step(), busy, source_revision="c" * 40)
    assert world.step(101).claim(KEY, source_revision="d" * 40).status.source_revision == "c" * 40


def test_only_a_request_that_the_caller_gave_can_conflict(world):
    world.step().once(KEY, lambda dispatch: "job-1", request='{"a": 1, "b": 2}')
    assert world.step(101).claim(KEY).done
    assert world.step(101).claim(KEY, request={"b": 2, "a": 1}).done
    refusal("admission_conflict", world.step(101).once, KEY, never, request={"a": 2})


def test_another_repositorys_key_is_a_conflict_and_never_done(world):
    world.step().once(KEY, lambda dispatch: "job-1")
    neighbour = world.step(101, env={"GITHUB_REPOSITORY": "octo-org/gadgets"})
    assert "octo-org/widgets" in refusal("admission_conflict", neighbour.claim, KEY).message


def test_a_run_that_idkmesh_opened_costs_one_more_read(world):
    world.step().append({"key": KEY, "run_id": "theirs/1", "state": "dispatched"})
    twin = world.step(101)
    assert twin.claim(KEY).run_id == "theirs/1"
    assert twin.requests == ["read", "read"]


@pytest.mark.parametrize("key", ["", "  ", "issue-", "triage/", "pr:", "a\nb", "k" * 241])
def test_a_key_that_came_out_wrong_is_refused(world, key):
    refusal("invalid_key", world.step().once, key, never)
    assert not world.history.versions


def test_the_longest_key_leaves_room_for_a_retry(world):
    failed_after_submission(world.step(), "k" * 240)
    assert world.step(101).claim("k" * 240, retry=True).attempt == 2


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("unknown_option", {"state": "admitted"}),
        ("invalid_draft", {"draft": {"submission": "submitted"}}),
        ("invalid_draft", {"draft": {"event_id": "mine"}}),
        ("invalid_option", {"max_attempts": 0}),
        ("invalid_option", {"settle": -1}),
        ("invalid_option", {"grace": "6h"}),
    ],
)
def test_what_a_claim_does_not_take_is_refused_before_any_request(world, code, options):
    caller = world.step()
    refusal(code, caller.claim, KEY, **options)
    assert not caller.requests


def test_final_closes_the_run_at_submission(world):
    assert world.step().claim(KEY, final=True).status.open
    status = world.step().confirm(KEY, attempt=1, outcome="success")
    assert (status.state, status.open) == ("dispatched", False)
    assert records(world)[-1]["event"]["event_type"] == "dispatch.completed"
    assert world.step(101).claim(KEY).done


def test_final_closes_a_run_whose_id_another_step_reported_first(world):
    world.step().claim(KEY, final=True)
    world.step().append(key=KEY, external_run_id="job-1")
    assert not world.step().confirm(KEY, attempt=1, outcome="success").open
