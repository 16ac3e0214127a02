"""Issues, pull requests and their comments."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .messages import Refusal

MAX_COMMENT_BYTES = 262_144
MAX_COMMENTS = 2_500


@dataclass(eq=False)
class Comment:
    issue: Issue = field(repr=False)
    id: int
    body: str
    author: str | None  # None is a deleted account
    created_at: float
    editor: str | None = None
    edited_at: float | None = None
    revisions: list = field(default_factory=list, repr=False)  # (body, editor), newest first

    @property
    def node_id(self):
        return f"IC_{self.id}"

    @property
    def url(self):
        return f"{self.issue.url}#issuecomment-{self.id}"

    def edit(self, body, editor="octocat"):
        _check(body)
        self.revisions = [(body, editor), *(self.revisions or [(self.body, self.author)])]
        self.body, self.editor, self.edited_at = body, editor, self.issue.repo.github.now()

    def delete(self):
        with self.issue.repo.lock:
            self.issue.comments.remove(self)
            del self.issue.repo.github.nodes[self.node_id]


@dataclass(eq=False)
class Issue:
    repo: Any = field(repr=False)
    number: int
    author: str | None
    is_pull: bool = False
    from_fork: bool = False
    title: str = "A title"
    body: str = ""
    state: str = "open"
    locked: bool = False
    comments: list = field(default_factory=list)

    @property
    def node_id(self):
        return f"{'PR' if self.is_pull else 'I'}_{self.repo.id}_{self.number}"

    @property
    def url(self):
        return f"{self.repo.url}/{'pull' if self.is_pull else 'issues'}/{self.number}"

    @property
    def scope(self):
        return "pull_requests" if self.is_pull else "issues"

    def comment(self, body, author="octocat"):
        _check(body)
        github = self.repo.github
        with github.lock:
            if len(self.comments) >= MAX_COMMENTS:
                raise Refusal(403, "Commenting is disabled on issues with more than 2500 comments")
            # Real comment ids no longer fit GraphQL's Int.
            comment = Comment(self, 2**32 + next(github.ids), body, author, github.now())
            self.comments.append(comment)
            github.nodes[comment.node_id] = comment
            return comment

    def post(self, token, body):
        token.require(self.repo, self.scope, "write")
        if self.locked:
            raise Refusal(403, "Unable to create comment because issue is locked.")
        return self.comment(body, token.login)

    def visible_comments(self, request):
        return self.comments[: max(0, len(self.comments) - request.behind)]


def _check(body):
    if not body.strip():
        problem = "Body cannot be blank"
    elif len(body.encode()) > MAX_COMMENT_BYTES:
        problem = "Body is too long (maximum is 65536 characters)"
    else:
        return
    detail = {"resource": "IssueComment", "code": "unprocessable", "field": "data", "message": problem}
    raise Refusal(422, problem, errors=[detail])
