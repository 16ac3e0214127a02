import json
import subprocess

import pytest

from benchmarks import ledgers
from ledger_action import Ledger
from ledger_action.errors import Refused, UsageError
from ledger_action.ledger.audit.keeping import DAY, MIB
from ledger_action.runs import layout
from ledger_action.views import audit
from tests.audit.arranging import (
    DOCUMENT,
    EVIDENCE_BRANCH,
    EVIDENCE_FILES,
    FILES,
    MARKER,
    codes,
    files_of,
    found,
    path_of,
    rechained,
)
from tests.support import BRANCH, Clock, action, cli, job, open_ledger


@pytest.fixture
def findings(repo):
    def findings(change, **limits):
        repo.commit(BRANCH, MARKER | rechained(files_of(1), 1, change), parents=[])
        return Ledger(local=repo.path).retention(**limits).problems

    return findings


def test_a_ledger_in_order_is_measured_and_left_alone(github, sound, ledger):
    result = ledger.retention()
    assert (result.ok, result.runs, result.records, result.width, result.notes) == (True, 2, 20, 2, [])
    assert result.size_bytes == sum(map(len, (FILES | EVIDENCE_FILES).values()))
    assert not github.requests("write")


@pytest.mark.parametrize(
    ("field", "empty", "kind"),
    [
        ("candidate_reference", None, "candidate_reference"),
        ("result_manifest", None, "result_manifest"),
        ("verification_results", [], "verification_result"),
        ("human_decision", {"state": "pending", "record": None}, "human_decision_record"),
    ],
)
def test_a_run_must_carry_what_its_state_calls_for(findings, field, empty, kind):
    [problem] = findings(lambda record: record.update({field: empty}))
    assert (problem.code, problem.path) == ("evidence_required", path_of(1, 10))
    assert kind in problem.message
    assert not findings(lambda record: record.update({field: empty}), require="none")


def test_a_cancelled_run_owes_nothing(findings):
    def cancel(record):
        record["result_manifest"] = None
        if record["ledger_sequence"] == 10:
            record["event"]["state"] = "cancelled"

    assert not findings(cancel)


@pytest.mark.parametrize(
    ("field", "place", "expected"),
    [
        ("result_manifest", None, {"storage_path_missing"}),
        ("candidate_reference", None, set()),
        ("candidate_reference", "home/runner/out.json", {"ephemeral_storage"}),
        ("result_manifest", "tmpl/artifacts.json", set()),
    ],
)
def test_evidence_needs_a_place_that_lasts(findings, field, place, expected):
    assert codes(findings(lambda r: r[field] and r[field].update(storage_path=place))) == expected


def test_attaching_a_document_later_settles_its_finding(ledger):
    elsewhere = {"digest": DOCUMENT.reference["digest"], "storage_path": "tmp/candidate.json"}
    ledger.append(key="a", state="dispatched", draft={"candidate_reference": elsewhere})
    assert not ledger.retention().ok
    ledger.append(key="a", attach={"candidate_reference": {"pull_request": 7, "score": 0.5}})
    assert ledger.retention().ok


@pytest.mark.parametrize("place", [None, "tmp/decision.json"])
def test_a_recorded_decision_is_settled_by_attaching_it_and_stays_unchanged(tmp_path, place):
    ledger, document = Ledger(local=tmp_path / "ledger"), json.loads(DOCUMENT.content)
    states = "dispatched candidate_observed normalized verification_requested evidence_ready"
    decision = {"record": {"digest": DOCUMENT.reference["digest"], "storage_path": place}}
    ledger.append(
        key="a", state=f"{states} awaiting_human_decision decided", draft={"human_decision": decision}
    )
    assert not ledger.retention(require="human_decision_record").ok
    with pytest.raises(Refused, match="must be repeated unchanged"):
        ledger.append(key="a", attach={"human_decision_record": {"another": "verdict"}})

    for outcome in ("appended", "replayed"):
        attached = ledger.append(key="a", event_id="late", attach={"human_decision_record": document})
        assert attached.outcome == outcome
    assert ledger.retention(require="human_decision_record").ok
    assert ledger.verify().ok
    assert ledger.evidence(key="a", kind="human_decision_record").document == document


def test_evidence_that_is_gone(repo, sound, ledger):
    repo.commit(EVIDENCE_BRANCH, {DOCUMENT.path: None})
    assert found(ledger.retention().problems) == {("evidence_missing", path_of(1, 5))}


def test_size_warns_and_then_fails(github, repo, sound, ledger, tmp_path):
    size = ledger.retention().size_bytes / MIB
    warned = ledger.retention(warn_size=size)
    assert (warned.ok, codes(warned.notes)) == (True, {"size_warning"})
    ran = cli("retention", "--max-size", size, "--json", env=github.env(repo))
    assert (ran.status, ran.json["problems"][0]["code"]) == (1, "size_limit")
    step = action(tmp_path, {"command": "retention", "artifact-age": "7d"}, github.env(repo))
    assert (step.status, step.outputs["width"]) == (0, "2")


@pytest.mark.parametrize("wide", [False, True])
def test_retention_and_doctor_advise_widening(repo, ledger, tmp_path, monkeypatch, wide):
    monkeypatch.setattr(layout, "ADVISED_WIDTH", 10)
    ledgers.install(repo, 8, cache=tmp_path)
    if wide:
        ledger.widen(yes=True)
    [width] = [check for check in ledger.doctor().checks if check.name == "width"]
    advice = [note.message for note in ledger.retention().notes]
    assert (width.status, advice) == (("pass", []) if wide else ("warn", [layout.width_advice(8)]))


@pytest.mark.parametrize("limits", [{"require": "manifesto"}, {"max_size": -1}, {"warn_size": float("nan")}])
def test_bad_limits_are_refused(ledger, limits):
    with pytest.raises(UsageError):
        ledger.retention(**limits)


def test_which_artifacts_may_expire(github, repo):
    clock = Clock()
    github.now = lambda: clock.now

    def work(run, key, *states, **fields):
        for state in states:
            open_ledger(github.env(repo) | job(run), clock).append(key=key, state=state, **fields)

    unkept = "sha256:" + "1" * 64
    work(1, "finished", "admitted", "cancelled", attach={"candidate_reference": {"n": 1}})
    work(2, "open", "admitted")
    work(3, "kept elsewhere", "admitted", "cancelled", draft={"candidate_reference": {"digest": unkept}})
    work(4, "one of two", "admitted", "cancelled")
    work(4, "the other", "admitted")
    old = clock.now - 31 * DAY
    for name, run in [("free", 1), ("open", 2), ("only copy", 3), ("shared", 4), ("foreign", 5)]:
        repo.add_artifact(name, run, at=old, days=33 if name == "only copy" else 90)
    repo.add_artifact("young", 1, at=clock.now - 29 * DAY)
    repo.add_artifact("by digest", 1, at=old, digest=unkept)
    for _ in range(100):
        repo.add_artifact("gone", 1, at=old, days=1)

    result = open_ledger(github.env(repo), clock).retention()
    assert {each.name: each.verdict for each in result.artifacts} == {
        "free": "may_expire",
        "foreign": "unknown",
        **dict.fromkeys(["open", "only copy", "shared", "young", "by digest"], "keep"),
    }
    assert result.may_expire == [repo.artifacts[0]["id"]]
    assert ["only copy" in note.message for note in result.notes] == [True]


def test_an_inconsistent_run_keeps_its_artifacts_and_is_not_called_checked(github, repo):
    ledger = open_ledger(github.env(repo) | job(1))
    run_id = ledger.append(key="a", state="admitted cancelled").records[0].run_id
    repo.add_artifact("proof", 1)
    assert ledger.retention(artifact_age=0).may_expire
    repo.commit(BRANCH, {f"{layout.run_folder(run_id, wide=False)}/{layout.record_name(3)}": "{}"})
    result = ledger.retention(artifact_age=0)
    assert [each.verdict for each in result.artifacts] == ["keep"]
    assert any("inconsistent" in text for text in result.not_checked)


def test_a_branch_that_is_no_ledger_is_not_in_order(github, repo, ledger):
    repo.commit("feature", {"README.md": "hello"})
    with pytest.raises(Refused, match="not a ledger"):
        open_ledger(github.env(repo), branch="feature").retention()
    assert "no ledger" in audit.retention(ledger.retention())[0].text


def test_a_deleted_ledger_is_not_in_order(github, repo, sound, ledger, tmp_path):
    assert open_ledger(github.env(repo), branch="never-written").retention().ok
    repo.delete_branch(BRANCH)
    (local := Ledger(local=tmp_path / "ledger")).append(key="a")
    subprocess.run(["git", "-C", tmp_path / "ledger", "branch", "-qD", BRANCH], check=True)
    for result in (ledger.retention(), local.retention()):
        assert (result.ok, codes(result.problems), result.notes) == (False, {"branch_deleted"}, [])
        assert "falls short" in audit.retention(result)[0].text


def test_artifacts_that_cannot_be_listed_are_not_checked(github, repo, sound):
    result = open_ledger(github.env(repo, github.token(contents="read"))).retention()
    assert result.ok
    assert "actions: read" in result.not_checked[0]
