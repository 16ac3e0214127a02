"""What the transaction loop relies on, asked of both stores alike."""

import pytest

from ledger_action.github.context import Context
from ledger_action.github.failures import RaceLost
from ledger_action.storage.opening import open_store
from ledger_action.storage.store import UNREADABLE, Change, Want
from tests.standin import EXECUTABLE, SYMLINK
from tests.storage.places import refusal

SEED = Change("Start", {"marker": b"seed\n"})


@pytest.fixture(params=["github", "local"])
def store(request, github, repo):
    local = repo.path if request.param == "local" else None
    return open_store(Context(github.env(repo)), repo=None, local=local, token=None, timeout=10)


def read(store, *files, folders=(), at=None):
    return store.read({"state": Want(frozenset(files), frozenset(folders), at)})["state"]


def test_a_missing_branch_is_empty_and_reading_creates_nothing(store, repo):
    snapshot = read(store, "a", folders=["b"])
    assert (snapshot.head, snapshot.file("a"), snapshot.folder("b")) == (None, None, {})
    assert repo.branches() == ["main"]


def test_a_branch_is_created_once_as_an_orphan(store, repo):
    root = store.create("state", SEED)
    with pytest.raises(RaceLost):
        store.create("state", Change("Start again", {"other": b"x"}))
    assert [(commit.oid, commit.parents) for commit in repo.commits("state")] == [(root, [])]
    assert repo.files("state") == SEED.files


def test_a_commit_lands_only_on_the_head_that_it_names(store, repo):
    root = store.create("state", SEED)
    first = store.commit("state", root, Change("First", {"a": b"1"}))
    with pytest.raises(RaceLost):
        store.commit("state", root, Change("Second", {"b": b"2"}))
    assert repo.head("state") == first
    assert repo.files("state") == {**SEED.files, "a": b"1"}


def test_a_commit_does_not_bring_back_a_deleted_branch(store, repo):
    assert not store.was_deleted("state")
    root = store.create("state", SEED)
    repo.delete_branch("state")
    with pytest.raises(RaceLost):
        store.commit("state", root, Change("Late", {"a": b"1"}))
    assert repo.head("state") is None
    assert store.was_deleted("state")
    assert not store.was_deleted("other")


def test_bytes_and_names_come_back_as_they_went_in(store):
    files = {
        "d/empty": b"",
        "d/binary": bytes(range(256)),
        "d/latin-1": "é\r\n".encode("latin-1"),
        "d/cut by GitHub": "é".encode() * 300_000,
        'd/"quoted" \\ é *': b"data 3\ndone\n",
    }
    store.commit("state", store.create("state", SEED), Change("Add", files))
    snapshot = read(store, *files, "d/absent", folders=["d", "absent"])
    assert snapshot.files == files | {"d/absent": None}
    assert snapshot.folders == {"d": {path[2:]: content for path, content in files.items()}, "absent": {}}


def test_a_snapshot_after_a_change_is_what_a_read_would_find(store):
    head = store.commit("state", store.create("state", SEED), Change("Add", {"d/a": b"1", "d/b": b"2"}))
    before, change = (
        read(store, "d/a", "d/b", "d/c", folders=["d"]),
        Change("Edit", {"d/a": None, "d/c": b"3"}),
    )
    commit = store.commit("state", head, change)
    assert before.after(change, commit) == read(store, "d/a", "d/b", "d/c", folders=["d"])


def test_a_read_can_be_pinned_to_an_earlier_commit(store):
    root = store.create("state", SEED)
    store.commit("state", root, Change("Add", {"a": b"1"}))
    snapshot = read(store, "a", "marker", at=root)
    assert (snapshot.head, snapshot.files) == (root, {"a": None, **SEED.files})


def test_a_path_that_is_taken_never_looks_absent(store, repo):
    repo.commit("state", {"link": (SYMLINK, "a"), "run": (EXECUTABLE, "x"), "d/e/f": "x", "file": "x"})
    snapshot = read(store, "link", "run", "d", folders=["d", "file"])
    assert snapshot.files == dict.fromkeys(["link", "run", "d"], UNREADABLE)
    assert snapshot.folder("d") == {"e": UNREADABLE}
    assert snapshot.folder("file")


def test_more_paths_than_one_request_takes(store, repo):
    files = {f"d/{number}": str(number).encode() for number in range(0, 520, 40)}
    repo.commit("state", files)
    snapshot = read(store, *(f"d/{number}" for number in range(520)))
    assert {path: content for path, content in snapshot.files.items() if content} == files
    assert len(snapshot.files) == 520


def test_the_child_of_a_commit_is_found_however_many_followed(store, repo):
    root = store.create("state", SEED)
    child = store.commit("state", root, Change("Ours\n\nTrailer: 1", {"a": b"1"}))
    for number in range(125):
        head = repo.commit("state", {"b": str(number)})
    found = store.child_of(root, head)
    assert (found.oid, found.message.splitlines()) == (child, ["Ours", "", "Trailer: 1"])
    assert store.child_of(child, root) is None
    assert store.child_of(repo.head("main"), head) is None


def test_the_default_branch_is_refused(store):
    assert refusal(store.read, {"main": Want()}).code == "default_branch"
