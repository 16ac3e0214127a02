import pytest

from tests.standin import SUBMODULE, SYMLINK


def at_head(client, fields):
    return client.ask(
        f'ref(qualifiedName: "refs/heads/main") {{ target {{ ... on Commit {{ {fields} }} }} }}'
    )


def target(reply):
    return reply["data"]["repository"]["ref"]["target"]


def refusal(response):
    assert response.json()["data"] == {"createCommitOnBranch": None}
    (error,) = response.json()["errors"]
    return f"{error['type']}: {error['message']}"


def test_a_missing_file_is_an_error_beside_intact_data(client, repo):
    reply = at_head(client, 'oid a: file(path: "README.md") { size } b: file(path: "no/such") { oid }')
    assert target(reply) == {"oid": repo.head("main"), "a": {"size": 19}, "b": None}
    assert [(error["type"], error["path"][-1]) for error in reply["errors"]] == [("NOT_FOUND", "b")]
    assert client.read('ref(qualifiedName: "no") { id } object(expression: "main:no") { oid }') == {
        "ref": None,
        "object": None,
    }


def test_entries_show_modes_and_cut_or_binary_text(client, repo):
    files = {"big": "x" * 512_001, "bin": b"\0", "link": (SYMLINK, "big"), "sub": (SUBMODULE, "1" * 40)}
    repo.commit("main", {f"d/{name}": content for name, content in files.items()})
    fields = "entries { path mode object { ... on Blob { text isTruncated } } }"
    tree = client.read(f'object(expression: "main:d") {{ ... on Tree {{ {fields} }} }}')["object"]
    big, binary, link, submodule = tree["entries"]
    assert big["object"] == {"text": "x" * 512_000, "isTruncated": True}
    assert binary["object"]["text"] is None
    assert (link["path"], link["mode"], submodule["object"]) == ("d/link", SYMLINK, None)


def test_history_filters_by_path_and_pages(client, repo):
    for number, path in enumerate("abaa"):
        repo.commit("main", {path: str(number)}, f"m{number}", signed=number != 2)
    fields = (
        "nodes { message signature { state } author { user { login } } } pageInfo { hasNextPage endCursor }"
    )
    first = target(at_head(client, f'history(first: 2, path: "a") {{ {fields} }}'))["history"]
    assert [(n["message"], n["signature"]) for n in first["nodes"]] == [
        ("m3", {"state": "VALID"}),
        ("m2", None),
    ]
    after = first["pageInfo"]["endCursor"]
    rest = target(at_head(client, f'history(first: 2, path: "a", after: "{after}") {{ {fields} }}'))[
        "history"
    ]
    assert [node["message"] for node in rest["nodes"]] == ["m0"]
    assert (first["pageInfo"]["hasNextPage"], rest["pageInfo"]["hasNextPage"]) == (True, False)
    assert (
        at_head(client, "history(first: 101) { nodes { oid } }")["errors"][0]["type"]
        == "EXCESSIVE_PAGINATION"
    )


def test_renamed_forked_empty_and_hidden_repositories(client, github, repo):
    fork = repo.fork("octo-org/copy")
    repo.rename("octo-org/gadgets")
    github.create_repo("octo-org/new", empty=True)

    def facts(name):
        fields = "nameWithOwner isEmpty parent { name } defaultBranchRef { target { oid } }"
        return list(client.ask(fields, name)["data"]["repository"].values())

    main = {"target": {"oid": repo.head("main")}}
    assert facts("WIDGETS") == ["octo-org/gadgets", False, None, main]
    assert facts("copy") == ["octo-org/copy", False, {"name": "gadgets"}, main]
    assert facts("new") == ["octo-org/new", True, None, None]
    client.token = github.token(only=fork)
    assert client.ask("id")["errors"][0]["type"] == "NOT_FOUND"


def test_refs_and_rules(client, repo):
    repo.commit("memory/a", {"f": ""})
    repo.add_ruleset("memory/*", "deletion")
    repo.protect("memory/a")
    fields = "name rules(first: 9) { nodes { type } } refUpdateRule { allowsDeletions }"
    assert client.read(f'refs(refPrefix: "refs/heads/memory/", first: 9) {{ nodes {{ {fields} }} }}')[
        "refs"
    ] == {
        "nodes": [
            {
                "name": "a",
                "rules": {"nodes": [{"type": "DELETION"}]},
                "refUpdateRule": {"allowsDeletions": False},
            }
        ]
    }


def test_a_field_outside_the_schema_is_the_clients_error_and_a_gap_is_ours(client, github):
    assert "Cannot query field" in client.ask("nonsense")["errors"][0]["message"]
    assert not github.bugs
    assert "Repository.description" in client.ask("description")["message"]
    assert "NotImplementedError" in github.bugs.pop()


def test_a_commit_overwrites_deletes_and_is_signed(client, repo):
    repo.commit("main", {"old/file": "1"})
    reply = client.commit(["README.md", "a/b"], deletions=[{"path": "old/file"}]).json()
    assert reply["data"]["createCommitOnBranch"]["commit"] == {
        "oid": repo.head("main"),
        "signature": {"isValid": True},
    }
    assert repo.files("main") == {"README.md": b"new", "a/b": b"new"}
    assert repo.commits("main")[0].message == "Add\n\nNonce: 1"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"head": "1" * 40}, "NOT_FOUND: No commit exists"),
        ({"branch": "absent"}, "NOT_FOUND: Branch not found"),
        ({"deletions": [{"path": "absent"}]}, "NOT_FOUND: A path was requested for deletion"),
        ({"files": ["a", "a"]}, "UNPROCESSABLE: Paths must be unique"),
        ({"files": ["/a"]}, "UNPROCESSABLE: A path contains"),
        ({"files": ["README.md/a"]}, "UNPROCESSABLE: A path is both"),
        ({"additions": [{"path": "a", "contents": "YQ"}]}, "UNPROCESSABLE: Invalid Base64"),
        ({"files": [".github/workflows/a.yml"]}, "FORBIDDEN: Resource not accessible by integration"),
    ],
)
def test_a_bad_commit_is_refused(client, repo, arguments, expected):
    assert refusal(client.commit(**arguments)).startswith(expected)
    assert len(repo.commits("main")) == 1


def test_permissions_and_rules_refuse_a_commit(client, github, repo):
    old = repo.head("main")
    head = repo.commit("main", {"a": ""})
    assert refusal(client.commit(head=old)).startswith("STALE_DATA")
    repo.protect("main", "pull_request")
    assert refusal(client.commit()).startswith("BRANCH_PROTECTION_RULE_VIOLATION")
    repo.blocked_secrets.append("new")
    assert "Secret detected" in refusal(client.commit(["b"]))
    repo.add_ruleset("~ALL", "update")
    assert refusal(client.commit()).startswith("FORBIDDEN: Repository rule violations found\n\n")
    client.token = github.token("pat", contents="read")
    assert refusal(client.commit()).endswith("by personal access token")
    client.token = "bad"
    assert client.commit().status_code == 401
    assert repo.head("main") == head


def test_comments_show_who_wrote_and_edited_them(client, repo):
    pull = repo.add_pull(7, from_fork=True)
    theirs = pull.comment("first", "ann")
    add = """mutation($id: ID!) {
      addComment(input: {subjectId: $id, body: "ours"}) { commentEdge { node { id } } } }"""
    ours = client.post(add, id=pull.node_id).json()["data"]["addComment"]["commentEdge"]["node"]["id"]
    pull.comments[1].edit("changed", "ann")
    fields = (
        "nodes { author { login } viewerDidAuthor editor { login } } pageInfo { hasPreviousPage startCursor }"
    )
    found = client.read(f"pullRequest(number: 7) {{ isCrossRepository comments(last: 1) {{ {fields} }} }}")
    page = found["pullRequest"]["comments"]
    assert found["pullRequest"]["isCrossRepository"]
    assert page["pageInfo"]["hasPreviousPage"]
    assert page["nodes"] == [
        {"author": {"login": "github-actions"}, "viewerDidAuthor": True, "editor": {"login": "ann"}}
    ]

    delete = "mutation($id: ID!) { deleteIssueComment(input: {id: $id}) { clientMutationId } }"
    assert "errors" not in client.post(delete, id=ours).json()
    assert client.post(delete, id=ours).json()["errors"][0]["type"] == "NOT_FOUND"
    update = 'mutation($id: ID!) { updateIssueComment(input: {id: $id, body: "b"}) { clientMutationId } }'
    client.post(update, id=theirs.node_id)
    earlier = f'comments(last: 5, before: "{page["pageInfo"]["startCursor"]}") {{ nodes {{ body }} }}'
    found = client.read(f"issueOrPullRequest(number: 7) {{ ... on PullRequest {{ {earlier} }} }}")
    assert found["issueOrPullRequest"]["comments"]["nodes"] == [{"body": "b"}]


def test_the_viewer_keeps_its_bot_suffix(client):
    data = client.post(
        '{ viewer { login } user(login: "ghost") { databaseId } rateLimit { remaining } }'
    ).json()["data"]
    assert list(data.values()) == [
        {"login": "github-actions[bot]"},
        {"databaseId": 10137},
        {"remaining": 999},
    ]
