"""`verify` with GitHub's word, with a checkpoint, and as a command."""

import json
import subprocess

import pytest

from benchmarks import ledgers
from ledger_action import Ledger, credentials
from ledger_action.errors import Refused, UsageError
from ledger_action.ledger.audit import attestation
from tests.audit.arranging import MARKER, codes, files_of, path_of, sound_ledger
from tests.standin import faults
from tests.support import BRANCH, Clock, action, cli, open_ledger


def signature_queries(github):
    return github.requests(lambda request: request.kind == "read" and "signature" in request.json["query"])


def test_what_the_product_writes_verifies_with_a_read_only_token(github, repo, ledger):
    ledger.append(key="a", state="dispatched", attach={"candidate_reference": {"n": 1}})
    ledger.widen(yes=True)
    ledger.once("b", run="true")
    github.log.clear()
    result = open_ledger(github.env(repo, github.token(contents="read"))).verify()
    assert (result.ok, result.runs, result.notes, result.head) == (True, 2, [], repo.head(BRANCH))
    assert len(github.requests("api")) == 6  # the head, two kinds of activity on each branch, and signatures


def test_a_ledger_that_never_existed_fails_unless_that_is_allowed(repo, ledger, tmp_path):
    for each in (ledger, Ledger(local=tmp_path / "none")):
        assert codes(each.verify().problems) == {"no_ledger"}
        result = each.verify(allow_missing=True)
        assert (result.ok, result.head, codes(result.notes)) == (True, None, {"no_ledger"})
        assert not each.verify("a" * 40, allow_missing=True).ok
    assert repo.branches() == ["main"]
    assert not (tmp_path / "none").exists()


def test_a_deleted_ledger_fails_and_names_its_last_head(repo, sound, ledger):
    repo.delete_branch(BRANCH)
    assert [(each.code, each.commit) for each in ledger.verify().problems] == [("branch_deleted", sound.head)]
    assert "history_rewritten" in codes(ledger.verify(sound.head).problems)
    assert not ledger.verify(allow_missing=True).ok
    repo.commit(BRANCH, MARKER)
    assert codes(ledger.verify().problems) == {"branch_deleted"}


def test_a_local_ledger_that_was_deleted_fails(tmp_path):
    Ledger(local=tmp_path / "ledger").append(key="a", state="admitted")
    subprocess.run(["git", "-C", tmp_path / "ledger", "branch", "-qD", BRANCH], check=True)
    assert codes(Ledger(local=tmp_path / "ledger").verify(allow_missing=True).problems) == {"branch_deleted"}


@pytest.fixture
def checkout(repo, sound, tmp_path):
    subprocess.run(["git", "clone", "-q", "--branch", BRANCH, repo.path, tmp_path / "clone"], check=True)
    return tmp_path / "clone"


def test_a_clone_with_the_ledger_checked_out_can_be_audited(checkout, sound, tmp_path):
    ledger = Ledger(local=checkout)
    assert ledger.verify(sound.root).ok
    assert ledger.retention().runs == 2
    assert ledger.report(tmp_path / "site").verified


def test_a_clone_with_the_ledger_checked_out_is_read_but_not_written(checkout):
    assert Ledger(local=checkout).list().count == 2
    with pytest.raises(Refused, match="checked-out branch"):
        Ledger(local=checkout).append(key="new")


@pytest.mark.parametrize("token", ['a "shapeless" token', "ghs_15368_" + "x.-" * 170])
def test_a_stored_token_in_use_is_found_among_many(token, repo, sound):
    for each in (token, *(f"{number}{'.-' * 200}" for number in range(500))):
        credentials.protect(each)
    repo.commit(BRANCH, {path_of(2, 11): json.dumps({"note": token}) + "\n"})
    problems = Ledger(local=repo.path).verify().problems
    assert "secret_detected" in {problem.code for problem in problems}


def test_a_clones_own_branch_does_not_hide_what_was_fetched(repo, checkout):
    tampered = repo.commit(BRANCH, {path_of(2, 10): None})
    subprocess.run(["git", "-C", checkout, "fetch", "-q"], check=True)
    [problem] = Ledger(local=checkout).verify().problems
    assert (problem.code, problem.commit) == ("stale_clone", tampered)


def test_a_shallow_fetch_is_not_taken_for_a_rewrite(repo, sound, tmp_path):
    clone, url = tmp_path / "clone", repo.path.as_uri()
    subprocess.run(["git", "clone", "-q", "--depth=1", "--branch", BRANCH, url, clone], check=True)
    for number in (3, 4):
        repo.commit(BRANCH, files_of(number))
    subprocess.run(["git", "-C", clone, "fetch", "-q", "--depth=1"], check=True)
    assert "history_rewritten" not in (found := codes(Ledger(local=clone).verify().problems))
    assert "stale_clone" in found


def test_a_clone_that_is_ahead_of_its_origin_passes(repo, sound, tmp_path):
    subprocess.run(["git", "clone", "-q", repo.path, tmp_path / "clone"], check=True)
    ledger = Ledger(local=tmp_path / "clone")
    ledger.append(key="new", state="admitted")
    result = ledger.verify(sound.head)
    assert result.ok
    assert any("origin" in text and "1 of" in text for text in result.not_checked)


@pytest.mark.parametrize("wreck", ["rewind", "rewrite", "delete"])
def test_a_clones_own_branch_does_not_hide_what_origin_lost(repo, sound, checkout, wreck):
    repo.force_push(BRANCH, None if wreck == "delete" else sound.root)
    if wreck == "rewrite":
        repo.commit(BRANCH, files_of(3))
    subprocess.run(["git", "-C", checkout, "fetch", "-q", "--prune"], check=True)
    for since in (None, sound.head):
        [problem] = Ledger(local=checkout).verify(since).problems
        code = "branch_deleted" if wreck == "delete" else "history_rewritten"
        assert (problem.code, problem.commit, "origin" in problem.message) == (code, sound.head, True)


def test_a_stale_read_is_not_taken_for_a_missing_branch(github, repo, ledger):
    head = repo.commit(BRANCH, MARKER)
    github.inject(faults.stale(), on="read")
    assert ledger.verify(head).ok


@pytest.mark.parametrize("signed", [False, "UNKNOWN_KEY"])
def test_an_unsigned_commit_fails_only_where_signatures_are_demanded(repo, sound, ledger, signed):
    commit = repo.commit(BRANCH, files_of(3), signed=signed)
    result = ledger.verify()
    assert result.ok
    assert [note.commit for note in result.notes if note.code == "unsigned_commit"] == [commit]
    repo.add_ruleset(BRANCH, "required_signatures")
    assert [(each.code, each.commit) for each in ledger.verify().problems] == [("bad_signature", commit)]
    assert ledger.verify(since=commit).ok


def test_what_github_will_not_tell_is_not_checked(github, repo, sound, ledger):
    repo.commit(BRANCH, files_of(3), signed="GPGVERIFY_UNAVAILABLE")
    repo.add_ruleset(BRANCH, "required_signatures")
    github.inject(faults.refuse("Not Found", status=404), on="/activity")
    result = ledger.verify()
    assert result.ok
    assert not any(text.startswith("activity") for text in result.checked)
    assert all(any(word in text for text in result.not_checked) for word in ("force pushes", "GPGVERIFY"))


def test_signatures_cost_requests_only_for_new_commits(github, repo, ledger, tmp_path, monkeypatch):
    monkeypatch.setattr(attestation, "SIGNATURES_WITHOUT_SINCE", 150)
    ledgers.install(repo, 30, commit_each=True, cache=tmp_path)
    first = ledger.verify(checkpoint=tmp_path / "kept")
    assert len(signature_queries(github)) == 2
    assert any("oldest 151 commits" in text for text in first.not_checked)

    repo.commit(BRANCH, files_of(77))
    for expected in (1, 0):
        github.log.clear()
        assert ledger.verify(checkpoint=tmp_path / "kept").ok
        assert len(signature_queries(github)) == expected


def test_a_checkpoint_moves_only_when_all_is_well(repo, sound, ledger, tmp_path):
    file = tmp_path / "new" / "checkpoint.json"
    assert ledger.verify(checkpoint=file).since is None
    head = repo.commit(BRANCH, files_of(3))
    assert ledger.verify(checkpoint=file).since == sound.head
    repo.force_push(BRANCH, sound.head)
    assert "history_rewritten" in codes(ledger.verify(checkpoint=file).problems)
    assert json.loads(file.read_text())["commit"] == head


@pytest.mark.parametrize("text", ["", "notes", "[]", '{"kind": "ledger-action-audit-checkpoint/1"}'])
def test_a_damaged_checkpoint_is_refused_and_kept(ledger, tmp_path, text):
    (file := tmp_path / "checkpoint").write_text(text)
    with pytest.raises(Refused, match="not a checkpoint"):
        ledger.verify(checkpoint=file)
    assert file.read_text() == text


@pytest.mark.parametrize("since", ["", BRANCH, "abc1234", "--all"])
def test_since_must_be_a_full_commit_id(ledger, since):
    with pytest.raises(UsageError, match="full commit id"):
        ledger.verify(since)


def test_a_force_push_is_accepted_only_by_a_later_commit(github, repo, tmp_path):
    clock = Clock()
    github.now, ledger = lambda: clock.now, open_ledger(github.env(repo), clock)
    sound = sound_ledger(repo)
    clock.sleep(60)
    repo.force_push(BRANCH, sound.first)
    repo.force_push(BRANCH, sound.head)
    clock.sleep(60)
    assert codes(ledger.verify(sound.head).problems) == {"force_push"}
    result = ledger.verify(repo.commit(BRANCH, files_of(3)))
    assert result.ok
    assert "earlier_rewrite" in codes(result.notes)
    assert [ledger.report(tmp_path / "site", since=since).verified for since in (None, result.head)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("wreck", ["rewind", "delete"])
def test_the_error_leads_to_the_head_that_keeps_every_key_spent(github, repo, ledger, tmp_path, wreck):
    ledger.once("a", run="true", final=True)
    since = ledger.verify(checkpoint=tmp_path / "kept").head
    ledger.once("b", run="true", final=True)
    head = repo.head(BRANCH)
    root = subprocess.check_output(["git", "-C", repo.path, "rev-list", "--max-parents=0", head], text=True)
    repo.force_push(BRANCH, root.strip() if wreck == "rewind" else None)

    ran = cli("verify", "--checkpoint", tmp_path / "kept", "--json", env=github.env(repo))
    first, second = ran.json["problems"]
    assert (head in ran.stderr, since in ran.stderr, "Restore that commit" in ran.stderr) == (
        True,
        False,
        True,
    )
    assert (second["commit"], "frees every key" in second["message"]) == (since, True)
    repo.force_push(BRANCH, first["commit"])
    assert open_ledger(github.env(repo)).claim("b").outcome == "done"


def test_a_head_that_is_back_in_the_history_is_not_to_be_restored(repo, sound, ledger):
    repo.force_push(BRANCH, sound.first)
    repo.force_push(BRANCH, sound.head)
    repo.commit(BRANCH, files_of(3))
    [problem] = ledger.verify().problems
    assert ("Restore" in problem.message, "nothing to restore" in problem.message) == (False, True)


def test_no_one_head_is_advised_when_several_were_lost(repo, sound, ledger):
    repo.force_push(BRANCH, sound.first)
    repo.force_push(BRANCH, sound.root)
    problems = ledger.verify().problems
    assert {each.commit for each in problems} == {sound.head, sound.first}
    assert all("2 heads" in each.message and "Restore that" not in each.message for each in problems)


def test_runs_that_were_recorded_after_a_force_push_can_be_carried_over(github, repo, sound, ledger):
    repo.force_push(BRANCH, sound.first)
    ledger.once("since then", run="true", final=True)
    [problem] = ledger.verify().problems
    assert "save what was recorded since" in problem.message
    saved = ledger.log(key="since then").records
    repo.force_push(BRANCH, problem.commit)
    restored = open_ledger(github.env(repo))
    restored.append(*saved)
    assert (restored.claim("since then").outcome, restored.list().count) == ("done", 3)
    assert not any("Restore that" in each.message for each in restored.verify().problems)


def test_a_commit_dated_ahead_does_not_excuse_a_later_force_push(github, repo, tmp_path):
    clock = Clock()
    github.now, ledger = lambda: clock.now, open_ledger(github.env(repo), clock)
    planted = repo.commit(BRANCH, MARKER, at=clock.now + 10**6)
    assert ledger.verify(checkpoint=tmp_path / "kept").ok
    clock.sleep(60)
    repo.commit(BRANCH, files_of(1))
    repo.force_push(BRANCH, planted)
    clock.sleep(60)
    assert codes(ledger.verify(checkpoint=tmp_path / "kept").problems) == {"force_push"}
    assert codes(ledger.verify(since=planted).problems) == {"force_push"}


def test_the_command_and_the_action_fail_with_the_same_result(github, repo, sound, tmp_path):
    commit = repo.commit(BRANCH, {path_of(2, 10): None})
    ran = cli("verify", "--since", sound.head, "--json", env=github.env(repo))
    assert (ran.status, ran.json["ok"], ran.json["error"]["code"]) == (1, False, "verify_failed")
    assert [(each["path"], each["commit"]) for each in ran.json["problems"]] == [(path_of(2, 10), commit)]

    step = action(tmp_path, {"command": "verify"}, github.env(repo))
    assert (step.status, step.outputs.get("ok", "")) == (1, "")
    assert json.loads(step.outputs["problems"]) == ran.json["problems"]
    assert "::error" in step.stdout
