"""Every way of altering a ledger is found, and a ledger that only grew passes."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ledger_action import Ledger
from ledger_action.ledger.audit import history
from ledger_action.runs import layout
from tests.audit.arranging import (
    DOCUMENT,
    EVIDENCE_BRANCH,
    EVIDENCE_FILES,
    FILES,
    admission_of,
    codes,
    edited,
    files_of,
    found,
    path_of,
    rechained,
)
from tests.standin import EXECUTABLE
from tests.support import BRANCH

A3, A4, A10, B4 = path_of(1, 3), path_of(1, 4), path_of(1, 10), path_of(2, 4)


def blame_mallory(record):
    record["event"]["actor"]["login"] = "mallory"


# name: (a commit's changes, what the history shows, what the files alone show)
TAMPERING = {
    "edit": (
        {A3: edited(FILES[A3], blame_mallory)},
        {("file_changed", A3)},
        {("previous_digest_mismatch", A4)},
    ),
    "edit the last record": ({A10: edited(FILES[A10], blame_mallory)}, {("file_changed", A10)}, set()),
    "delete": ({A3: None}, {("file_deleted", A3)}, {("sequence_gap", A4)}),
    "truncate": ({A10: None}, {("file_deleted", A10)}, set()),
    "reorder": (
        {A3: FILES[A4], A4: FILES[A3]},
        {("file_changed", A3), ("file_changed", A4)},
        {("misplaced_record", A3), ("misplaced_record", A4), ("previous_digest_mismatch", path_of(1, 5))},
    ),
    "swap between runs": (
        {A4: FILES[B4], B4: FILES[A4]},
        {("file_changed", A4), ("file_changed", B4)},
        {("misplaced_record", A4), ("misplaced_record", B4)}
        | {("previous_digest_mismatch", path_of(run, 5)) for run in (1, 2)},
    ),
    "rewrite with fresh digests": (
        rechained(FILES, 2, blame_mallory),
        {("file_changed", path_of(2, sequence)) for sequence in range(1, 11)},
        set(),
    ),
    "free a key": ({admission_of(1): None}, {("file_deleted", admission_of(1))}, set()),
    "remove a run": (dict.fromkeys(files_of(2)), {("file_deleted", path) for path in files_of(2)}, set()),
    "change a mode": ({A3: (EXECUTABLE, FILES[A3])}, {("file_changed", A3)}, {("bad_mode", A3)}),
}
each_tampering = pytest.mark.parametrize(
    ("changes", "in_history", "in_files"), TAMPERING.values(), ids=TAMPERING.keys()
)


@pytest.fixture
def offline(repo):
    return Ledger(local=repo.path)


def test_a_ledger_that_only_grew_passes(ledger, sound):
    result = ledger.verify(since=sound.first)
    assert (result.ok, result.head, result.runs, result.records, result.commits) == (
        True,
        sound.head,
        2,
        20,
        3,
    )
    assert codes(result.notes) == {"external_evidence"}


@each_tampering
def test_tampering_in_a_commit(repo, sound, offline, changes, in_history, in_files):
    commit = repo.commit(BRANCH, changes)
    result = offline.verify()
    assert not result.ok
    assert found(result.problems) == in_history | in_files
    assert {problem.commit for problem in result.problems if problem.path in changes} == {commit}


@each_tampering
def test_tampering_that_was_put_back(repo, sound, offline, changes, in_history, in_files):
    commit = repo.commit(BRANCH, changes)
    repo.commit(BRANCH, FILES | files_of(3))
    assert found(each for each in offline.verify().problems if each.commit == commit) == in_history


@each_tampering
def test_tampering_in_a_new_history(repo, sound, offline, changes, in_history, in_files):
    repo.commit(BRANCH, {path: data for path, data in (FILES | changes).items() if data}, parents=[])
    assert found(offline.verify(sound.head).problems) == in_files | {("history_rewritten", "")}


def test_a_rewind_is_found_by_an_earlier_head_or_by_githubs_log(repo, sound, ledger, offline):
    repo.force_push(BRANCH, sound.first, actor="mallory")
    assert codes(offline.verify(sound.head).problems) == {"history_rewritten"}
    [logged] = ledger.verify().problems
    assert (logged.code, logged.commit) == ("force_push", sound.head)
    assert "mallory" in logged.message

    blind = offline.verify()
    assert blind.ok
    assert any("was not replaced" in text for text in blind.not_checked)


def test_a_merge_is_a_problem_even_if_it_only_adds(repo, sound, offline):
    side = repo.commit("side", files_of(3), parents=[sound.first])
    merge = repo.commit(BRANCH, files_of(3), parents=[sound.head, side])
    assert [(each.code, each.commit) for each in offline.verify().problems] == [("merge_commit", merge)]


def test_no_commit_falls_between_the_workers(repo, sound, offline, monkeypatch):
    monkeypatch.setattr(history, "_COMMITS_IN_A_ROW", 2)
    monkeypatch.setattr("os.cpu_count", lambda: 8)
    commits = {repo.commit(BRANCH, {A10: FILES[A10] + b" " * spaces}) for spaces in range(9, -1, -1)}
    assert {problem.commit for problem in offline.verify().problems} == commits


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{"score":1}\n', {("evidence_altered", DOCUMENT.path), ("file_changed", DOCUMENT.path)}),
        (None, {("evidence_missing", path_of(1, 5)), ("file_deleted", DOCUMENT.path)}),
    ],
)
def test_evidence_that_was_altered_or_removed(repo, sound, offline, content, expected):
    commit = repo.commit(EVIDENCE_BRANCH, {DOCUMENT.path: content})
    problems = offline.verify().problems
    assert found(problems) == expected
    assert {problem.commit for problem in problems if problem.path == DOCUMENT.path} == {commit}


def test_a_deleted_evidence_branch(repo, sound, ledger):
    repo.delete_branch(EVIDENCE_BRANCH)
    assert found(ledger.verify().problems) == {("branch_deleted", ""), ("evidence_missing", path_of(1, 5))}


@pytest.mark.parametrize("code", ["force_push", "branch_deleted"])
def test_altered_evidence_that_was_taken_out_of_the_history(repo, sound, ledger, code):
    before = repo.head(EVIDENCE_BRANCH)
    altered = repo.commit(EVIDENCE_BRANCH, {DOCUMENT.path: b'{"score":1}\n'})
    if code == "branch_deleted":
        repo.delete_branch(EVIDENCE_BRANCH)
    repo.force_push(EVIDENCE_BRANCH, before)
    [problem] = ledger.verify(sound.head).problems
    assert (problem.code, problem.commit, EVIDENCE_BRANCH in problem.message) == (code, altered, True)
    assert "Restore that" not in problem.message  # it would bring the altered document back


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    path=st.sampled_from(sorted(FILES | EVIDENCE_FILES)), place=st.integers(0, 9999), flip=st.integers(1, 255)
)
def test_any_byte_of_any_file(repo, sound, offline, path, place, flip):
    branch, files = (BRANCH, FILES) if path in FILES else (EVIDENCE_BRANCH, EVIDENCE_FILES)
    content, before = bytearray(files[path]), repo.head(branch)
    content[place % len(content)] ^= flip
    repo.commit(branch, {path: bytes(content)})
    problems = offline.verify().problems
    repo.force_push(branch, before)

    assert ("file_changed", path) in found(problems)
    if path not in (layout.MARKER, A10, path_of(2, 10)):  # all others are bound by a digest too
        assert codes(problems) - {"file_changed"}
