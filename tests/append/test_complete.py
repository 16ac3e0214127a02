"""Appending complete records: what is stored, what is answered, and what is refused."""

import json

import pytest

from tests.records.samples import (
    admission_path,
    chain,
    changed,
    compact,
    digest,
    files_of,
    record,
    record_path,
)
from tests.storage.places import plant, refusal
from tests.support import BRANCH, cli

FIRST, SECOND, THIRD = chain()
OTHER = record("other")


def with_attempt(after, number, attempt_id=None):
    attempt = {"attempt_id": attempt_id or f"a{number}", "reason": "initial", "connector_id": "agent"}
    return changed(
        record("a", "dispatched", after),
        {"/attempt": attempt | {"attempt_number": number}, "/idempotency/attempt_number": number},
    )


def test_a_batch_is_one_commit_in_whatever_order_it_comes(place, repo):
    appended = place().append(THIRD, OTHER, FIRST, SECOND)
    assert repo.files(BRANCH) == files_of(FIRST, SECOND, THIRD, OTHER)
    assert (appended.outcome, appended.commit) == ("appended", repo.head(BRANCH))
    assert {each.digest for each in appended.records} == set(map(digest, (FIRST, SECOND, THIRD, OTHER)))
    assert len(repo.commits(BRANCH)) == 2


def test_a_replay_writes_nothing_and_may_be_mixed_with_news(place, repo):
    head = plant(repo, FIRST, SECOND)
    assert (place().append(FIRST).outcome, repo.head(BRANCH)) == ("replayed", head)
    appended = place().append(SECOND, THIRD, THIRD)
    assert [each.outcome for each in appended.records] == ["replayed", "appended", "replayed"]
    assert repo.files(BRANCH) == files_of(FIRST, SECOND, THIRD)


def test_a_run_whose_key_is_taken_is_answered_with_the_run_that_has_it(place, repo):
    head = plant(repo, FIRST)
    twin = changed(OTHER, {"/idempotency": FIRST["idempotency"]})
    appended = place().append(twin, record("other", "previewed", after=twin))
    assert [(each.outcome, each.run_id) for each in appended.records] == [("duplicate", "run-a")] * 2
    assert repo.head(BRANCH) == head


def test_an_admission_with_no_record_is_completed_only_by_its_own_run(place, repo):
    reserved = files_of(FIRST)
    del reserved[record_path(FIRST)]
    repo.commit(BRANCH, reserved)
    assert place().append(changed(OTHER, {"/idempotency": FIRST["idempotency"]})).outcome == "duplicate"
    assert place().append(FIRST).outcome == "appended"
    assert repo.files(BRANCH) == files_of(FIRST)


def test_a_later_key_is_admitted_with_the_first_record_that_shows_it(place, repo):
    later = changed(SECOND, {"/idempotency/dispatch_key": "key-a:attempt-2"})
    place().append(FIRST, later)
    assert repo.files(BRANCH) == files_of(FIRST, later)


@pytest.mark.parametrize(
    ("changes", "code", "path"),
    [
        ({"/event/trigger": "cron"}, "invalid_record", "/event/trigger"),
        ({"/event/actor/login": "ghp_" + "a" * 36}, "secret_detected", "/event/actor/login"),
        ({"/ledger_sequence": 4}, "sequence_gap", "/ledger_sequence"),
        ({"/ledger_sequence": 2}, "sequence_gap", "/ledger_sequence"),
        ({"/previous_record_digest": digest(FIRST)}, "previous_digest_mismatch", "/previous_record_digest"),
        ({"/event/state": "decided"}, "illegal_transition", "/event/state"),
        ({"/event/state": "proposed"}, "illegal_transition", "/event/state"),
        ({"/work_unit/version": 2}, "chain_identity_changed", "/work_unit"),
        ({"/repository": "octo-org/other"}, "chain_identity_changed", "/repository"),
        ({"/record_id": FIRST["record_id"]}, "duplicate_record_id", "/record_id"),
        ({"/event/event_id": "event-1"}, "duplicate_event_id", "/event/event_id"),
        ({"/idempotency/request_digest": digest(1)}, "admission_conflict", "/idempotency/request_digest"),
        ({"/idempotency/dispatch_key": "key-other"}, "admission_conflict", "/idempotency/request_digest"),
    ],
)
def test_one_bad_record_is_named_and_nothing_of_its_batch_is_written(
    place, repo, tmp_path, changes, code, path
):
    head = plant(repo, FIRST, SECOND)
    (file := tmp_path / "batch.jsonl").write_bytes(compact(OTHER) + b"\n" + compact(changed(THIRD, changes)))
    error = refusal(place().append, file)
    assert (error.code, error.exit_status) == (code, 1)
    assert [(each.file, each.line, each.path) for each in error.problems] == [(str(file), 2, path)]
    assert repo.head(BRANCH) == head


@pytest.mark.parametrize(
    ("number", "attempt_id", "code"),
    [(1, "a1", "attempt_number_regressed"), (3, "a2", "attempt_identity_changed")],
)
def test_attempts_only_go_forward_and_keep_their_identity(place, repo, number, attempt_id, code):
    second = with_attempt(None, 2)
    assert refusal(place().append, second, with_attempt(second, number, attempt_id)).code == code
    assert repo.branches() == ["main"]


def test_a_recorded_decision_is_never_changed(place):
    reference = {"kind": "human_decision_record", "digest": digest(1), "storage_path": None}
    decided = record("a", "decided") | {"human_decision": {"state": "recorded", "record": reference}}
    assert refusal(place().append, decided, record("a", "decided", decided)).code == "human_decision_changed"


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        ({record_path(SECOND): compact(SECOND)}, "inconsistent_run"),
        ({record_path(SECOND): ""}, "inconsistent_run"),
        ({record_path(THIRD): compact(THIRD) + b"\n"}, "inconsistent_run"),
        ({f"{record_path(SECOND)}/below": "x"}, "inconsistent_run"),
        (
            {record_path(FIRST): compact(FIRST | {"schema_version": "0.2"}) + b"\n"},
            "unsupported_schema_version",
        ),
        ({admission_path(FIRST): files_of(OTHER)[admission_path(OTHER)]}, "invalid_admission"),
    ],
)
def test_a_damaged_run_is_not_written_to_and_the_others_stay_usable(place, repo, damage, code):
    head = repo.commit(BRANCH, files_of(FIRST) | damage)
    assert refusal(place().append, SECOND).code == code
    assert repo.head(BRANCH) == head
    assert place().append(OTHER).outcome == "appended"


def test_a_complete_record_is_never_filled_in_or_respelled(place):
    assert refusal(place().append, changed(FIRST, {"/failure": ...})).code == "invalid_record"
    assert refusal(place().append, changed(FIRST, {"/event/state": "Proposed"})).code == "invalid_record"
    assert refusal(place().append, FIRST, state="previewed").code == "invalid_draft"


def test_the_command_line_takes_standard_input_and_prints_permalinks(github, repo):
    ran = cli("append", "-", "--json", env=github.env(repo), stdin=json.dumps([FIRST], indent=2).encode())
    assert (ran.status, ran.json["outcome"], ran.json["commit"]) == (0, "appended", repo.head(BRANCH))
    assert ran.json["records"][0].items() >= {
        ("run_id", "run-a"),
        ("sequence", 1),
        ("digest", digest(FIRST)),
        ("outcome", "appended"),
        ("url", f"{repo.url}/blob/{repo.head(BRANCH)}/{record_path(FIRST)}"),
    }


def test_the_command_line_validates_offline():
    ran = cli("validate", "-", "--json", stdin=compact(FIRST) + compact(changed(FIRST, {"/kind": "x"})))
    assert (ran.status, ran.json["error"]["code"]) == (1, "invalid_kind")
    good, bad = ran.json["records"]
    assert (good["valid"], good["digest"]) == (True, digest(FIRST))
    assert (bad["valid"], bad["problems"][0]["path"]) == (False, "/kind")
