"""The level that each kind of event gives."""

import json

import pytest

from ledger_action import Unreachable
from tests.standin import faults

REPOSITORY = {"full_name": "octo-org/widgets", "default_branch": "main"}
ASSOCIATIONS = {
    "ann": "MEMBER",
    "hidden": "NONE",
    "carl": "CONTRIBUTOR",
    "reader": "COLLABORATOR",
    "eve": "NONE",
}


def by(login, **fields):
    user = {"login": login, "type": "Bot" if login.endswith("]") else "User"}
    return {"user": user, "author_association": ASSOCIATIONS.get(login, "NONE"), "body": "Text", **fields}


def pull(login, head="octo-org/widgets"):
    ends = {"head": {"repo": head and {"full_name": head}}, "base": {"repo": REPOSITORY}}
    return {"pull_request": by(login, number=5, **ends)}


def issue(login, **fields):
    return {"issue": by(login, **{"number": 1, **fields})}


def on_pull(number):
    return issue("ann", number=number, pull_request={"url": f"pulls/{number}"}) | {"comment": by("ann")}


MAIN, TOPIC = {"GITHUB_REF": "refs/heads/main"}, {"GITHUB_REF": "refs/heads/topic"}
CASES = {
    "push to main": ("merged", "push", "ann", {}, MAIN),
    "schedule, whose payload names no repository": ("merged", "schedule", "ann", {"repository": None}, MAIN),
    "dispatch on main": ("merged", "workflow_dispatch", "ann", {}, MAIN),
    "push whose payload names no default branch": ("merged", "push", "ann", {"repository": {}}, MAIN),
    "push to another branch": ("approved", "push", "ann", {}, TOPIC),
    "push that deletes a branch": ("approved", "push", "ann", {"deleted": True}, MAIN),
    "push of a tag called main": ("approved", "push", "ann", {}, {"GITHUB_REF": "refs/tags/main"}),
    "dispatch on another branch": ("approved", "workflow_dispatch", "ann", {}, TOPIC),
    "a bot's push to another branch": ("none", "push", "dependabot[bot]", {}, TOPIC),
    "a maintainer's issue": ("approved", "issues", "ann", issue("ann"), MAIN),
    "a private member's issue": ("approved", "issues", "hidden", issue("hidden"), MAIN),
    "a contributor's issue": ("unapproved", "issues", "carl", issue("carl"), MAIN),
    "a read-only collaborator's issue": ("unapproved", "issues", "reader", issue("reader"), MAIN),
    "a stranger's issue": ("none", "issues", "eve", issue("eve"), MAIN),
    "a maintainer labels a stranger's issue": ("none", "issues", "ann", issue("eve"), MAIN),
    "a deleted account's issue": ("none", "issues", "ann", issue("eve", user=None), MAIN),
    "a maintainer comments on a stranger's": (
        "none",
        "issue_comment",
        "ann",
        issue("eve") | {"comment": by("ann")},
        MAIN,
    ),
    "a contributor comments": (
        "unapproved",
        "issue_comment",
        "carl",
        issue("ann") | {"comment": by("carl")},
        MAIN,
    ),
    "a maintainer edits a stranger's comment": (
        "none",
        "issue_comment",
        "ann",
        issue("ann") | {"comment": by("eve")},
        MAIN,
    ),
    "a comment on our own pull request": ("approved", "issue_comment", "ann", on_pull(5), MAIN),
    "a comment on a fork's pull request": ("unapproved", "issue_comment", "ann", on_pull(6), MAIN),
    "a comment on a pull request that cannot be read": (
        "unapproved",
        "issue_comment",
        "ann",
        on_pull(99),
        MAIN,
    ),
    "a maintainer's pull request": ("approved", "pull_request", "ann", pull("ann"), TOPIC),
    "a maintainer's fork": ("unapproved", "pull_request", "ann", pull("ann", "ann/widgets"), TOPIC),
    "a deleted fork": ("unapproved", "pull_request", "ann", pull("ann", None), TOPIC),
    "a stranger's fork": ("none", "pull_request", "eve", pull("eve", "eve/widgets"), TOPIC),
    "pull_request_target, which runs on main": (
        "none",
        "pull_request_target",
        "eve",
        pull("eve", "eve/widgets"),
        MAIN,
    ),
    "a stranger's review": ("none", "pull_request_review", "eve", pull("ann") | {"review": by("eve")}, TOPIC),
    "a bot's pull request": ("none", "pull_request", "renovate[bot]", pull("renovate[bot]"), TOPIC),
    "a stranger's discussion": ("none", "discussion", "eve", {"discussion": by("eve")}, MAIN),
    "a release": ("approved", "release", "ann", {"release": {"author": {"login": "ann"}}}, MAIN),
    "workflow_run": ("none", "workflow_run", "ann", {"workflow_run": {"head_branch": "main"}}, MAIN),
    "repository_dispatch": ("none", "repository_dispatch", "ann", {}, MAIN),
    "an event of the future": ("none", "telepathy", "ann", {}, MAIN),
    "a maintainer re-runs a stranger's run": (
        "none",
        "issues",
        "eve",
        issue("eve"),
        {"GITHUB_TRIGGERING_ACTOR": "ann"},
    ),
    "another maintainer re-runs": (
        "approved",
        "issues",
        "ann",
        issue("ann"),
        {"GITHUB_TRIGGERING_ACTOR": "hidden"},
    ),
}


@pytest.fixture
def level_of(branch):
    branch.repo.collaborators |= {"ann": "admin", "hidden": "maintain", "reader": "triage"}
    branch.github.missing_users.add("renovate[bot]")
    branch.repo.add_pull(5, "ann")
    branch.repo.add_pull(6, "ann", from_fork=True)

    def level_of(event, actor, payload, variables=MAIN, level=None, **options):
        file = branch.new_path()
        file.write_text(json.dumps({"repository": REPOSITORY, "sender": {"login": actor}, **payload}))
        env = {"GITHUB_EVENT_NAME": event, "GITHUB_ACTOR": actor, "GITHUB_EVENT_PATH": str(file), **variables}
        memory = branch.memory(level, env=env, store="cache", cache_dir=branch.home / "cache", **options)
        return memory.restore(branch.new_path()).level

    return level_of


def test_each_event_gets_its_level(level_of):
    found = {name: level_of(*event) for name, (_, *event) in CASES.items()}
    assert found == {name: level for name, (level, *_) in CASES.items()}


def test_level_lowers_and_never_raises(level_of, caplog):
    assert level_of("schedule", "ann", {}, level="none") == "none"
    assert level_of("issues", "ann", issue("ann"), level="unapproved") == "unapproved"
    assert not caplog.messages
    assert level_of("issues", "eve", issue("eve"), level="merged") == "none"
    assert "The level is none, not merged, because eve has no write access" in caplog.text


def test_trusted_users_are_lifted_to_approved_and_no_further(level_of):
    trusted = {"trusted_users": "@Eve, renovate[bot]"}
    assert level_of("issues", "eve", issue("eve"), **trusted) == "approved"
    assert level_of("pull_request", "renovate[bot]", pull("renovate[bot]"), TOPIC, **trusted) == "approved"
    assert level_of("pull_request", "eve", pull("eve", "eve/widgets"), TOPIC, **trusted) == "unapproved"
    assert level_of("workflow_run", "eve", {}, **trusted) == "none"


def test_a_refused_question_lowers_the_level_and_an_outage_stops_the_run(level_of, github, caplog):
    github.inject(faults.refuse("Resource not accessible by integration", status=403), on="/permission")
    assert level_of("issues", "ann", issue("ann")) == "unapproved"
    assert "may be lower than is due" in caplog.text
    github.inject(faults.fail("502"), on="/permission", times=None)
    with pytest.raises(Unreachable):
        level_of("issues", "ann", issue("ann"))


def test_permission_is_asked_of_the_workflows_repository_not_the_memorys(level_of, github):
    github.create_repo("eve/store").collaborators["eve"] = "admin"
    assert level_of("issues", "eve", issue("eve"), repo="eve/store") == "none"
