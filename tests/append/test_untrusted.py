"""Drafts from a job that may not write: they report, and decide nothing."""

import itertools

import pytest

from ledger_action.errors import LedgerError
from ledger_action.runs import layout
from ledger_action.runs.lifecycle import LIFECYCLE
from tests.records.samples import digest, record
from tests.storage.places import refusal
from tests.support import BRANCH, job, open_ledger

KEY = "pr-7/test"
PREFIX = {"key_prefix": "pr-7/"}
EVERY_STATE = PREFIX | {"allowed_states": list(LIFECYCLE)}


@pytest.fixture
def ledger(github, repo):
    return open_ledger(github.env(repo) | job(actor="maintainer"))


def test_a_report_is_taken_and_the_committing_job_is_its_actor(ledger):
    ledger.append({"key": KEY, "state": "proposed, previewed", "note": "by ann", "event_id": "e"}, **PREFIX)
    assert [each["event"]["actor"]["login"] for each in ledger.log(key=KEY).records] == ["maintainer"] * 2


@pytest.mark.parametrize(
    ("draft", "path"),
    [
        ({"key": "pr-70/test"}, "/key"),
        ({"key": None, "run_id": "run-a"}, "/key"),
        ({"key": None, "idempotency": {"dispatch_key": KEY}}, "/idempotency/dispatch_key"),
        ({"idempotency": {"dispatch_key": "release/v1"}}, "/idempotency/dispatch_key"),
        ({"Run-Id": "run-a"}, "/run_id"),
        ({"event": {"actor": {"login": "owner"}}}, "/event/actor"),
        ({" EVENT ": {"Actor": {"github_actor_id": 1}}}, "/event/actor"),
        ({"event": {"trigger": "recovery"}}, "/event/trigger"),
        ({"occurred_at": "2020-01-01T00:00:00Z"}, "/event/occurred_at"),
        ({"repository": "octo-org/other"}, "/repository"),
        ({"record_id": "taken-in-advance"}, "/record_id"),
        ({"routing": {"authority_mode": "deterministic"}}, "/routing/authority_mode"),
        ({"authority": {"merge": False}}, "/authority/merge"),
        ({"provider": {}}, "/provider"),
        ({"submission": "definite_failure"}, "/provider/submission_state"),
        ({"external_run_id": "7"}, "/provider/external_run_id"),
        ({"retryable": True}, "/failure/retryable"),
        ({"human_decision": {"record": {"digest": digest(1)}}}, "/human_decision/record"),
        *(({"state": state}, "/state") for state in ("admitted", "dispatched", "decided", "cancelled")),
        ({"state": "proposed, cancelled"}, "/state"),
        ({"event": {"state": "Dispatched"}}, "/state"),
    ],
)
def test_what_a_draft_may_not_say_is_refused_before_any_request(github, ledger, draft, path):
    error = refusal(ledger.append, {"key": "pr-7/fine"}, {"key": KEY} | draft, **PREFIX)
    assert (error.code, error.problems[0].path) == ("not_allowed", path)
    assert not github.log


@pytest.mark.parametrize(
    "draft",
    [{"event_type": "dispatch.retry_granted"}, {"event_id": f"local:{'0' * 8}:{'0' * 10}:{'0' * 16}.1"}],
)
def test_no_draft_passes_itself_off_as_a_claim_or_an_owner(ledger, draft):
    assert refusal(ledger.append, {"key": KEY} | draft, **EVERY_STATE).code == "invalid_draft"


PLACES = {
    "candidate_reference": lambda given: {"candidate_reference": given},
    "result_manifest": lambda given: {"result_manifest": given},
    "verification_result": lambda given: {"verification_results": [given]},
    "human_decision_record": lambda given: {"state": "decided", "human_decision": {"record": given}},
}


@pytest.mark.parametrize("kind", PLACES)
@pytest.mark.parametrize("place", ["ours", "tmp/x", None, "results/x.json"])
def test_no_reference_in_a_draft_fails_the_audit(tmp_path, kind, place):
    ledger = open_ledger({}, local=tmp_path / "ledger")
    ledger.append(
        key=KEY,
        state="dispatched candidate_observed normalized verification_requested evidence_ready"
        " awaiting_human_decision",
        attach={each: {"n": 1} for each in PLACES if each != "human_decision_record"},
    )
    path = layout.evidence_path(kind, digest(0)) if place == "ours" else place
    draft = {"key": KEY, "state": "awaiting_human_decision"}
    draft |= PLACES[kind]({"digest": digest(0), "storage_path": path})
    if place == "results/x.json" or (kind, place) == ("candidate_reference", None):
        ledger.append(draft, **EVERY_STATE)
    else:
        error = refusal(ledger.append, draft, **EVERY_STATE)
        assert (error.code, error.problems[0].path.endswith("/storage_path")) == ("not_allowed", True)
    assert ledger.verify().ok
    assert ledger.retention().ok


def test_the_committing_job_can_attach_to_a_draft(ledger):
    ledger.append({"key": KEY}, attach={"result_manifest": {"n": 1}}, **PREFIX)
    assert ledger.evidence(key=KEY, kind="result_manifest").document == {"n": 1}


def test_a_complete_record_is_not_taken(ledger):
    assert refusal(ledger.append, record(), key_prefix="key-").code == "not_allowed"


def test_only_the_named_states_are_allowed_and_one_must_be_given(ledger):
    for draft in ({"state": "previewed"}, {"note": "no state"}):
        assert refusal(ledger.append, {"key": KEY} | draft, allowed_states="proposed").code == "not_allowed"


@pytest.mark.parametrize("limit", [{"key_prefix": " "}, {"allowed_states": ""}, {"allowed_states": []}])
def test_an_empty_limit_is_an_error_and_not_a_free_pass(ledger, limit):
    assert refusal(ledger.append, {"key": KEY}, **limit).exit_status == 2


def test_the_committing_jobs_own_fields_win_and_are_not_limited(ledger):
    ledger.append({"KEY": "elsewhere", "state": "proposed"}, key=KEY, connector="agent", **PREFIX)
    assert [(each.key, each.connector) for each in ledger.list().runs] == [(KEY, "agent")]


def test_a_job_that_is_allowed_to_can_report_a_dispatch_of_its_own(ledger):
    draft = {"key": KEY, "state": "dispatched candidate_observed", "external_run_id": "7", "connector": "c"}
    ledger.append(draft, allowed_states="dispatched, candidate_observed")
    assert (ledger.status(key=KEY).external_run_id, ledger.status(key=KEY).attention) == ("7", None)


def test_one_draft_can_report_a_failure_and_the_next_dispatch(ledger):
    ledger.append(key=KEY, state="dispatched", external_run_id="1")
    draft = {"key": KEY, "state": "attempt_failed dispatched", "attempt": 1, "external_run_id": "2"}
    ledger.append(draft, **EVERY_STATE)
    assert [attempt.external_run_id for attempt in ledger.status(key=KEY).attempts] == ["1", "2"]


@pytest.mark.parametrize("state", ["dispatched", "dispatched candidate_observed"])
def test_a_draft_that_gets_in_before_a_claim_does_not_turn_it_green(ledger, state):
    draft = {"key": KEY, "state": state, "event_id": "e", "event_type": "dispatch.submitted"}
    assert [ledger.append(draft, **EVERY_STATE).outcome for _ in range(2)] == ["appended", "replayed"]
    error = refusal(ledger.claim, KEY)
    assert (error.exit_status, error.result.outcome) == (3, "failed")
    assert "untrusted draft" in error.message


def test_an_attempt_is_not_opened_by_the_back_door(ledger):
    assert refusal(ledger.append, {"key": KEY, "attempt": 1}, **PREFIX).code == "not_allowed"
    ledger.append(key=KEY, state="dispatched")
    assert refusal(ledger.append, {"key": KEY, "attempt": 2}, **PREFIX).code in (
        "not_allowed",
        "unknown_attempt",
    )


CLAIMED_RUNS = {
    "unconfirmed": [],
    "ambiguous": [{"submission": "ambiguous"}],
    "never submitted": [{"submission": "definite_failure"}],
    "failed for good": [{"state": "attempt_failed", "submission": "definite_failure"}],
    "submitted": [{"submission": "submitted"}],
    "submitted, then failed": [{"submission": "submitted"}, {"state": "attempt_failed"}],
}


@pytest.mark.parametrize("history", CLAIMED_RUNS.values(), ids=CLAIMED_RUNS)
def test_no_draft_makes_a_claim_act_again_or_call_the_effect_done(github, repo, ledger, history):
    def outcome():
        try:
            return open_ledger(github.env(repo) | job(run=2)).claim(KEY, retry=True).outcome
        except LedgerError as error:
            return error.result.outcome

    ledger.claim(KEY)
    for fields in history:
        ledger.append(key=KEY, **fields)
    before, head = outcome(), repo.head(BRANCH)
    assert before != "claimed"
    states = [None, "dispatched", "attempt_failed", "attempt_failed dispatched", "candidate_observed"]
    extras = [{}, {"attempt": 1}, {"attempt": 2}, {"external_run_id": "7"}, {"retryable": True}]
    for state, extra in itertools.product(states, extras):
        try:
            untrusted = open_ledger({}, local=repo.path)
            untrusted.append({"key": KEY, "state": state} | extra, **(EVERY_STATE if state else PREFIX))
        except LedgerError:
            assert repo.head(BRANCH) == head
        else:
            assert outcome() in (before, "unknown", "failed"), (state, extra)
            repo.force_push(BRANCH, head)
