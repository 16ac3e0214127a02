"""What only GitHub knows about a branch's past: whose signatures hold, and how the branch was moved."""

from dataclasses import dataclass
from datetime import datetime

from ledger_action.github.client import GitHub
from ledger_action.github.failures import Transient
from ledger_action.records.canonical import parse_time

PAGE = 100
REWRITES = ("force_push", "branch_deletion")

_SIGNATURES = """
query Signatures($owner: String!, $name: String!, $head: GitObjectID!, $first: Int!, $after: String) {
  repository(owner: $owner, name: $name) { object(oid: $head) { ... on Commit {
    history(first: $first, after: $after) { nodes { oid signature { state } } pageInfo { endCursor } }
  } } }
}
"""


@dataclass(frozen=True)
class Rewrite:
    """A force push or a deletion. `before` is the head that it replaced with `after`."""

    branch: str
    kind: str
    before: str
    after: str
    actor: str
    at: datetime


def signatures(github: GitHub, head: str, count: int, after: str | None) -> tuple[dict[str, str], str]:
    """The signature state of up to a page of commits from `head` back, and the cursor of the next page."""
    variables = {**github.owner_and_name, "head": head, "first": min(count, PAGE), "after": after}
    if (commit := github.query(_SIGNATURES, variables)["repository"]["object"]) is None:
        raise Transient("GitHub does not show a commit that it has")
    nodes = commit["history"]["nodes"]
    states = {node["oid"]: node["signature"]["state"] if node["signature"] else "UNSIGNED" for node in nodes}
    return states, commit["history"]["pageInfo"]["endCursor"]


def rewrites(github: GitHub, branch: str, kind: str) -> list[Rewrite]:
    """The newest page of one of `REWRITES`. A sound ledger has none."""
    events = github.rest("GET", "activity", ref=f"refs/heads/{branch}", activity_type=kind, per_page=PAGE)
    return [
        Rewrite(
            branch,
            kind,
            e["before"],
            e["after"],
            (e.get("actor") or {}).get("login", "somebody"),
            parse_time(e["timestamp"]),
        )
        for e in events or ()
    ]
