"""What GitHub's errors mean: wait, try again, or give up with the way forward.

One error type covers several causes there (`FORBIDDEN` is a lost race as well as a missing
permission), so messages are matched too. The three signals never leave the package.
"""

import re
from collections.abc import Mapping
from typing import Any

from ledger_action.credentials import redact
from ledger_action.errors import Refused, quoted

GraphQLError = dict[str, Any]


class Transient(Exception):
    """No usable answer. If the request was a write, it may have landed, or may land later."""

    def __init__(self, cause: str) -> None:
        super().__init__(redact(cause))


class Throttled(Exception):
    """A rate limit turned the request away. GitHub may name a pause (`wait`) or a time (`until`)."""

    def __init__(self, wait: float | None = None, until: float | None = None) -> None:
        super().__init__("GitHub's rate limit")
        self.wait = wait
        self.until = until


class RaceLost(Exception):
    """The write was not applied. `moved` is false when GitHub had merely not caught up with itself."""

    def __init__(self, *, moved: bool = True) -> None:
        super().__init__("another writer came first")
        self.moved = moved


class Declined(Refused):
    """A real refusal by GitHub, with its HTTP status (200 for GraphQL) and its own words."""

    status = 200
    said = ""


_RATE_LIMIT = re.compile(r"rate limit|secondary rate|submitted too quickly|abuse detection", re.IGNORECASE)
_MOVED = re.compile(r"Expected branch to point to|is at \w+ but expected \w+")
_BEHIND = re.compile(r"No commit exists with specified expectedHeadOid|Branch not found|resolve to a Ref")
_PASSING_TYPES = ("INTERNAL", "SERVICE_UNAVAILABLE", "TIMEOUT", "RESOURCE_LIMITS_EXCEEDED")
_PASSING = re.compile(r"Something went wrong while executing|your request (in time|timed out)")

_REFUSALS = (
    (
        "bad_token",
        r"Bad credentials|Requires authentication|^HTTP 401",
        "GitHub did not accept the token. It may have expired, or be for another host.",
    ),
    (
        "permission_denied",
        r"Resource not accessible|does not have the correct permissions|Write access to repository",
        "The token may not do this. To write the ledger, give the job `permissions: contents: write`.",
    ),
    (
        "secret_detected",
        r"Secret detected",
        "GitHub's push protection found a credential in what was to be stored. Remove it, and revoke it.",
    ),
    (
        "rule_violation",
        r"[Rr]ule violation|BRANCH_PROTECTION|[Pp]rotected branch",
        "A ruleset or branch protection blocks the write. Exempt this branch from it; `doctor` names it.",
    ),
    (
        "empty_repository",
        r"Repository is empty",
        "The repository is empty, and GitHub's API cannot start a branch there. Push any commit first.",
    ),
    (
        "repository_not_found",
        r"Could not resolve to a Repository",
        "The repository does not exist, or the token cannot see it. Check its name and the token's reach.",
    ),
    (
        "github_refused",
        r"^HTTP 3",
        "The request was sent elsewhere, and the token does not follow. Check the GITHUB_*_URL variables.",
    ),
)
_FORK_ADVICE = (
    "A pull request from a fork gets a read-only token, whatever `permissions` says. Upload drafts as an"
    " artifact, and commit them from a `workflow_run` workflow with append.yml."
)


def refusal(status: int, said: str, *, from_fork: bool = False) -> Declined:
    code, advice = next(
        ((code, advice) for code, pattern, advice in _REFUSALS if re.search(pattern, said)),
        ("github_refused", "GitHub refused the request."),
    )
    if code == "permission_denied" and from_fork:
        code, advice = "read_only_token", _FORK_ADVICE
    declined = Declined(code, f"{advice} GitHub said: {quoted(' '.join(said.split()), 300)}")
    declined.status, declined.said = status, redact(said)
    return declined


def http_failure(status: int, headers: Mapping[str, str], said: str, *, from_fork: bool) -> Exception:
    """`headers` has lower-case names."""
    spent = headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (spent or "retry-after" in headers or _RATE_LIMIT.search(said))):
        return _throttled(headers)
    if status >= 500 or status in (408, 499) or status < 300 or _PASSING.search(said):
        return Transient(f"HTTP {status}")
    if status < 400:
        said = f"HTTP {status} to {headers.get('location')}"
    elif status == 401 or not said:
        said = f"HTTP {status} {said}".strip()
    return refusal(status, said, from_fork=from_fork)


def rate_limit_in(errors: list[GraphQLError], headers: Mapping[str, str]) -> Throttled | None:
    for error in errors:
        primary = error.get("type") in ("RATE_LIMITED", "RATE_LIMIT")
        message = str(error.get("message"))
        # A missing file's error quotes its path, which could hold any words.
        if primary or (error.get("type") != "NOT_FOUND" and _RATE_LIMIT.search(message)):
            return _throttled(headers)
    return None


def graphql_failure(errors: list[GraphQLError], *, from_fork: bool) -> Exception:
    """What it means that a query or mutation gave these errors in place of its result."""
    for error in errors:
        kind, message = error.get("type"), str(error.get("message"))
        if kind == "STALE_DATA" or _MOVED.search(message):
            return RaceLost()
        if _BEHIND.search(message) and error.get("path") == ["createCommitOnBranch"]:
            return RaceLost(moved=False)
        # An error with `extensions` and no type is GitHub finding fault with the request itself.
        if (kind or "extensions" in error) and kind not in _PASSING_TYPES and not _PASSING.search(message):
            return refusal(200, f"{kind}: {message}" if kind else message, from_fork=from_fork)
    return Transient(quoted(errors[0].get("message"), 120) if errors else "an empty reply")


def _throttled(headers: Mapping[str, str]) -> Throttled:
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return Throttled(wait=float(seconds))
    reset = headers.get("x-ratelimit-reset", "")
    spent = headers.get("x-ratelimit-remaining") == "0"
    return Throttled(until=float(reset) if spent and reset.isdecimal() else None)
