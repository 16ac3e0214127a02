"""What `verify` makes of a branch that another writer, or an enemy, has filled."""

import subprocess

import pytest

from benchmarks import ledgers, scanning
from ledger_action import Ledger, credentials
from ledger_action.commands.declaration import to_json
from ledger_action.ledger.audit import findings
from ledger_action.ledger.audit.leaks import Screen
from ledger_action.records.canonical import canonical
from ledger_action.runs import layout
from ledger_action.storage import git
from tests.audit.arranging import (
    EVIDENCE_BRANCH,
    EVIDENCE_FILES,
    MARKER,
    TOKEN,
    admission_of,
    codes,
    edited,
    files_of,
    found,
    path_of,
    rechained,
)
from tests.standin import SUBMODULE, SYMLINK
from tests.support import BRANCH, cli

RUN, LAST, NEXT = files_of(1), path_of(1, 10), path_of(1, 11)
WIDENED = {layout.WIDE_MARKER: layout.WIDE_MARKER_CONTENT}


@pytest.fixture
def verify(repo):
    """Verify a ledger of one commit, so that the history has nothing to say."""

    def verify(files):
        repo.commit(BRANCH, {path: data for path, data in (MARKER | files).items() if data is not None})
        return Ledger(local=repo.path).verify()

    return verify


def test_every_problem_of_a_run_is_reported(verify):
    def spoil(record):
        sequence = record["ledger_sequence"]
        if sequence == 3:
            record["authority"]["merge"], record["event"]["trigger"] = True, "whim"
        if sequence == 6:
            record["event"]["state"] = "candidate_observed"
        if sequence == 10:
            record["project_id"], record["record_id"] = "other", layout.record_id_for(record["run_id"], 9)

    result = verify(rechained(RUN, 1, spoil))
    assert found(result.problems) == {
        ("authority_forbidden", path_of(1, 3)),
        ("invalid_record", path_of(1, 3)),
        ("illegal_transition", path_of(1, 7)),
        ("chain_identity_changed", LAST),
        ("duplicate_record_id", LAST),
    }
    assert (result.runs, result.records) == (1, 10)


@pytest.mark.parametrize(
    ("path", "content", "code"),
    [
        (LAST, RUN[LAST][:-1], "not_canonical"),
        (LAST, RUN[LAST].replace(b'"version":1', b'"version":1.0'), "non_canonical_number"),
        (
            LAST,
            RUN[LAST].replace(b'"schema_version":"0.1"', b'"schema_version":"9"'),
            "unsupported_schema_version",
        ),
        (NEXT, b"", "invalid_json"),
        (NEXT, bytes(range(256)), "invalid_json"),
        (NEXT, b"[" * 100_000 + b"]" * 100_000 + b"\n", "invalid_json"),
        (NEXT, b"[" * 200 + b"]" * 200 + b"\n", "too_deep"),
        (NEXT, b"null\n", "invalid_record"),
        (NEXT, b"0" * (git.MAX_BLOB_BYTES + 1), "unreadable_file"),
        (NEXT, (SYMLINK, "../../../outside"), "bad_mode"),
        (NEXT, (SUBMODULE, "a" * 40), "bad_mode"),
        (f"{NEXT}/inside", b"{}\n", "foreign_file"),
        (f"{LAST}.bak", RUN[LAST], "foreign_file"),
        ("README.md", b"hello", "foreign_file"),
        ("a\nb\t::error::c", b"", "foreign_file"),
        (".idkmesh-ledger/next.json", b"{}\n", "foreign_file"),
        (layout.MARKER, b"{}\n", "unsupported_ledger"),
        (layout.MARKER, None, "not_a_ledger"),
        (admission_of(2), RUN[admission_of(1)], "invalid_admission"),
    ],
    ids=lambda value: value if isinstance(value, str) and "/" not in value else "",
)
def test_a_damaged_file_is_a_finding(verify, path, content, code):
    assert found(verify(RUN | {path: content}).problems) == {(code, path)}


def test_odd_names_stay_text(repo):
    repo.commit(BRANCH, MARKER | {"caf\udce9": "", "\n::error::x\x1b[2J": "", TOKEN: "", "n" * 4000: ""})
    as_json, as_text = (cli("verify", "--local", repo.path, *how) for how in (["--json"], []))
    assert as_json.status == as_text.status == 1
    paths = {problem["path"] for problem in as_json.json["problems"]}
    assert paths == {"caf\\xe9", "\n::error::x\x1b[2J", "***", "n" * 300}
    assert not any(text in as_text.stdout + as_text.stderr for text in ("\n::", "\x1b", TOKEN))


def test_a_flood_of_problems_has_an_end(verify, monkeypatch):
    monkeypatch.setattr(findings, "MAX_PROBLEMS", 50)
    result = verify({f"junk/{number}": b"" for number in range(60)})
    assert (codes(result.problems), len(result.problems)) == ({"foreign_file"}, 50)
    assert any("stopped after" in text for text in result.not_checked)


def test_a_damaged_repository_is_a_finding(repo, sound):
    (repo.path / "objects" / sound.root[:2] / sound.root[2:]).unlink()
    assert codes(Ledger(local=repo.path).verify().problems) == {"unreadable_branch"}


@pytest.mark.parametrize("text", [TOKEN, f"first line\nghs_{'A' * 40}", "AKIA" + "Q" * 16])
def test_a_stored_credential_is_named_and_not_shown(verify, text):
    result = verify(RUN | {LAST: edited(RUN[LAST], lambda r: r["routing"].update(selection_reason=[text]))})
    [problem] = result.problems
    assert (problem.code, problem.path) == ("secret_detected", LAST)
    assert problem.message.startswith("/routing/selection_reason/0 holds")
    assert text[-16:] not in to_json(result) + repr(result)


def test_the_fast_screen_misses_nothing_that_a_write_would_refuse(monkeypatch):
    monkeypatch.setattr(credentials, "_in_use", frozenset())
    credentials.protect('odd"token\\in+use')
    tail = "Ab1" * 20
    texts = [
        *(
            start + tail
            for start in ("gho_", "ghs_", "glpat-", "sk-", "sk-ant-", "AIza", "xoxb-1", "pypi-AgE")
        ),
        *(f"github_pat_{tail}_{tail}", f"hooks.slack.com/services/{tail}", f"sk_live_{tail}"),
        *(f"npm_{tail[:36]}", "hf_" + "a" * 34, f"eyJ{tail}.eyJ{tail}.{tail}", 'odd"token\\in+use'),
        "-----BEGIN RSA PRIVATE KEY-----\nMII",
    ]
    screen = Screen()
    for text in texts:
        assert credentials.find(text), text
        assert screen.leaks(canonical({"note": f"a\n{text}"})), text
    assert not screen.leaks(canonical({"key": f"task-{tail}"}))


def test_admissions_are_held_against_runs(verify):
    def take_the_first_key(record):
        record["idempotency"]["dispatch_key"] = "triage/task-1"

    another_request = edited(
        files_of(3)[admission_of(3)], lambda a: a.update(request_digest="sha256:" + "0" * 64)
    )
    result = verify(
        RUN | rechained(files_of(2), 2, take_the_first_key) | files_of(3) | {admission_of(3): another_request}
    )
    conflicts = (path_of(2, 1), admission_of(2), path_of(3, 1))
    assert found(result.problems) == {("admission_conflict", path) for path in conflicts}


def test_a_keys_request_may_not_change_within_its_run(verify):
    other = edited(RUN[LAST], lambda r: r["idempotency"].update(request_digest="sha256:" + "0" * 64))
    assert found(verify(RUN | {LAST: other}).problems) == {("admission_conflict", LAST)}


def test_a_ledger_that_began_elsewhere_is_noted(verify):
    result = verify({layout.MARKER: layout.marker_file("octo-org/widgets", "another-branch")})
    assert (result.ok, codes(result.notes)) == (True, {"moved_ledger"})


def test_the_evidence_branch_holds_nothing_else(repo, verify):
    repo.commit(EVIDENCE_BRANCH, EVIDENCE_FILES | {"evidence/notes.json": "{}"})
    assert found(verify(RUN).problems) == {("foreign_file", "evidence/notes.json")}


def test_what_idkmeshs_writer_leaves_open_is_a_note(verify):
    result = verify(RUN | {admission_of(1): None, admission_of(2): files_of(2)[admission_of(2)]})
    assert result.ok
    assert found(result.notes) >= {("unguarded_key", path_of(1, 1)), ("reserved_key", admission_of(2))}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (WIDENED | files_of(2, wide=True), set()),
        (files_of(2, wide=True), {"foreign_file"}),
        (WIDENED | files_of(1, wide=True), {"duplicate_run", "duplicate_admission"}),
    ],
)
def test_the_wide_layout(verify, files, expected):
    assert codes(verify(RUN | files).problems) == expected


def test_a_shallow_clone_says_what_it_cannot_show(repo, sound, tmp_path):
    clone = ["git", "clone", "-q", "--depth=1", "--no-single-branch", repo.path.as_uri(), tmp_path / "clone"]
    subprocess.run(clone, check=True)
    ledger = Ledger(local=tmp_path / "clone")
    result = ledger.verify()
    assert (result.ok, result.records) == (True, 20)
    assert any("shallow" in text for text in result.not_checked)
    assert codes(ledger.verify(sound.root).problems) == {"shallow_clone"}


def test_a_graft_does_not_hide_a_commit(repo, sound):
    repo.commit(BRANCH, {path_of(2, 10): None})
    head = repo.commit(BRANCH, files_of(2))
    (repo.path / "info").mkdir(exist_ok=True)
    (repo.path / "info" / "grafts").write_text(f"{head} {sound.head}\n")
    assert codes(Ledger(local=repo.path).verify().problems) == {"file_deleted"}


@pytest.mark.parametrize("shape", [{}, {"commit_each": True}, {"commit_each": True, "wide": True}])
def test_the_benchmarks_ledgers_are_sound(shape, tmp_path, monkeypatch):
    monkeypatch.setattr(git, "_BLOBS_PER_CALL", 333)  # so that some runs span two portions
    path = ledgers.build(110, cache=tmp_path, **shape)
    subprocess.run(["git", "-C", path, "fsck", "--strict"], check=True, capture_output=True)
    result = Ledger(local=path).verify()
    assert (result.ok, result.runs, result.records) == (True, 110, 1100)


def test_the_benchmark_measures(tmp_path):
    timing = scanning.measure("list", 3, cache=tmp_path)
    assert timing.records == 30
    assert min(timing.speedup, timing.python_mb, timing.git_mb) > 0
