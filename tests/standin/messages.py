"""Requests, replies and refusals: what every other part passes around."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

SOMETHING_WENT_WRONG = (
    "Something went wrong while executing your query. This may be the result of a timeout, "
    "or it could be a GitHub bug."
)


@dataclass(eq=False)
class Request:
    """One HTTP request, which is also its entry in the log."""

    method: str
    path: str  # without the Enterprise prefix
    params: dict = field(repr=False)
    headers: Any = field(repr=False)
    body: bytes = field(repr=False)
    up: int  # bytes of the body, as sent
    kind: str = "rest"  # "read" (a GraphQL query), "mutation", "rest" or "git"
    write: bool = False
    label: str = ""  # "query", "mutation createCommitOnBranch", "GET /repos/o/r", ...
    status: int | None = None  # None until answered; 0 for a dropped connection
    down: int = 0
    errors: list = field(default_factory=list)  # the types of the reply's GraphQL errors
    fault: str | None = None
    started: float = field(default_factory=time.perf_counter, repr=False)
    github: Any = field(default=None, repr=False)
    token: Any = field(default=None, repr=False)
    query: Any = field(default=None, repr=False)
    api_url: str = field(default="", repr=False)
    behind: int = field(default=0, repr=False)  # how many updates a stale read has missed
    failing_field: str | None = field(default=None, repr=False)
    lost_race: str | None = field(default=None, repr=False)

    @property
    def json(self):
        try:
            document = json.loads(self.body)
        except ValueError:
            document = None
        if not isinstance(document, dict):
            raise Refusal(400, "Problems parsing JSON")
        return document

    @property
    def graphql(self):
        return self.kind in ("read", "mutation")

    @property
    def commits(self):
        """Whether this is a `createCommitOnBranch` or a push."""
        return self.label == "mutation createCommitOnBranch" or (self.kind == "git" and self.write)

    def matches(self, on):
        if on is None:
            return True
        if callable(on):
            return on(self)
        if on in ("read", "mutation", "rest", "git"):
            return self.kind == on
        groups = {"write": self.write, "graphql": self.graphql, "api": self.kind != "git"}
        return groups.get(on, on in self.label)


@dataclass
class Reply:
    status: int  # 0 drops the connection
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    errors: list = field(default_factory=list)


def json_reply(document, status=200, headers=None):
    errors = document.get("errors", []) if isinstance(document, dict) else []
    return Reply(
        status,
        json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"),
        {"content-type": "application/json; charset=utf-8", **(headers or {})},
        [error.get("type") for error in errors],
    )


class Refusal(Exception):
    """GitHub says no: an HTTP status over REST, an error `type` over GraphQL."""

    def __init__(self, status, message, type=None, **details):
        super().__init__(message)
        self.status, self.message, self.details = status, message, details
        self.type = type or {403: "FORBIDDEN", 404: "NOT_FOUND"}.get(status, "UNPROCESSABLE")

    def reply(self):
        return json_reply({"message": self.message, **self.details, "status": str(self.status)}, self.status)


def timestamp(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()
