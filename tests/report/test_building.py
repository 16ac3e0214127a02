"""What a report says about the ledger, through the library, the command line, the action and a runner."""

import pytest

from ledger_action.runs import layout
from ledger_action.views import plain
from ledger_action.views.report.result import describe
from tests.report.ledgers import files_in, page_of, record_path, rewrite_first_record, step
from tests.standin import faults
from tests.support import BRANCH, action, cli, job, open_ledger


def text_of(path):
    return path.read_text(encoding="utf-8")


def test_the_command_line(github, repo, ledger, out):
    ledger.append(step("a", "dispatched,attempt_failed"), step("b", "admitted,cancelled"))
    ran = cli("report", "--out", out, "--json", env=github.env(repo, token=github.token(contents="read")))
    assert ran.status == 0, ran.stderr
    assert ran.json == {
        "path": str(out / "index.html"),
        "commit": repo.head(BRANCH),
        "verified": True,
        "count": 2,
        "needs_attention": 1,
    }
    assert f"/commit/{repo.head(BRANCH)}" in text_of(out / "index.html")


def test_the_action_still_builds_a_ledger_that_does_not_verify(github, repo, ledger, tmp_path):
    ledger.append(step("a", "admitted"), step("b", "admitted"))
    repo.commit(BRANCH, {record_path("a"): "not a record"}, "Damage a record")
    ran = action(tmp_path, {"command": "report", "out": "site"}, github.env(repo))
    assert ran.status == 0, ran.stdout
    assert (ran.outputs["count"], ran.outputs["needs-attention"]) == ("2", "1")
    assert "verified" not in ran.outputs
    assert "::warning" in ran.stdout
    assert "Did not verify" in text_of(tmp_path / "site/index.html")
    assert "No record of this run can be read" in text_of(tmp_path / "site" / page_of("a"))


def test_a_rewrite_that_only_the_history_shows_does_not_verify(repo, ledger, out):
    ledger.append(step("a", "admitted"))
    rewrite_first_record(repo, "a", lambda record: record["event"]["actor"].update(login="hubot"))
    report = ledger.report(out)
    assert (report.verified, report.needs_attention) == (False, 0)


def test_the_pages_and_the_verdict_are_of_one_commit_fetched_once(github, repo, ledger, out):
    ledger.append(step("a", "admitted"))
    github.log.clear()
    assert ledger.verify().ok
    requests_to_verify = len(github.requests("git"))

    def intrude(_request):
        repo.commit(BRANCH, {"stray": "file"}, "Land between the first read and the fetch")

    github.log.clear()
    github.inject(faults.hook(before=intrude), on="git")
    report = ledger.report(out)
    assert (report.commit, report.verified) == (repo.head(BRANCH), False)
    assert report.commit in text_of(out / page_of("a"))
    assert len(github.requests("git")) == requests_to_verify
    assert github.requests("write") == []


def test_an_attempt_whose_owner_is_gone_needs_attention(github, repo, out):
    for run, keys in {1: ["dead/1", "dead/2"], 2: ["alive"]}.items():
        for key in keys:
            open_ledger(github.env(repo) | job(run=run)).claim(key)
    repo.set_run(1, 1, "completed")
    repo.set_run(2, 1, "in_progress")
    github.log.clear()
    report = open_ledger(github.env(repo) | job(run=3)).report(out)
    assert (report.count, report.needs_attention) == (3, 2)
    assert len(github.requests("/actions/runs/")) == 2
    assert "Outcome unknown" in text_of(out / page_of("dead/1"))
    assert "<small>Not confirmed" in text_of(out / page_of("dead/1"))
    assert "--owner-gone" not in text_of(out / page_of("dead/1"))
    assert "Outcome unknown" not in text_of(out / page_of("alive"))


def test_an_owner_that_confirmed_and_ended_during_the_build_is_no_alarm(github, repo, ledger, out):
    owner = open_ledger(github.env(repo) | job(run=1))
    owner.claim("quick")

    def finish(_share):
        if owner.status(key="quick").submission != "submitted":
            owner.confirm("quick", attempt=1, outcome="success")
            repo.set_run(1, 1, "completed")

    assert ledger.report(out, progress=finish).needs_attention == 0
    assert "Not confirmed" in text_of(out / page_of("quick"))


@pytest.mark.parametrize("damage", ["marker", "deletion"])
def test_a_wrecked_ledger_does_not_leave_the_last_verdict_standing(github, repo, ledger, out, damage):
    ledger.append(step("a", "admitted"))
    assert ledger.report(out).verified
    if damage == "marker":
        repo.commit(BRANCH, {layout.MARKER: "{}"}, "Damage the marker")
    else:
        repo.delete_branch(BRANCH)
    report = open_ledger(github.env(repo)).report(out)
    assert not report.verified
    shown = plain.render(describe(report))
    assert ("no: run verify" in shown, "yet" in shown) == (True, False)
    assert "Did not verify" in text_of(out / "index.html")
    assert "The ledger did not verify" in text_of(out / "index.html")
    assert not any("✓ Verified" in text_of(page) for page in out.rglob("*.html"))


def test_a_key_with_no_record_yet_has_a_page(repo, ledger, out):
    ledger.append(step("a", "admitted"))
    repo.commit(BRANCH, {record_path("a"): None}, "Leave only the admission")
    assert layout.admission_path("a", wide=False) in repo.files(BRANCH)
    assert ledger.report(out).count == 1
    assert "Its key is reserved" in text_of(out / page_of("a"))


def test_a_credential_that_another_writer_stored_is_in_no_file(repo, ledger, out):
    secret = "ghp_" + "Zq7" * 12

    def leak(record):
        record["idempotency"]["dispatch_key"] = record["event"]["actor"]["login"] = secret
        record["provider"]["external_run_id"] = record["attempt"]["connector_id"] = secret
        record["candidate_reference"]["storage_path"] = record["run_id"] + "/" + secret
        record["routing"] |= {
            "selected_connection_id": secret,
            "selection_reason": [secret, "note: " + secret[:20], "note: " + secret[20:]],
        }

    candidate = {"digest": "sha256:" + "1" * 64}
    ledger.append(step("a", "dispatched", submission="ambiguous", candidate_reference=candidate))
    rewrite_first_record(repo, "a", leak)
    ledger.report(out)
    assert [name for name, content in files_in(out).items() if b"Zq7" in content] == []
    assert "<blockquote>***</blockquote>" in text_of(out / page_of("a"))


@pytest.mark.parametrize("visibility", ["public", "private"])
def test_the_example_publishes_only_what_is_public_already(act, github, repo, visibility):
    open_ledger(github.env(repo) | job()).append(step("a", "admitted"))
    run = act.run(
        "examples/report.yml",
        event="schedule",
        payload={"repository": {"full_name": repo.name, "default_branch": "main", "visibility": visibility}},
        token=github.token(contents="read", actions="read"),
    )
    if visibility == "private":
        assert (run.legs("build"), run.legs("publish"), act.store.pages.exists()) == ([], [], False)
    else:
        assert "✓ Verified" in text_of(act.store.pages / "index.html")
        assert (act.store.pages / page_of("a")).is_file()
