import json

import pytest
import requests

from ledger_action import Ledger
from ledger_action.errors import Refused
from tests.standin import ACTIONS_BOT, faults
from tests.support import BRANCH, action, cli, open_ledger

GUARDS = ("deletion", "non_fast_forward", "required_signatures")
BOTH = f"{BRANCH}*"


@pytest.fixture
def statuses(github, repo):
    def statuses(token=None, **options):
        checks = open_ledger(github.env(repo, token), **options).doctor().checks
        assert not github.requests("write")
        assert not any(request.path.endswith("receive-pack") for request in github.log)
        return {check.name: check.status for check in checks}

    return statuses


def named(statuses, status):
    return {name for name in statuses if statuses[name] == status}


def test_a_new_repository_lacks_only_protection(repo, statuses):
    found = statuses()
    assert named(found, "warn") == {"ledger protection", "evidence protection"}
    assert set(found) - named(found, "pass") - named(found, "warn") == {"ledger rules", "evidence rules"}
    assert repo.branches() == ["main"]


def test_classic_protection_of_a_branch_that_is_not_there_yet_is_unknown(repo, statuses, ledger):
    repo.protect(BRANCH, "pull_request")
    assert statuses()["ledger rules"] == "unknown"
    with pytest.raises(Refused):
        ledger.append(key="a", state="admitted")


@pytest.mark.parametrize("kind", ["actions", "app", "pat"])
@pytest.mark.parametrize(("level", "expected"), [("write", "pass"), ("read", "fail")])
def test_write_permission_is_learnt_without_writing(github, statuses, kind, level, expected):
    found = statuses(github.token(kind, contents=level))
    assert (found["write permission"], found["actions permission"]) == (expected, "warn")


def test_the_printed_ruleset_protects_the_ledger_and_lets_it_be_written(github, repo, ledger):
    printed = cli("doctor", env=github.env(repo)).stdout
    admin = github.token("app", administration="write", contents="write", actions="read")
    body, headers = json.loads(printed[printed.index("{") :]), {"Authorization": f"Bearer {admin}"}
    requests.post(
        f"{github.api_url}/repos/{repo.name}/rulesets", json=body, headers=headers
    ).raise_for_status()
    ledger.append(key="a", state="dispatched", attach={"candidate_reference": {"n": 1}})
    assert open_ledger(github.env(repo, admin)).doctor().verdict == "pass"
    assert ledger.doctor().verdict == "unknown"  # this token is not shown who may bypass it


@pytest.mark.parametrize("rule", ["pull_request", "update", "creation", "required_status_checks"])
def test_a_rule_that_blocks_writes_fails(repo, statuses, ledger, rule):
    ruleset = repo.add_ruleset("~ALL", rule)
    assert named(statuses(), "fail") == {"ledger rules", "evidence rules"}
    ruleset.bypass = [ACTIONS_BOT]
    assert not named(statuses(), "fail")
    ruleset.bypass = []
    with pytest.raises(Refused):
        ledger.append(key="a", state="admitted")


def test_classic_protection_is_read_too(repo, sound, statuses):
    repo.protect(BRANCH, "required_signatures", "pull_request")
    found = statuses()
    assert [found[f"ledger {name}"] for name in ("rules", "protection", "bypass")] == [
        "fail",
        "pass",
        "unknown",
    ]


def test_a_persons_token_cannot_start_a_branch_that_demands_signatures(github, repo, statuses):
    repo.add_ruleset(BOTH, *GUARDS)
    assert statuses(github.token("pat"))["ledger rules"] == "fail"
    assert statuses()["ledger rules"] == "unknown"


def test_a_bypass_list_warns(github, repo, statuses):
    repo.add_ruleset(BOTH, *GUARDS, bypass=[ACTIONS_BOT])
    assert statuses()["ledger bypass"] == "warn"
    assert statuses(github.token("app", administration="write", contents="write"))["ledger bypass"] == "warn"


def test_what_cannot_be_learnt_is_unknown(github, repo, statuses):
    repo.add_ruleset(BRANCH, {"type": "max_file_size", "parameters": {"max_file_size": 1}})
    github.inject(faults.fail("502"), on=f"branches/{BRANCH}-evidence", times=None)
    github.inject(faults.fail("502"), on="git", times=None)
    assert named(statuses(), "unknown") == {"write permission", "ledger rules", "evidence rules"}


def test_an_answer_that_is_neither_yes_nor_no_is_no_permission(github, statuses):
    github.inject(faults.refuse("Not Found", status=404), on="git")
    assert statuses()["write permission"] == "unknown"


def test_a_plan_without_rules_is_not_protected(repo, statuses):
    repo.free_plan = True
    assert statuses()["ledger protection"] == "warn"


def test_a_branch_that_cannot_be_a_ledger_fails(repo, sound, statuses):
    repo.commit("docs", {"index.md": "hello"})
    repo.delete_branch(BRANCH)
    assert [statuses(branch=name)["branch"] for name in ("main", "docs", BRANCH)] == ["fail"] * 3


def test_an_archived_repository_fails(repo, statuses):
    repo.archived = True
    assert statuses()["repository"] == "fail"


def test_a_bad_token_fails_the_step_and_is_not_shown(github, repo, tmp_path):
    step = action(tmp_path, {"command": "doctor"}, github.env(repo, "not-a-real-token"))
    assert (step.status, step.outputs["verdict"], step.outputs["error-code"]) == (1, "fail", "doctor_failed")
    assert "not-a-real-token" not in step.stdout + step.summary


def test_a_local_ledger_is_never_called_protected(repo, sound):
    result = Ledger(local=repo.path).doctor()
    assert (result.ok, result.verdict, result.ruleset) == (True, "unknown", None)
