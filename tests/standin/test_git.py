import random

import pytest

from tests.standin import EXECUTABLE


@pytest.fixture
def clone(client, repo, tmp_path):
    repo.commit("main", {"a": "1"})
    client.git(tmp_path, "clone", "--depth=1", f"{repo.url}.git", "clone").check_returncode()
    return tmp_path / "clone"


def test_a_fetch_honours_depth_and_filter(client, github, repo, tmp_path):
    head = repo.commit("main", {"a": "1"})
    client.git(
        tmp_path, "clone", "--bare", "--depth=1", "--filter=blob:none", repo.url, "."
    ).check_returncode()
    listed = client.git(tmp_path, "rev-list", "--objects", "--missing=print", "main").stdout.split()
    assert (listed[0], [oid[0] == "?" for oid in listed]) == (head, [False, False, True, True])
    assert {(request.kind, request.write) for request in github.log} == {("git", False)}


def test_a_large_push_is_one_write_and_an_unsigned_commit(client, github, repo, clone):
    data = random.Random(0).randbytes(1_200_000)  # past Git's buffer, so it probes and sends chunks
    (clone / "big").write_bytes(data)
    client.git(clone, "add", "big")
    client.git(clone, "commit", "-m", "Big")
    client.git(clone, "push").check_returncode()
    assert repo.read("main", "big") == data
    assert not repo.commits("main")[0].signed
    assert len(github.requests("write")) == 1


def test_a_push_meets_rules_and_token_checks(client, github, repo, clone):
    head = repo.head("main")
    repo.add_ruleset("main", "required_signatures", "deletion")
    client.git(clone, "commit", "--allow-empty", "-m", "Unsigned")
    assert "GH013" in client.git(clone, "push").stderr
    assert "Cannot delete" in client.git(clone, "push", "origin", ":main").stderr
    client.token = github.token(contents="read")
    assert "403" in client.git(clone, "push").stderr
    client.token = "bad"
    assert client.git(clone, "fetch").returncode
    assert (github.log[-1].status, repo.head("main")) == (401, head)


@pytest.mark.parametrize("count", [3, 600], ids=["loose", "packed"])
def test_git_accepts_the_objects_that_helpers_write(client, repo, count):
    files = {f"runs/{number}/file": b"x" * number for number in range(count)}
    files |= {"a.b": b"", "a/b": b"", "a0": b""}  # a directory sorts as if it ended in a slash
    repo.commit("ledger", files | {"gone/file": "1", "tool": (EXECUTABLE, "")})
    repo.commit("ledger", {"gone/file": None, "tool": None})
    assert repo.files("ledger") == files
    assert client.git(repo.path, "ls-tree", "--name-only", "ledger").stdout.split() == [
        "a.b",
        "a",
        "a0",
        "runs",
    ]
    client.git(repo.path, "fsck", "--strict").check_returncode()
