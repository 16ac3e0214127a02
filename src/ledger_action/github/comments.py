"""The comments of one issue or pull request.

GitHub has no conditional write for a comment, and a list can lack the newest ones. So `post` and
`edit` are never repeated here: after a `Transient` the write may have landed, or may land later,
and only the caller can tell its own comment by looking.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ledger_action.errors import Refused
from ledger_action.github.client import GitHub
from ledger_action.github.failures import Declined, Throttled, Transient
from ledger_action.github.patience import Patience

MAX_COMMENT_BYTES = 262_144  # of UTF-8, although GitHub's own refusal speaks of 65,536 characters
GLANCED_COMMENTS = 50

_FIELDS = """
fragment comment on IssueComment {
  id fullDatabaseId url body viewerDidAuthor lastEditedAt
  author { __typename login } editor { __typename login }
}"""
_PAGE = "id comments(first: 100, after: $after) { nodes { ...comment } pageInfo { hasNextPage endCursor } }"
_LIST = f"""
query Comments($owner: String!, $name: String!, $number: Int!, $after: String) {{
  viewer {{ login }}
  repository(owner: $owner, name: $name) {{
    issueOrPullRequest(number: $number) {{ ... on Issue {{ {_PAGE} }} ... on PullRequest {{ {_PAGE} }} }}
  }}
}}{_FIELDS}"""
_POST = f"""
mutation PostComment($id: ID!, $body: String!) {{
  addComment(input: {{subjectId: $id, body: $body}}) {{ commentEdge {{ node {{ ...comment }} }} }}
}}{_FIELDS}"""
_EDIT = """
mutation EditComment($id: ID!, $body: String!) {
  updateIssueComment(input: {id: $id, body: $body}) {
    issueComment { userContentEdits(first: 10) { nodes { diff editor { __typename login } } } }
  }
}"""
_DELETE = "mutation DeleteComment($id: ID!) { deleteIssueComment(input: {id: $id}) { clientMutationId } }"


@dataclass(frozen=True)
class Comment:
    id: int  # rises with the time of posting
    node_id: str
    url: str
    body: str
    ours: bool  # the token's identity wrote it; every workflow's GITHUB_TOKEN is the same one
    edited: bool  # by anybody, us included
    edited_by_other: bool  # the latest edit was not ours


class Thread:
    """Each call retries within the `patience` that it is given, as far as that is safe."""

    def __init__(self, github: GitHub, number: int, repository: str | None = None) -> None:
        self.number = number
        self._github = github
        self._repository = repository or github.repository
        self._viewer = ""
        self._node_id: str | None = None

    def comments(self, patience: Patience) -> Iterator[Comment]:
        """Oldest first. It takes one request for each hundred that are read."""
        after = None
        while True:
            page = self._page(after, patience)
            yield from (_comment(node, self._viewer) for node in page["nodes"] if node)
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def post(self, body: str, patience: Patience) -> Comment:
        """Raises `Transient` if the reply was lost."""
        check_size(body)
        if self._node_id is None:
            self._page(None, patience)
        data = self._write(_POST, {"id": self._node_id, "body": body}, patience)
        if not (node := ((data.get("addComment") or {}).get("commentEdge") or {}).get("node")):
            raise Transient("an empty reply")
        return _comment(node | {"viewerDidAuthor": True}, self._viewer)

    def edit(self, comment: Comment, body: str, patience: Patience) -> list[str] | None:
        """The latest bodies that we gave it, which show what this one replaced; None if it is gone.

        Raises `Transient` if the reply was lost.
        """
        check_size(body)
        if (data := self._change(_EDIT, {"id": comment.node_id, "body": body}, patience)) is None:
            return None
        history = ((data.get("updateIssueComment") or {}).get("issueComment") or {}).get("userContentEdits")
        edits = filter(None, history["nodes"] if history else ())
        return [body, *(each["diff"] or "" for each in edits if _login(each["editor"]) == self._viewer)]

    def delete(self, comment: Comment, patience: Patience) -> None:
        """One that is gone already counts as deleted, so this is safe to repeat."""
        patience.call(lambda: self._change(_DELETE, {"id": comment.node_id}, patience))

    def _page(self, after: str | None, patience: Patience) -> Any:
        owner, _, name = self._repository.partition("/")
        variables = {"owner": owner, "name": name, "number": self.number, "after": after}
        data = patience.call(lambda: self._send(_LIST, variables))
        subject = data["repository"]["issueOrPullRequest"]
        self._node_id, self._viewer = subject["id"], data["viewer"]["login"]
        return subject["comments"]

    def _change(self, mutation: str, variables: dict[str, Any], patience: Patience) -> dict[str, Any] | None:
        try:
            return self._write(mutation, variables, patience)
        except Declined as declined:
            if declined.said.startswith("NOT_FOUND"):
                return None
            raise

    def _write(self, mutation: str, variables: dict[str, Any], patience: Patience) -> dict[str, Any]:
        while True:
            try:
                return self._send(mutation, variables)
            except Throttled as throttled:  # it was turned away, so it did not land
                patience.endure(throttled)

    def _send(self, text: str, variables: dict[str, Any]) -> dict[str, Any]:
        try:
            return self._github.query(text, variables)
        except Declined as declined:
            if "resolve to an issue or pull request" in declined.said:
                message = f"{self._repository} has no issue or pull request {self.number}."
                raise Refused("issue_not_found", f"{message} Check the number.") from None
            if declined.code == "permission_denied":
                needed = "`issues: write`, or `pull-requests: write` for a pull request"
                message = f"The token may not comment on number {self.number}. Give the job {needed}."
                raise Refused("comment_denied", message) from None
            raise


def glance(
    github: GitHub, repository: str, numbers: Iterable[int], patience: Patience
) -> dict[int, list[Comment]]:
    """The newest comments of several threads, in one request. One that cannot be read has none."""
    page = f"comments(last: {GLANCED_COMMENTS}) {{ nodes {{ ...comment }} }}"
    aliases = {f"n{number:d}": number for number in numbers}
    threads = " ".join(
        f"{alias}: issueOrPullRequest(number: {number}) {{ ...thread }}" for alias, number in aliases.items()
    )
    text = f"""
fragment thread on IssueOrPullRequest {{ ... on Issue {{ {page} }} ... on PullRequest {{ {page} }} }}
query Glance($owner: String!, $name: String!) {{
  viewer {{ login }} repository(owner: $owner, name: $name) {{ {threads} }}
}}{_FIELDS}"""
    owner, _, name = repository.partition("/")

    def ask() -> dict[str, Any]:
        reply = github.graphql(text, {"owner": owner, "name": name})
        if not reply.data.get("repository"):
            raise github.failure(reply.errors)
        return reply.data

    data = patience.call(ask)
    nodes = {
        number: (data["repository"][alias] or {}).get("comments", {}).get("nodes", [])
        for alias, number in aliases.items()
    }
    return {
        number: [_comment(node, data["viewer"]["login"]) for node in found if node]
        for number, found in nodes.items()
    }


def check_size(body: str) -> None:
    if (size := len(body.encode())) > MAX_COMMENT_BYTES:
        message = f"The comment would take {size:,} bytes, and GitHub allows {MAX_COMMENT_BYTES:,}."
        raise Refused("comment_too_large", f"{message} Nothing was sent; make it shorter.")


def _comment(node: dict[str, Any], viewer: str) -> Comment:
    edited = node["lastEditedAt"] is not None
    return Comment(
        id=int(node["fullDatabaseId"]),
        node_id=node["id"],
        url=node["url"],
        body=node["body"],
        # Whether `viewerDidAuthor` holds for an app's token is not documented.
        ours=node["viewerDidAuthor"] or _login(node["author"]) == viewer,
        edited=edited,
        edited_by_other=edited and _login(node["editor"]) != viewer,
    )


def _login(actor: dict[str, str] | None) -> str | None:
    """As `viewer` spells it. Elsewhere a bot lacks its suffix, and so looks like a user of that name."""
    if actor and actor["__typename"] == "Bot":
        return actor["login"].removesuffix("[bot]") + "[bot]"
    return actor["login"] if actor else None
