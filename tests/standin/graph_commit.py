"""The mutation `createCommitOnBranch`, with its refusals."""

import base64

from . import branches, graph_git, graph_repository
from .messages import Refusal
from .objects import FILE, PathConflict, is_valid_path

MAX_PAYLOAD_BYTES = 40_000_000
RACES = {
    "stale_data": (
        "STALE_DATA",
        'Expected branch to point to "{expected}" but it did not.  Pull and try again.',
    ),
    "stale_data_one_space": (
        "STALE_DATA",
        'Expected branch to point to "{expected}" but it did not. Pull and try again.',
    ),
    "is_at": ("FORBIDDEN", "is at {head} but expected {expected}"),
    "ref_is_at": ("FORBIDDEN", "Ref refs/heads/{branch} is at {head} but expected {expected}"),
    "unknown_head": ("NOT_FOUND", "No commit exists with specified expectedHeadOid '{expected}'."),
    "branch_not_found": ("NOT_FOUND", "Branch not found"),
    "ref_not_found": ("NOT_FOUND", "Could not resolve to a Ref with the name 'refs/heads/{branch}'."),
}


def create_commit_on_branch(request, input):
    expected = graph_git.object_id(input["expectedHeadOid"])
    repo, branch = _target(request, input["branch"])
    token, head, replica = request.token, repo.head(branch), branches.Replica(request, repo)
    token.require(repo, "contents", "write")
    if request.up > MAX_PAYLOAD_BYTES:
        raise Refusal(422, "The request payload is too large.")
    changes = _changes(input.get("fileChanges") or {})
    if any(path.startswith(".github/workflows/") for path in changes):
        token.require(repo, "workflows", "write")
    if shape := request.lost_race or _race(replica, branch, head, expected):
        type, message = RACES[shape]
        elsewhere = "f" * 40 if head == expected else head
        raise Refusal(409, message.format(branch=branch, head=elsewhere, expected=expected), type)

    message = "\n\n".join(filter(None, [input["message"]["headline"], input["message"].get("body")]))
    tree = _tree(repo.objects, head, changes)
    oid = repo.objects.write_commit(tree, [head], message, token.login, request.github.now(), "VALID")
    branches.move(repo, token, branch, oid)
    return {
        "clientMutationId": input.get("clientMutationId"),
        "commit": graph_git.commit(replica, repo.objects.git[oid]),
        "ref": lambda: graph_git.ref(branches.Replica(request, repo), branch),
    }


def _target(request, branch):
    if branch.get("id"):
        name, _, ref = branch["id"].removeprefix("REF_").partition(":")
    else:
        name, ref = branch.get("repositoryNameWithOwner"), branch.get("branchName")
    if not name or not ref:
        raise Refusal(422, "Either the branch's id or its repository and name must be given.")
    return graph_repository.visible(request, name), branches.branch_name(ref)


def _race(replica, branch, head, expected):
    if not head or not replica.head(branch):
        return "branch_not_found"
    if replica.get(expected, "commit") is None:
        return "unknown_head"
    if head == expected:
        return None
    for update in reversed(replica.repo.activity):
        if update.landed < replica.request.started:
            break
        if (update.branch, update.before) == (branch, expected):
            return "ref_is_at"  # the head was right when the call began
    return "stale_data"


def _changes(file_changes):
    pairs = [(file["path"], None) for file in file_changes.get("deletions") or []]
    try:
        for file in file_changes.get("additions") or []:
            pairs.append((file["path"], (FILE, base64.b64decode(file["contents"], validate=True))))
    except ValueError:
        raise Refusal(422, "Invalid Base64 in the contents of a file addition.") from None
    changes = dict(pairs)
    if len(changes) < len(pairs):
        raise Refusal(422, "Paths must be unique across additions and deletions.")
    if not all(map(is_valid_path, changes)):
        raise Refusal(422, "A path contains a malformed path component.")
    return changes


def _tree(objects, head, changes):
    base = objects.tree_of(head)
    for path in (path for path, change in changes.items() if change is None):
        entry = objects.find(base, path)
        if not entry or entry.type == "tree":
            raise Refusal(
                404, f"A path was requested for deletion which does not exist as of commit oid `{head}`"
            )
    try:
        return objects.write_tree(base, changes)
    except PathConflict as conflict:
        raise Refusal(422, f"A path is both a file and a directory: {conflict}") from None
