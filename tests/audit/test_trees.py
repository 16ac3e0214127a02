"""Trees that no writer makes: they hide things from a diff, or name billions of paths in a few bytes."""

import pytest

from ledger_action import Ledger
from ledger_action.errors import Refused
from ledger_action.ledger import evidence
from ledger_action.ledger.audit import history
from ledger_action.records.canonical import canonical
from ledger_action.runs import layout
from ledger_action.storage import git
from tests.audit.arranging import EVIDENCE_BRANCH, codes, found, path_of
from tests.support import BRANCH


@pytest.fixture
def offline(repo, sound):
    return Ledger(local=repo.path)


def tree(repo, *entries):
    """Of `(name, (mode, oid))`, exactly as given."""
    rows = (b"%o %s\0%s" % (mode, name.encode(), bytes.fromhex(oid)) for name, (mode, oid) in entries)
    written = repo.objects.run(
        "hash-object", "-w", "--literally", "-t", "tree", "--stdin", stdin=b"".join(rows)
    )
    return git.DIRECTORY, written.stdout.decode().strip()


def billions(repo, of):
    entry = tree(repo)
    if of == "files":
        entry = git.DIRECTORY, repo.objects.write_tree(None, {"file": (git.REGULAR_FILE, b"")})
    for _ in range(10):
        entry = tree(repo, *((str(name), entry) for name in range(10)))
    return entry


@pytest.mark.parametrize("of", ["files", "empty directories"])
def test_billions_of_paths_stop_every_reader(repo, offline, tmp_path, monkeypatch, of):
    monkeypatch.setattr(git, "_SPARE_PATHS", 100)
    head = repo.commit(BRANCH, {"zzz": billions(repo, of)})
    assert [(each.code, each.commit) for each in offline.verify().problems] == [("unreadable_branch", head)]
    for read in (offline.list, offline.recover, offline.retention):
        with pytest.raises(Refused) as refused:
            read()
        assert refused.value.code == "unreadable_branch"
    assert not offline.report(tmp_path).verified
    assert "unreadable_branch" in (tmp_path / "index.html").read_text("utf-8")


def test_billions_of_paths_on_the_evidence_branch(repo, offline, monkeypatch):
    monkeypatch.setattr(history, "last_writers", None)  # it would walk them until its time is up
    repo.commit(EVIDENCE_BRANCH, {"zzz": billions(repo, "empty directories")})
    assert not offline.verify().ok
    with pytest.raises(Refused, match="cannot be read"):
        offline.retention()


@pytest.mark.parametrize("of", ["files", "empty directories"])
def test_billions_of_paths_that_were_removed_again(repo, sound, offline, monkeypatch, of):
    monkeypatch.setattr(history, "_SECONDS", 0.3)
    bomb = repo.commit(BRANCH, {"zzz": billions(repo, of)})
    repo.force_push(BRANCH, commit_of(repo, repo.objects.tree_of(sound.head), bomb))
    assert codes(offline.verify().problems) == {"unreadable_branch"}


def commit_of(repo, root, parent):
    return repo.objects.write_commit(root, [parent], "By hand", "mallory", 1_800_000_000, None)


def test_a_document_may_be_kept_as_every_kind(repo, offline, monkeypatch):
    monkeypatch.setattr(git, "_SPARE_PATHS", 0)
    documents = [evidence.Attachment(kind, b"%d" % n) for kind in evidence.KINDS for n in range(100)]
    repo.commit(EVIDENCE_BRANCH, {each.path: each.content + b"\n" for each in documents})
    assert offline.verify().ok


def test_a_path_without_end(repo, offline):
    repo.commit(BRANCH, {"/".join(["n" * 100] * 50): b""})
    [problem] = offline.verify().problems
    assert "longer than 4,096 bytes" in problem.message


@pytest.mark.parametrize(
    "path", [f"{layout.META}/next", path_of(2, 11), layout.admission_path("new", wide=False)]
)
def test_an_empty_directory_that_would_stop_a_writer_is_found(repo, offline, path):
    repo.commit(BRANCH, {path: tree(repo)})
    assert ("bad_mode", path) in found(offline.verify().problems)


def test_a_directory_that_is_there_twice_is_found(repo, sound, offline):
    """A reader that is given the second finds no admission, and a diff shows only an addition."""
    root = [(e.name, (e.mode, e.oid)) for e in repo.objects.entries(repo.objects.tree_of(sound.head))]
    name = layout.admission_path("another", wide=False).removeprefix("admissions/")
    admission = layout.Admission("another", "run/another", "sha256:" + "0" * 64)
    content = canonical(admission.document()) + b"\n"
    twin = git.DIRECTORY, repo.objects.write_tree(None, {name: (git.REGULAR_FILE, content)})
    root.insert(2, ("admissions", twin))
    repo.force_push(BRANCH, commit_of(repo, tree(repo, *root)[1], sound.head))
    [problem] = offline.verify().problems
    assert "is there twice" in problem.message
