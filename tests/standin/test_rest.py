import base64

import pytest
from github import GithubException, InputGitTreeElement


def root_commit(api):
    tree = api.create_git_tree([InputGitTreeElement("d/marker", "100644", "blob", content="1\n")])
    return api.create_git_commit("Start", tree, [])


def refused(call, *arguments):
    with pytest.raises(GithubException) as caught:
        call(*arguments)
    return f"{caught.value.status} {caught.value.data['message']}"


@pytest.mark.parametrize("base", ["", "/api/v3"])
def test_an_orphan_branch_takes_three_writes(client, github, repo, base):
    api = client.rest(base)
    commit = root_commit(api)
    api.create_git_ref("refs/heads/ledger", commit.sha)
    assert [(each.kind, each.write, each.status) for each in github.log] == [("rest", True, 201)] * 3
    assert repo.commits("ledger") == [(commit.sha, "Start", [], "github-actions[bot]", True)]
    _, marker = api.get_git_tree(commit.tree.sha, recursive=True).tree
    assert (marker.path, base64.b64decode(api.get_git_blob(marker.sha).content)) == ("d/marker", b"1\n")


def test_refs_refuse_what_github_does(client, repo):
    api = client.rest()
    root, first = root_commit(api).sha, repo.head("main")
    assert refused(api.create_git_ref, "refs/heads/main", root) == "422 Reference already exists"
    assert refused(api.create_git_ref, "refs/heads/main/a", root) == "422 Reference update failed"
    assert refused(api.create_git_ref, "refs/heads/new", "1" * 40) == "422 Object does not exist"
    assert refused(lambda: api.get_git_ref("heads/new").object) == "404 Not Found"
    assert refused(api.get_git_ref("heads/main").edit, root) == "422 Update is not a fast forward"
    second = repo.commit("main", {"a": ""})
    assert [api.compare(*ends).status for ends in [(first, "main"), (second, first)]] == ["ahead", "behind"]
    api.get_git_ref("heads/main").edit(root, force=True)
    assert [update.type for update in repo.activity] == ["branch_creation", "push", "force_push"]


def test_a_personal_tokens_root_commit_fails_a_signature_rule(client, github, repo):
    repo.add_ruleset("ledger", "required_signatures")
    client.token = github.token("pat")
    api = client.rest()
    assert "verified signatures" in refused(api.create_git_ref, "refs/heads/ledger", root_commit(api).sha)
    assert repo.branches() == ["main"]


def test_empty_read_only_and_renamed_repositories(client, github, repo):
    repo.delete_branch("main")
    assert refused(root_commit, client.rest()) == "409 Git Repository is empty."
    client.token = github.token(contents="read")
    assert refused(root_commit, client.rest()) == "403 Resource not accessible by integration"
    repo.rename("octo-org/gadgets")
    assert client.rest().complete().full_name == "octo-org/gadgets"
    assert [request.status for request in github.log[-2:]] == [301, 200]


def test_activity_rules_and_users(client, repo):
    head = repo.commit("ledger", {"a": ""})
    repo.delete_branch("ledger")
    ruleset = repo.add_ruleset("led*", "deletion")
    repo.add_ruleset("~ALL", "update", enforcement="evaluate")
    repo.collaborators["ann"] = "maintain"

    def get(path):
        return client.send("GET", f"/repos/{repo.name}/{path}").json()

    (deletion,) = get("activity?ref=refs/heads/ledger&activity_type=branch_deletion")
    assert (deletion["before"], deletion["after"]) == (head, "0" * 40)
    assert [rule["type"] for rule in get("rules/branches/ledger")] == ["deletion"]
    assert get("rules/branches/ledger/below") == []
    assert get(f"rulesets/{ruleset.id}")["current_user_can_bypass"] == "never"
    repo.free_plan = True
    assert get("rulesets")["message"].startswith("Upgrade")
    assert [client.rest().get_collaborator_permission(name) for name in ("ann", "bob")] == ["write", "none"]
    assert client.send("GET", "/user").status_code == 403
    assert client.send("GET", "/users/ghost").json()["id"] == 10137


def test_runs_artifacts_and_caches(client, github, repo):
    repo.set_run(77, 1, "completed")
    repo.set_run(77, 2)
    repo.add_artifact("old", 77, days=0)
    old, new = repo.add_cache("memory-1", at=1), repo.add_cache("memory-2", at=2)
    other = repo.add_cache("other")
    actions = f"/repos/{repo.name}/actions"
    assert client.send("GET", f"{actions}/runs/77/attempts/1").json()["status"] == "completed"
    assert client.rest().get_workflow_run(77).status == "in_progress"
    assert [(each.name, each.expired) for each in client.rest().get_artifacts()] == [("old", True)]
    assert client.send("GET", f"{actions}/caches?key=memory").json()["actions_caches"] == [new, old]
    assert client.send("DELETE", f"{actions}/caches/{old['id']}").status_code == 204
    assert client.send("DELETE", f"{actions}/caches?key=memory").status_code == 404
    assert repo.caches == [new, other]
    client.token = github.token(contents="write")
    assert client.send("GET", f"{actions}/runs/77/attempts/1").status_code == 403


def test_comments_page_and_have_a_size_limit(client, repo):
    pull = repo.add_pull(3, "ann", from_fork=True)
    for number in range(35):
        pull.comment(str(number))
    issue = client.rest().get_issue(3)
    ours = issue.create_comment("ours")
    assert [comment.body for comment in issue.get_comments()] == [*map(str, range(35)), "ours"]
    assert refused(ours.edit, "é" * 131_073) == "422 Validation Failed"
    assert pull.comments[-1].body == "ours"
    ours.delete()
    assert len(pull.comments) == 35
    assert client.rest().get_pull(3).head.repo.full_name == "ann/widgets"
