"""`widen` moves nothing, and never frees a key."""

import pytest

from tests.records.samples import MARKER, chain, changed, files_of, hashed, record, record_path
from tests.standin import faults
from tests.storage.places import kinds, plant, refusal
from tests.support import BRANCH, open_ledger

WIDE = ".idkmesh-ledger/wide.json"
FIRST, SECOND, THIRD = chain()
TWIN = changed(record("twin"), {"/idempotency": FIRST["idempotency"]})


def admissions(repo):
    return [path for path in repo.files(BRANCH) if path.endswith(f"{hashed('key-a')}.json")]


def test_it_needs_a_yes_adds_one_file_and_does_so_once(place, repo):
    plant(repo, FIRST)
    assert refusal(place().widen).exit_status == 2
    assert [place().widen(yes=True).widened for _ in range(2)] == [True, False]
    assert repo.files(BRANCH).keys() == {WIDE, *files_of(FIRST)}
    assert len(repo.commits(BRANCH)) == 2


def test_a_ledger_can_be_wide_from_the_start(place, repo):
    place().widen(yes=True)
    place().append(FIRST, SECOND)
    assert {path for path in repo.files(BRANCH) if not path.startswith("wide/")} == {MARKER, WIDE}
    assert set(repo.files(BRANCH).values()) >= set(files_of(FIRST, SECOND).values())
    assert place().append(TWIN).outcome == "duplicate"


def test_a_run_stays_where_it_began_and_both_places_are_read(place, repo):
    plant(repo, FIRST)
    place().widen(yes=True)
    old, new = place().append(SECOND, record("b")).records
    assert old.path == record_path(SECOND)
    assert new.path.startswith("wide/runs/")
    assert place().append(TWIN).outcome == "duplicate"
    assert {each.key: each.sequence for each in place().list().runs} == {"key-a": 2, "key-b": 1}


def test_an_admission_from_before_is_completed_after(place, repo):
    repo.commit(BRANCH, files_of(FIRST) | {record_path(FIRST): None})
    place().widen(yes=True)
    place().append(FIRST)
    assert len(admissions(repo)) == 1
    assert place().status(key="key-a").sequence == 1


def test_a_wide_ledger_costs_the_same_requests(github, repo):
    plant(repo, FIRST)
    open_ledger(github.env(repo)).widen(yes=True)
    assert kinds(github) == ["read", "mutation"]
    for each in (SECOND, *chain("b", 2)):
        for expected in (["read", "mutation"], ["read"]):
            open_ledger(github.env(repo)).append(each)
            assert kinds(github) == expected


@pytest.mark.parametrize("fault", [None, "lost reply", "late", "stale"])
@pytest.mark.parametrize("order", ["widen first", "twin first"])
def test_a_writer_that_decided_before_widen_does_not_admit_the_key_again(github, repo, order, fault):
    plant(repo)
    other = open_ledger(github.env(repo))
    calls = [lambda: other.widen(yes=True), lambda: other.append(TWIN)]

    def overtake(request):
        for call in calls if order == "widen first" else reversed(calls):
            call()
        if fault == "stale":
            github.inject([faults.stale(1), faults.stale(2)], "read", times=3)

    github.inject(faults.hook(before=overtake), "mutation")
    if fault in ("lost reply", "late"):
        github.inject(faults.fail(landed=True) if fault == "lost reply" else faults.late(after=3), "mutation")
    appended = open_ledger(github.env(repo)).append(FIRST)
    assert (appended.outcome, appended.run_id) == ("duplicate", "run-twin")
    assert [path.startswith("wide/") for path in admissions(repo)] == [order == "widen first"]


def test_widen_gives_way_to_a_writer_and_a_writer_with_a_known_head_to_widen(github, repo):
    plant(repo)
    writer = open_ledger(github.env(repo))
    github.inject(faults.hook(before=lambda request: writer.append(FIRST)), "mutation")
    assert open_ledger(github.env(repo)).widen(yes=True).widened
    writer.append(changed(SECOND, {"/idempotency/dispatch_key": "later"}))
    assert [path[:5] for path in repo.files(BRANCH) if hashed("later") in path] == ["wide/"]
    assert record_path(SECOND) in repo.files(BRANCH)
