"""A batch whose drafts start attempts that need keys of their own."""

from ledger_action.records.canonical import canonical
from ledger_action.runs import layout
from tests.storage.places import kinds, refusal
from tests.support import BRANCH, open_ledger

KEYS = [f"job/{number}" for number in range(12)]


def fail_each(ledger):
    ledger.append({"key": key, "state": "admitted,dispatched", "submission": "submitted"} for key in KEYS)
    ledger.append({"key": key, "state": "attempt_failed", "retryable": True} for key in KEYS)


def test_their_keys_are_read_in_one_request(github, repo):
    fail_each(open_ledger(github.env(repo)))
    github.log.clear()
    open_ledger(github.env(repo)).append({"key": key, "state": "dispatched"} for key in KEYS)
    assert kinds(github) == ["read", "read", "mutation"]
    assert all(repo.read(BRANCH, layout.admission_path(f"{key}:attempt-2", wide=False)) for key in KEYS)


def test_a_key_that_is_taken_is_not_written_over(github, repo):
    fail_each(open_ledger(github.env(repo)))
    taken = layout.Admission(f"{KEYS[5]}:attempt-2", "theirs", "sha256:" + "0" * 64)
    head = repo.commit(
        BRANCH, {layout.admission_path(taken.key, wide=False): canonical(taken.document()) + b"\n"}
    )
    again = [{"key": key, "state": "dispatched"} for key in KEYS]
    assert refusal(open_ledger(github.env(repo)).append, again).code == "admission_conflict"
    assert repo.head(BRANCH) == head
