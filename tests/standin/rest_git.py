"""REST: Git data, comparisons and activity."""

import base64

from . import branches, rules
from .accounts import account
from .branches import Replica, branch_name
from .messages import Refusal, Reply, timestamp
from .objects import BLOB, PathConflict, is_valid_path, signature_state
from .routing import api_url, need, paged, route

NO_COMMIT = "0" * 40
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
MAX_TREE_ENTRIES, MAX_TREE_BYTES = 100_000, 7_000_000
MAX_NEW_ENTRIES = 200


def _replica(request, repo):
    if repo.empty:
        raise Refusal(409, "Git Repository is empty.")
    return Replica(request, repo)


def _link(replica, kind, oid):
    return {"sha": str(oid), "url": api_url(replica.request, replica.repo, f"git/{kind}s/{oid}")}


def _existing(replica, oid, kind):
    if replica.get(oid, kind) is None:
        raise Refusal(422, "Object does not exist")
    return oid


@route("POST", "git/blobs", "contents")
def create_blob(request, repo):
    replica, body = _replica(request, repo), request.json
    data = base64.b64decode(body["content"]) if body.get("encoding") == "base64" else body["content"].encode()
    rules.scan(repo, [data])
    return _link(replica, "blob", repo.objects.git.odb.write(BLOB, data))


@route("GET", r"git/blobs/(\w+)", "contents")
def get_blob(request, repo, oid):
    replica = _replica(request, repo)
    data = need(replica.get(oid, "blob")).data
    if "raw" in request.headers.get("accept", ""):
        return Reply(200, data, {"content-type": "application/octet-stream"})
    content = base64.encodebytes(data).decode()
    return _link(replica, "blob", oid) | {"size": len(data), "encoding": "base64", "content": content}


@route("POST", "git/trees", "contents")
def create_tree(request, repo):
    replica, body = _replica(request, repo), request.json
    if not body.get("tree"):
        raise Refusal(422, "Invalid tree info")
    if len(body["tree"]) > MAX_NEW_ENTRIES:
        raise Refusal(
            422, "Sorry, your request timed out. It's likely that your input was too large to process."
        )
    changes = {item["path"]: _tree_change(replica, item) for item in body["tree"]}
    base = body.get("base_tree") and _tree_id(replica, body["base_tree"])
    try:
        return _tree(replica, repo.objects.write_tree(base, changes), recursive=False)
    except PathConflict:
        raise Refusal(422, "GitRPC::BadObjectState") from None


def _tree_change(replica, item):
    if not is_valid_path(item["path"]):
        raise Refusal(422, "tree.path contains a malformed path component")
    if item["path"].startswith(".github/workflows/"):
        replica.request.token.require(replica.repo, "workflows", "write")
    if "content" in item:
        rules.scan(replica.repo, [item["content"].encode()])
        return int(item["mode"], 8), item["content"].encode()
    return item["sha"] and (int(item["mode"], 8), _existing(replica, item["sha"], item["type"]))


def _tree_id(replica, revision):
    found = need(replica.resolve(revision))
    return str(found.tree_id if found.type_str == "commit" else found.id)


@route("GET", "git/trees/(.+)", "contents")
def get_tree(request, repo, revision):
    replica = _replica(request, repo)
    return _tree(replica, _tree_id(replica, revision), "recursive" in request.params)


def _tree(replica, oid, recursive):
    objects, rows, size, truncated = replica.objects, [], 0, False
    for path, entry in objects.walk(oid) if recursive else ((e.name, e) for e in objects.entries(oid)):
        row = {"path": path, "mode": f"{entry.mode:06o}", "type": entry.type}
        row |= _link(replica, entry.type, entry.oid)
        size += len(str(row))
        if truncated := len(rows) == MAX_TREE_ENTRIES or (recursive and size > MAX_TREE_BYTES):
            break
        rows.append(row | {"size": objects.size(entry)} if entry.type == "blob" else row)
    return _link(replica, "tree", oid) | {"tree": rows, "truncated": truncated}


@route("POST", "git/commits", "contents")
def create_commit(request, repo):
    replica, body, token = _replica(request, repo), request.json, request.token
    if body["tree"] == EMPTY_TREE or replica.get(body["tree"], "tree") is None:
        raise Refusal(422, "Tree SHA does not exist")
    parents = [_existing(replica, parent, "commit") for parent in body.get("parents", [])]
    signed = token.kind != "pat" and not {"author", "committer", "signature"} & body.keys()
    oid = repo.objects.write_commit(
        body["tree"], parents, body["message"], token.login, request.github.now(), "VALID" if signed else None
    )
    return _commit(replica, repo.objects.git[oid])


@route("GET", r"git/commits/(\w+)", "contents")
def get_commit(request, repo, oid):
    replica = _replica(request, repo)
    return _commit(replica, need(replica.get(oid, "commit")))


def _commit(replica, commit):
    def person(who):
        return {"name": who.name, "email": who.email, "date": timestamp(who.time)}

    state = signature_state(commit) or "UNSIGNED"
    return _link(replica, "commit", commit.id) | {
        "html_url": f"{replica.repo.url}/commit/{commit.id}",
        "message": commit.message.rstrip("\n"),
        "author": person(commit.author),
        "committer": person(commit.committer),
        "tree": _link(replica, "tree", commit.tree_id),
        "parents": [_link(replica, "commit", parent) for parent in commit.parent_ids],
        "verification": {"verified": state == "VALID", "reason": state.lower()},
    }


@route("GET", "git/refs?/heads/(.+)", "contents")
def get_ref(request, repo, branch):
    replica = _replica(request, repo)
    return _ref(replica, branch, need(replica.head(branch)))


@route("GET", "git/matching-refs/heads/?(.*)", "contents")
def matching_refs(request, repo, prefix):
    replica = _replica(request, repo)
    return [_ref(replica, name, replica.head(name)) for name in replica.branches() if name.startswith(prefix)]


@route("POST", "git/refs", "contents")
def create_ref(request, repo):
    replica, body = _replica(request, repo), request.json
    if not body["ref"].startswith("refs/heads/"):
        raise Refusal(422, f"{body['ref']} is not a valid ref name.")
    branch = branch_name(body["ref"])
    if repo.head(branch):
        raise Refusal(422, "Reference already exists")
    return _move(replica, branch, _existing(replica, body["sha"], "commit"))


@route("PATCH", "git/refs?/heads/(.+)", "contents")
def update_ref(request, repo, branch):
    replica, body = _replica(request, repo), request.json
    if repo.rewinds(_head(repo, branch), _existing(replica, body["sha"], "commit")) and not body.get("force"):
        raise Refusal(422, "Update is not a fast forward")
    return _move(replica, branch, body["sha"])


@route("DELETE", "git/refs?/heads/(.+)", "contents")
def delete_ref(request, repo, branch):
    _head(repo, branch)
    _move(_replica(request, repo), branch, None)


def _head(repo, branch):
    if not (head := repo.head(branch)):
        raise Refusal(422, "Reference does not exist")
    return head


def _move(replica, branch, oid):
    try:
        branches.move(replica.repo, replica.request.token, branch, oid)
    except Refusal as refusal:
        if refusal.type == "BRANCH_PROTECTION_RULE_VIOLATION":
            raise Refusal(422, "Reference update failed") from None
        raise
    return _ref(replica, branch, oid)


def _ref(replica, branch, oid):
    return {
        "ref": f"refs/heads/{branch}",
        "url": api_url(replica.request, replica.repo, f"git/refs/heads/{branch}"),
        "object": _link(replica, "commit", oid) | {"type": "commit"},
    }


@route("GET", r"compare/(.+)\.\.\.(.+)", "contents")
def compare(request, repo, *ends):
    replica, git = _replica(request, repo), repo.objects.git
    base, head = (need(replica.resolve(end)) for end in ends)
    fork = git[need(git.merge_base(base.id, head.id), f"No common ancestor between {ends[0]} and {ends[1]}.")]
    ahead, behind = git.ahead_behind(head.id, base.id)
    statuses = {"A": "added", "D": "removed"}
    files = [
        {"filename": delta.new_file.path, "status": statuses.get(delta.status_char(), "modified")}
        for delta in fork.tree.diff_to_tree(head.tree).deltas
    ]

    def listed(commit):
        return {"sha": str(commit.id), "commit": _commit(replica, commit)}

    return {
        "url": request.api_url + request.path,
        "status": [["identical", "behind"], ["ahead", "diverged"]][ahead > 0][behind > 0],
        "ahead_by": ahead,
        "behind_by": behind,
        "total_commits": ahead,
        "base_commit": listed(base),
        "merge_base_commit": listed(fork),
        "commits": [listed(commit) for commit in reversed(repo.objects.between([base.id], head.id)[:250])],
        "files": files[:300],
    }


@route("GET", "activity", "contents")
def activity(request, repo):
    branch, kind = branch_name(request.params.get("ref", "")), request.params.get("activity_type")
    rows = [
        {
            "id": number,
            "activity_type": update.type,
            "ref": f"refs/heads/{update.branch}",
            "before": update.before or NO_COMMIT,
            "after": update.after or NO_COMMIT,
            "timestamp": timestamp(update.at),
            "actor": account(update.actor),
        }
        for number, update in enumerate(Replica(request, repo).activity(), 1)
        if branch in ("", update.branch) and kind in (None, update.type)
    ]
    return paged(request, rows if request.params.get("direction") == "asc" else rows[::-1])
