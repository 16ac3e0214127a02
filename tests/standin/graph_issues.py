"""GraphQL nodes and mutations for issues, pull requests and comments."""

from .graph_common import actor, connection, listing
from .issues import Comment, Issue
from .messages import Refusal, timestamp


def find(request, repo, number, typename=None):
    issue = repo.issues.get(number)
    if not issue or typename not in (None, _typename(issue)):
        wanted = {"Issue": "an Issue", "PullRequest": "a PullRequest", None: "an issue or pull request"}
        raise Refusal(404, f"Could not resolve to {wanted[typename]} with the number of {number}.")
    return _issue(request, issue)


def node(request, id):
    if id.startswith(("R_", "REF_", "U_", "C_", "T_", "B_")):
        raise NotImplementedError("node(id:) for anything but issues, pull requests and comments")
    found = _by_id(request, id, (Issue, Comment))
    return _issue(request, found) if isinstance(found, Issue) else _comment(request, found)


def add_comment(request, input):
    issue = _by_id(request, input["subjectId"], Issue)
    edge = {"node": _comment(request, issue.post(request.token, input["body"]))}
    return _payload(input, commentEdge=edge, subject=_issue(request, issue))


def update_comment(request, input):
    comment = _writable_comment(request, input["id"])
    comment.edit(input["body"], request.token.login)
    return _payload(input, issueComment=_comment(request, comment))


def delete_comment(request, input):
    _writable_comment(request, input["id"]).delete()
    return _payload(input)


def _payload(input, **fields):
    return {"clientMutationId": input.get("clientMutationId"), **fields}


def _by_id(request, id, kind):
    found = request.github.nodes.get(id)
    if not isinstance(found, kind):
        raise Refusal(404, f"Could not resolve to a node with the global id of '{id}'.")
    return found


def _writable_comment(request, id):
    comment = _by_id(request, id, Comment)
    request.token.require(comment.issue.repo, comment.issue.scope, "write")
    return comment


def _typename(issue):
    return "PullRequest" if issue.is_pull else "Issue"


def _authored(request, issue, written):
    request.token.require(issue.repo, issue.scope)
    return {
        "id": written.node_id,
        "url": written.url,
        "body": written.body,
        "author": actor(written.author),
        "authorAssociation": issue.repo.association(written.author),
        "viewerDidAuthor": written.author == request.token.login,
    }


def _issue(request, issue):
    def comments():
        return ((comment.id, comment) for comment in issue.visible_comments(request))

    return _authored(request, issue, issue) | {
        "__typename": _typename(issue),
        "number": issue.number,
        "title": issue.title,
        "state": issue.state.upper(),
        "closed": issue.state != "open",
        "locked": issue.locked,
        "isCrossRepository": issue.from_fork,
        "comments": lambda **paging: connection(comments, lambda each: _comment(request, each), **paging),
    }


def _comment(request, comment):
    edited = comment.edited_at is not None
    return _authored(request, comment.issue, comment) | {
        "__typename": "IssueComment",
        "fullDatabaseId": str(comment.id),
        "createdAt": timestamp(comment.created_at),
        "updatedAt": timestamp(comment.edited_at if edited else comment.created_at),
        "editor": actor(comment.editor),
        "lastEditedAt": timestamp(comment.edited_at) if edited else None,
        "includesCreatedEdit": edited,
        "isMinimized": False,
        "userContentEdits": listing(
            comment.revisions, lambda each: {"diff": each[0], "editor": actor(each[1])}
        ),
    }
