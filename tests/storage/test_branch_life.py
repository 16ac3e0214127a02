"""A ledger's branch is created, guarded by rules, deleted, renamed, transferred and forked."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger_action import Refused
from tests.records.samples import MARKER, chain, compact, files_of, record
from tests.standin import faults
from tests.storage.places import kinds, plant, refusal
from tests.support import BRANCH, open_ledger

FIRST, SECOND, THIRD = chain()
OTHER = record("other")


def test_the_first_write_makes_an_orphan_branch_whose_commits_are_all_signed(github, repo):
    repo.add_ruleset("*", "required_signatures", "deletion", "non_fast_forward")
    open_ledger(github.env(repo)).append(FIRST)
    newest, root = repo.commits(BRANCH)
    assert (newest.signed, root.signed, root.parents) == (True, True, [])
    assert repo.files(BRANCH) == files_of(FIRST)


@pytest.mark.parametrize("on", ["/activity", "/git/trees", "/git/commits", "/git/refs", "mutation"])
@pytest.mark.parametrize("stale", [False, True])
def test_two_jobs_that_create_the_branch_both_succeed(github, repo, on, stale):
    ours, theirs = open_ledger(github.env(repo)), open_ledger(github.env(repo))

    def overtake(request):
        theirs.append(OTHER)
        if stale:
            github.inject(faults.stale(2), "read", times=2)

    github.inject(faults.hook(before=overtake), on)
    assert ours.append(FIRST).outcome == "appended"
    assert repo.files(BRANCH) == files_of(FIRST, OTHER)
    assert len(repo.commits(BRANCH)) == 3


@pytest.mark.parametrize(
    ("fault", "on"),
    [
        (faults.refuse("Reference update failed"), "/git/refs"),
        (faults.refuse("Object does not exist"), "/git/refs"),
        (faults.refuse("Sorry, your request timed out."), "/git/trees"),
        (faults.late(after=1), "/git/refs"),
        (faults.late(after=4), "/git/refs"),
        (faults.stale(1), "mutation"),
    ],
    ids=lambda each: getattr(each, "name", each),
)
def test_a_passing_fault_in_creation_is_ridden_out(github, repo, fault, on):
    injection = github.inject(fault, on)
    assert open_ledger(github.env(repo)).append(FIRST).outcome == "appended"
    assert injection.hits
    assert repo.files(BRANCH) == files_of(FIRST)


@pytest.mark.parametrize(("existing", "wanted"), [("state", "state/ledger"), ("state/notes", "state")])
def test_a_branch_whose_name_clashes_is_refused_at_once(github, repo, existing, wanted):
    open_ledger(github.env(repo), branch=existing).append(OTHER)
    github.log.clear()
    with pytest.raises(Refused, match=f"'{existing}'") as refused:
        open_ledger(github.env(repo), branch=wanted).append(FIRST)
    assert (refused.value.code, len(github.requests("/git/refs"))) == ("github_refused", 1)


def test_writers_that_create_a_local_repository_together_all_succeed(tmp_path):
    path = tmp_path / "new folder" / "ledger"
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: open_ledger({}, local=path).append(record(name)), "abcdef"))
    assert open_ledger({}, local=path).list().count == 6
    assert [each.name for each in path.parent.iterdir()] == ["ledger"]


@pytest.mark.parametrize(
    ("options", "document", "home"),
    [({"repo": "a/b"}, FIRST, "a/b"), ({}, FIRST, "octo-org/widgets"), ({}, {"key": "k"}, "local/my-ledger")],
)
def test_whom_a_local_ledger_belongs_to(tmp_path, options, document, home):
    open_ledger({}, local=tmp_path / "my ledger", **options).append(document)
    marker = subprocess.check_output(["git", "-C", tmp_path / "my ledger", "show", f"{BRANCH}:{MARKER}"])
    assert json.loads(marker)["repository"] == home


def test_a_clones_work_tree_and_index_are_left_alone(repo, tmp_path):
    def git(*arguments):
        return subprocess.check_output(["git", "-C", tmp_path, *arguments], text=True)

    plant(repo, FIRST)
    git("clone", "--quiet", repo.path, ".")
    (tmp_path / "README.md").write_text("edited")
    before = git("status", "--porcelain", "--branch")
    assert open_ledger({}, local=tmp_path).append(SECOND).outcome == "appended"
    assert git("status", "--porcelain", "--branch") == before
    assert git("rev-parse", f"{BRANCH}~").strip() == repo.head(BRANCH)


def test_reading_and_refusing_create_no_local_repository(tmp_path):
    ledger = open_ledger({}, local=tmp_path / "ledger")
    assert refusal(ledger.status, key="k").code == "unknown_run"
    assert refusal(ledger.append, SECOND).code == "sequence_gap"
    assert not any(tmp_path.iterdir())


def test_a_deleted_ledger_is_started_afresh_only_on_request(place, repo):
    ledger = place()
    ledger.append(FIRST)
    repo.delete_branch(BRANCH)
    for each in (ledger, place()):  # the first still remembers a head
        error = refusal(
            each.append, key="k", attach={"candidate_reference": {}} if each is not ledger else ()
        )
        assert (error.code, error.exit_status) == ("branch_deleted", 1)
    assert "recreate" in error.message
    assert repo.branches() == ["main"]
    assert place(recreate=True).append(FIRST).outcome == "appended"
    assert place().append(SECOND).outcome == "appended"


def test_a_restored_ledger_that_a_stale_read_misses_is_not_called_deleted(github, repo):
    head = plant(repo, FIRST)
    repo.delete_branch(BRANCH)
    repo.force_push(BRANCH, head)
    github.inject(faults.stale(1), "read")
    assert open_ledger(github.env(repo)).append(OTHER).outcome == "appended"


def test_a_rewound_branch_does_not_hold_up_a_writer_for_ever(place, repo):
    head, ledger = plant(repo, FIRST), place()
    ledger.append(SECOND)
    repo.force_push(BRANCH, head)
    assert ledger.append(SECOND).outcome == "appended"


@pytest.mark.parametrize("name", ["octo-org/gadgets", "new-owner/widgets"], ids=["renamed", "transferred"])
@pytest.mark.parametrize("called", [None, "octo-org/widgets"], ids=["new name", "old name"])
def test_a_repository_keeps_its_ledger_under_a_new_name(github, repo, name, called):
    plant(repo, FIRST)
    repo.rename(name)
    appended = open_ledger(github.env(repo), repo=called).append(key="key-a", state="previewed")
    assert appended.url.startswith(f"{github.url}/{name}/blob/")
    assert repo.read(BRANCH, MARKER) == files_of()[MARKER]


def test_a_rename_in_the_middle_of_creation_is_followed(github, repo):
    github.inject(faults.hook(before=lambda request: repo.rename("octo-org/gadgets")), "/git/trees")
    assert open_ledger(github.env(repo)).append(FIRST).outcome == "appended"


def test_a_forks_copy_is_refused_and_the_fork_can_have_its_own(github, repo):
    plant(repo, FIRST)
    fork = repo.fork("ann/widgets")
    for call in (lambda ledger: ledger.append(SECOND), lambda ledger: ledger.claim("key-a")):
        error = refusal(call, open_ledger(github.env(fork)))
        assert error.code == "forked_ledger"
    assert "another branch" in error.message
    assert not github.requests("write")

    open_ledger(github.env(fork), branch="own").append(key="k")
    fork.rename("ann/gadgets")
    assert open_ledger(github.env(fork), branch="own").append(key="k").sequence == 2


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"README.md": "somebody's branch"}, "not_a_ledger"),
        ({MARKER: files_of()[MARKER].replace(b"0.1", b"0.2")}, "unsupported_ledger"),
        ({MARKER: compact([]) + b"\n"}, "unsupported_ledger"),
        (files_of() | {".idkmesh-ledger/future.json": "{}"}, "unsupported_ledger"),
        (files_of() | {".idkmesh-ledger/future/rules.json": "{}"}, "unsupported_ledger"),
    ],
)
def test_a_branch_that_we_do_not_understand_is_not_written_to(place, repo, files, code):
    head = repo.commit(BRANCH, files)
    assert refusal(place().append, FIRST).code == code
    assert repo.head(BRANCH) == head


def test_the_default_branch_is_not_written_to(place, repo):
    assert refusal(place(branch="refs/heads/main").append, FIRST).code == "default_branch"
    assert len(repo.commits("main")) == 1


def fork_event(tmp_path):
    ends = {
        "head": {"repo": {"full_name": "ann/widgets"}},
        "base": {"repo": {"full_name": "octo-org/widgets"}},
    }
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": ends}))
    return {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}


@pytest.mark.parametrize("exists", [False, True], ids=["new", "existing"])
@pytest.mark.parametrize(
    ("cause", "code", "fix"),
    [
        ("read only", "permission_denied", "contents: write"),
        ("fork", "read_only_token", "workflow_run"),
        ("ruleset", "rule_violation", "Exempt this branch"),
        ("bad token", "bad_token", "expired"),
        ("hidden", "repository_not_found", "cannot see"),
    ],
)
def test_a_real_refusal_names_its_fix_and_is_not_retried(github, repo, tmp_path, exists, cause, code, fix):
    if exists:
        plant(repo)
    if cause == "ruleset":
        repo.add_ruleset("*", "creation", "update")
    token = {
        "ruleset": None,
        "bad token": "not-a-real-token",
        "hidden": github.token(only=github.create_repo("octo-org/other")),
    }.get(cause, github.token(contents="read"))
    env = github.env(repo, token) | (fork_event(tmp_path) if cause == "fork" else {})
    error = refusal(open_ledger(env).append, FIRST)
    assert (error.code, error.exit_status) == (code, 1)
    assert fix in error.message
    labels = [request.label for request in github.log]
    assert len(labels) == len(set(labels))


def test_classic_protection_and_push_protection_are_told_apart(github, repo):
    plant(repo)
    repo.blocked_secrets.append("run-a")
    assert refusal(open_ledger(github.env(repo)).append, FIRST).code == "secret_detected"
    repo.protect(BRANCH, "pull_request")
    assert refusal(open_ledger(github.env(repo)).append, OTHER).code == "rule_violation"
    assert kinds(github) == ["read", "mutation"] * 2


def test_an_unsigned_root_that_a_rule_refuses_is_explained(github, repo):
    repo.add_ruleset("*", "required_signatures")
    error = refusal(open_ledger(github.env(repo, github.token("pat"))).append, FIRST)
    assert error.code == "rule_violation"
    assert "signatures" in error.message
    assert len(github.requests("/git/refs")) == 1


def test_an_empty_repository_is_explained(github):
    error = refusal(open_ledger(github.env(github.create_repo("octo-org/new", empty=True))).append, FIRST)
    assert (error.code, len(github.requests("write"))) == ("empty_repository", 1)
    assert "Push any commit" in error.message
