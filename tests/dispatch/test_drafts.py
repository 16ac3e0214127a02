"""Where the parts that a draft leaves out come from."""

import json

import pytest

from ledger_action.records.rules import record_problems
from tests.dispatch.scenes import KEY, attempted, busy, never, records, refusal, times_out
from tests.support import open_ledger


def reference(digit):
    return {"digest": "sha256:" + digit * 64}


@pytest.fixture
def append(world):
    """Appends from a workflow run of its own each time, and returns the run's last record."""
    runs = iter(range(100, 200))

    def append(env=None, **draft):
        world.step(next(runs), env=env).append({"key": KEY, **draft})
        return records(world)[-1]

    return append


def test_a_key_is_enough_and_the_defaults_say_that_they_are_defaults(append):
    record = append()
    assert record_problems(record) == []
    assert (record["event"]["state"], record["routing"]["policy_version"]) == ("proposed", "unrouted")
    assert record["event"]["actor"] == {"github_actor_id": 583231, "login": "octocat"}
    assert (record["repository"], record["work_unit"]["source_revision"]) == ("octo-org/widgets", "a" * 40)


def test_a_runs_identity_comes_from_its_chain_and_an_event_from_its_caller(append):
    first = append(state="admitted", connector="big")
    later = append({"GITHUB_SHA": "b" * 40, "GITHUB_ACTOR": "ann"}, state="dispatched")
    assert (later["work_unit"], later["attempt"]["connector_id"]) == (first["work_unit"], "big")
    assert (later["ledger_sequence"], later["event"]["actor"]["login"]) == (2, "ann")
    refusal("chain_identity_changed", append, source_revision="b" * 40)


def test_a_pull_requests_revision_is_its_head(append, tmp_path):
    (tmp_path / "event").write_text(json.dumps({"pull_request": {"head": {"sha": "c" * 40}}}))
    assert append({"GITHUB_EVENT_PATH": str(tmp_path / "event")})["work_unit"]["source_revision"] == "c" * 40


@pytest.mark.parametrize(
    ("event", "trigger"),
    [
        ("issues", "issue"),
        ("issue_comment", "issue"),
        ("schedule", "schedule"),
        ("workflow_dispatch", "workflow_dispatch"),
        ("push", "webhook"),
    ],
)
def test_the_trigger_follows_the_event(append, event, trigger):
    assert append({"GITHUB_EVENT_NAME": event})["event"]["trigger"] == trigger


def test_outside_a_workflow_and_a_clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ledger = open_ledger({"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}, local="ledger")
    ledger.append(key=KEY)
    (record,) = ledger.log(key=KEY).records
    assert (record["event"]["trigger"], record["work_unit"]["source_revision"]) == ("system", "0" * 40)
    assert record["event"]["actor"] == {"github_actor_id": 10137, "login": "ghost"}


def test_routing_and_the_work_unit_come_from_files_and_status_says_why(world, tmp_path):
    (tmp_path / "routing.yml").write_text(
        "policy_version: v7\n"
        "eligible_connectors: [{connection_id: big, supported_tier: T3}]\n"
        "ineligible_connectors: [{connection_id: small, reasons: [tier too low]}]\n"
        "selected_connection_id: big\n"
        "selection_reason: [cheapest that can]\n"
    )
    (tmp_path / "unit.json").write_text('{"id": "fix-7", "version": 2, "goal": "Fix it"}')
    world.step().claim(KEY, routing=tmp_path / "routing.yml", work_unit=tmp_path / "unit.json")

    status = world.terminal().status(key=KEY)
    assert (status.connector, status.routing["selection_reason"]) == ("big", ["cheapest that can"])
    assert status.routing["ineligible_connectors"] == [
        {"connection_id": "small", "reasons": ["tier too low"]}
    ]
    assert records(world)[0]["work_unit"].items() >= {"id": "fix-7", "version": 2}.items()


def test_another_connector_does_not_inherit_the_reasons_for_the_first(world):
    attempted(world.step(), busy, connector="small", routing={"selection_reason": ["cheap"]})
    before = world.terminal().status(key=KEY).routing
    after = world.step(101).claim(KEY, connector="big").status.routing
    assert (after["selected_connection_id"], after["selection_reason"]) == ("big", [])
    assert after["routing_digest"] != before["routing_digest"]


def test_every_field_can_be_given(world):
    """A draft with all of a record but its kind and version gives that very record."""
    world.step().append(key=KEY, state="dispatched", failure_code="slow", external_job_id="j", event_id="e-1")
    (model,) = records(world)
    elsewhere = type(world)()
    elsewhere.timeline.sleep(99)
    elsewhere.terminal().append({name: model[name] for name in model.keys() - {"kind", "schema_version"}})
    assert records(elsewhere) == [model]


def test_several_states_make_several_records_in_one_commit(world):
    world.step().append(key=KEY, state="proposed previewed admitted dispatched", external_run_id="job-1")
    assert [bool(record["provider"]) for record in records(world)] == [False, False, False, True]
    assert len(world.history.versions) == 2  # the root, and ours


def test_the_sequence_is_filled_in_again_after_a_lost_race(world):
    world.network = type(world.network)(latency=1)
    for run in range(100, 105):
        world.timeline.start(lambda run=run: world.step(run).append(key=KEY, note=f"from {run}"))
    world.timeline.finish()
    assert [record["ledger_sequence"] for record in records(world)] == [1, 2, 3, 4, 5]


def test_if_state_makes_a_call_do_nothing_in_any_other_state(world):
    def outcome(**draft):
        return world.step().append(key=KEY, **draft).outcome

    assert outcome(state="cancelled", if_state="admitted") == "skipped"
    assert outcome(state="admitted", if_state="new") == "appended"
    assert outcome(state="admitted", if_state="new") == "skipped"
    assert outcome(state="cancelled", if_state="proposed, admitted") == "appended"
    assert len(records(world)) == 2


def test_a_failure_and_a_note_belong_to_their_event(append):
    append(state="dispatched")
    failed = append(state="attempt_failed", failure_code="oom", note="n" * 600)
    assert failed["failure"] == {"code": "oom", "classification": "provider", "retryable": False}
    assert len(failed["routing"]["selection_reason"]) == 3
    later = append(event_type="poll")
    assert (later["failure"], later["routing"]["selection_reason"]) == (None, [])


def test_only_news_of_a_submission_is_named_after_it(append):
    assert append(state="dispatched")["event"]["event_type"] == "dispatch.submitted"
    assert append(note="still running")["event"]["event_type"] == "dispatch.observed"


def test_ids_are_inherited_within_an_attempt_and_not_by_the_next(append):
    append(state="dispatched", external_run_id="job-1")
    assert append(state="attempt_failed")["provider"]["external_run_id"] == "job-1"
    retry = append(state="dispatched")
    assert (retry["attempt"]["attempt_number"], retry["provider"]["external_run_id"]) == (2, None)
    assert retry["idempotency"]["dispatch_key"] == f"{KEY}:attempt-2"


def test_a_new_candidate_inherits_no_manifest_or_results(append):
    append(state="dispatched candidate_observed", candidate_reference=reference("1"))
    append(state="normalized verification_requested", result_manifest=reference("2"))
    append(verification_results=[reference("3")])
    same = append(candidate_reference=reference("1"), verification_results=[reference("4")])
    assert (bool(same["result_manifest"]), len(same["verification_results"])) == (True, 2)
    new = append(candidate_reference=reference("5"))
    assert (new["result_manifest"], new["verification_results"]) == (None, [])


@pytest.mark.parametrize(
    "news",
    [
        {"state": "attempt_failed"},
        {"failure_code": "oom", "retryable": True},
        {"submission": "ambiguous"},
        {"external_run_id": "job-1"},
    ],
)
def test_with_several_attempts_news_of_one_must_name_the_last(append, news):
    append(state="dispatched attempt_failed dispatched")
    refusal("attempt_required", append, **news)
    refusal("stale_attempt", append, **news, attempt=1)
    refusal("unknown_attempt", append, **news, attempt=4)
    assert append(**news, attempt=2)["ledger_sequence"] == 4


def test_a_call_may_open_an_attempt_and_fail_it(append):
    append(state="dispatched attempt_failed")
    assert append(state="dispatched attempt_failed", attempt=2)["attempt"]["attempt_number"] == 2


def test_no_draft_opens_an_attempt_over_one_that_may_have_been_submitted(world, append):
    attempted(world.step(1), times_out)
    refusal("attempt_unsettled", append, state="dispatched", attempt=2)
    append(state="attempt_failed")
    refusal("attempt_unsettled", append, state="dispatched")


def test_a_draft_for_an_unknown_run_is_refused(world, append):
    assert KEY in refusal("unknown_run", append, state="candidate_observed").message
    refusal("unknown_run", world.step().append, run_id="run/nobody", state="admitted")
    assert not world.history.versions


@pytest.mark.parametrize(
    "draft", [{"event_type": "dispatch.not_found"}, {"event_type": "dispatch.interrupted"}]
)
def test_a_draft_cannot_pose_as_recovery_or_as_an_owner(append, draft):
    refusal("invalid_draft", append, **draft)


def test_status_and_log_give_every_attempt_and_failure(world):
    attempted(world.step(), busy)
    attempted(world.step(101), times_out)
    reader = world.terminal()
    log = reader.log(key=KEY)
    status = reader.status(log.status.run_id)

    assert status == log.status
    assert [each.submission_state for each in status.attempts] == ["definite_failure", "ambiguous"]
    assert [(each.sequence, each.code) for each in status.failures] == [
        (2, "submission.failed"),
        (4, "submission.unconfirmed"),
    ]
    assert (status.plan.action, status.plan.blind_resubmission_forbidden) == ("reconcile_provider", True)
    assert (status.sequence, len(log.records), status.terminal) == (4, 4, False)
    assert status.next_step.startswith("Do not submit it again")
    refusal("unknown_run", reader.status, key="triage/issue-8")


def test_a_null_id_does_not_turn_an_unknown_effect_into_a_done_one(world):
    attempted(world.step(), times_out)
    refusal("invalid_draft", world.step(101).append, key=KEY, external_run_id="null")
    assert world.terminal().status(key=KEY).submission == "ambiguous"


@pytest.mark.parametrize("retryable", [True, False])
def test_retryable_alone_makes_no_failure_of_a_state_that_is_none(append, retryable):
    assert append(state="dispatched", retryable=retryable)["failure"] is None
    assert append(state="attempt_failed", retryable=retryable)["failure"]["retryable"] is retryable
    refused = append(state="dispatched", submission="definite_failure", retryable=retryable)
    assert refused["failure"]["retryable"] is retryable


def test_a_message_names_the_argument_that_is_wrong(world):
    ledger = world.terminal()
    assert "<draft>" in refusal("invalid_json", ledger.append, key=KEY, draft='{"a": b}').message
    assert "records" in refusal("invalid_option", ledger.append, records=[{"key": KEY}]).message
    assert "pass a key as key" in refusal("unknown_run", ledger.status, KEY).message


@pytest.mark.parametrize("null", [{"attempt": None}, {"provider": None}, {"failure": None}])
def test_a_part_that_is_null_is_not_given_so_it_cannot_erase_a_submission(world, append, null):
    attempted(world.step(1), busy)
    append(state="dispatched", **null)
    assert world.step(2).once(KEY, never).outcome == "done"
    append(state="attempt_failed", **null | {"attempt": 2})
    assert world.step(3).status(key=KEY).failures[-1].code == "attempt.failed"
    assert world.step(4).once("other", lambda dispatch: "job-1", draft=null).external_run_id == "job-1"


def test_a_null_id_does_not_erase_the_one_that_is_known(world, append):
    append(state="dispatched", external_run_id="job-1")
    append(provider={"external_run_id": None})
    assert world.step(2).once(KEY, never).external_run_id == "job-1"


def test_one_attempt_number_serves_all_the_states_of_a_draft(world, append):
    append(state="dispatched attempt_failed", retryable=True)
    world.step(1).claim(KEY, retry=True)
    append(state="dispatched attempt_failed", attempt=2, external_run_id="job-2", retryable=True)
    world.step(2).once(KEY, lambda dispatch: "job-3", retry=True)
    refusal("stale_attempt", append, state="attempt_failed dispatched", attempt=2)
    append(state="attempt_failed dispatched", attempt=3, external_run_id="job-4")
    attempts = world.terminal().status(key=KEY).attempts
    assert [attempt.external_run_id for attempt in attempts] == [None, "job-2", "job-3", "job-4"]


@pytest.mark.parametrize("part", ["routing", "work_unit", "event", "human_decision", "idempotency"])
def test_any_part_may_be_null(world, append, part):
    append(note="Stored.", **{part: None})
    assert len(records(world)) == 1
