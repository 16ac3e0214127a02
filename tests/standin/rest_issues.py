"""REST: issues, pull requests and comments."""

from .accounts import account
from .messages import Refusal, seconds_of, timestamp
from .routing import api_url, need, paged, route


def _allowed(request, issue):
    request.token.require(issue.repo, issue.scope, "write" if request.write else "read")
    return issue


def _issue(request, repo, number):
    return _allowed(request, need(repo.issues.get(int(number))))


def _comment(request, repo, number):
    comment = request.github.nodes.get(f"IC_{number}")
    _allowed(request, need(comment.issue if comment and comment.issue.repo is repo else None))
    return comment


def _authored(repo, written):
    return {
        "node_id": written.node_id,
        "html_url": written.url,
        "body": written.body,
        "user": account(written.author or "ghost"),
        "author_association": repo.association(written.author),
    }


def _shown(request, comment):
    repo = comment.issue.repo
    return _authored(repo, comment) | {
        "id": comment.id,
        "url": api_url(request, repo, f"issues/comments/{comment.id}"),
        "issue_url": api_url(request, repo, f"issues/{comment.issue.number}"),
        "created_at": timestamp(comment.created_at),
        "updated_at": timestamp(comment.edited_at or comment.created_at),
    }


def _as_rest(change):
    """REST puts the reason for a 422 in `errors` only."""
    try:
        return change()
    except Refusal as refusal:
        if refusal.status == 422:
            refusal.message = "Validation Failed"
        raise


@route("GET", r"issues/(\d+)", None)
def get_issue(request, repo, number):
    issue = _issue(request, repo, number)
    pull = {"pull_request": {"url": api_url(request, repo, f"pulls/{number}")}} if issue.is_pull else {}
    return _authored(repo, issue) | {
        "number": issue.number,
        "url": api_url(request, repo, f"issues/{number}"),
        "title": issue.title,
        "state": issue.state,
        "locked": issue.locked,
        "comments": len(issue.comments),
        **pull,
    }


@route("GET", r"pulls/(\d+)", None)
def get_pull(request, repo, number):
    document, issue = get_issue(request, repo, number), repo.issues[int(number)]
    link = need(document.pop("pull_request", None))
    base = {"id": repo.id, "full_name": repo.name, "fork": repo.parent is not None}
    fork = {"id": repo.id + 10**6, "full_name": f"{issue.author}/{repo.name.split('/')[1]}", "fork": True}
    head = repo.head(repo.default_branch)
    return document | {
        "url": link["url"],
        "issue_url": document["url"],
        "base": {"ref": repo.default_branch, "sha": head, "repo": base},
        "head": {"ref": "topic", "sha": head, "repo": fork if issue.from_fork else base},
    }


@route("GET", r"issues/(\d+)/comments", None)
def list_comments(request, repo, number):
    since = seconds_of(request.params["since"]) if "since" in request.params else 0
    comments = _issue(request, repo, number).visible_comments(request)
    return paged(request, [_shown(request, c) for c in comments if (c.edited_at or c.created_at) >= since])


@route("POST", r"issues/(\d+)/comments", None)
def create_comment(request, repo, number):
    issue = _issue(request, repo, number)
    return _shown(request, _as_rest(lambda: issue.post(request.token, request.json["body"])))


@route("GET", r"issues/comments/(\d+)", None)
def get_comment(request, repo, number):
    return _shown(request, _comment(request, repo, number))


@route("PATCH", r"issues/comments/(\d+)", None)
def update_comment(request, repo, number):
    comment = _comment(request, repo, number)
    _as_rest(lambda: comment.edit(request.json["body"], request.token.login))
    return _shown(request, comment)


@route("DELETE", r"issues/comments/(\d+)", None)
def delete_comment(request, repo, number):
    _comment(request, repo, number).delete()
