"""Latency and quotas."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from .messages import json_reply

_SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
_PRIMARY = "API rate limit exceeded for installation ID 1."
_ALREADY = "API rate limit already exceeded for installation ID 1."

# shape: (status, body, whether `x-ratelimit-remaining` is 0, whether `retry-after` is sent)
HTTP_RATE_LIMITS = {
    "primary_403": (403, {"message": _PRIMARY}, True, False),
    "primary_429": (429, {"message": _PRIMARY}, True, False),
    "secondary_403": (403, {"message": _SECONDARY}, False, True),
    "secondary_429": (429, {"message": _SECONDARY}, False, True),
    "secondary_no_header": (403, {"message": _SECONDARY}, False, False),
}
GRAPHQL_RATE_LIMITS = {
    "rate_limited": (200, {"errors": [{"type": "RATE_LIMITED", "message": _PRIMARY}]}, True, False),
    "rate_limit": (
        200,
        {"errors": [{"type": "RATE_LIMIT", "code": "graphql_rate_limit", "message": _ALREADY}]},
        True,
        False,
    ),
    "rate_limited_with_remaining": (
        200,
        {"errors": [{"type": "RATE_LIMITED", "message": _PRIMARY}]},
        False,
        False,
    ),
    "secondary_200": (200, {"errors": [{"message": _SECONDARY}]}, False, True),
    "secondary_403_errors": (403, {"errors": [{"message": _SECONDARY}]}, False, True),
    "too_quickly": (
        200,
        {"errors": [{"type": "UNPROCESSABLE", "message": "was submitted too quickly"}]},
        False,
        False,
    ),
}
RATE_LIMITS = HTTP_RATE_LIMITS | GRAPHQL_RATE_LIMITS


def rate_limited(shape, now, seconds):
    status, body, exhausted, retry_after = RATE_LIMITS[shape]
    headers = {"retry-after": math.ceil(seconds)} if retry_after else {}
    if exhausted:
        headers["x-ratelimit-remaining"] = 0
    if exhausted or shape == "rate_limited_with_remaining":
        headers["x-ratelimit-reset"] = math.ceil(now + seconds)
    return json_reply(body, status, headers)


@dataclass(frozen=True)
class Latency:
    """Seconds before a request takes effect. `commit` is a `createCommitOnBranch` or a push."""

    read: float = 0
    write: float = 0
    commit: float = 0

    def of(self, request):
        return self.commit if request.commits else self.write if request.write else self.read


MODEL_LATENCY = Latency(read=0.1, write=0.1, commit=0.4)


@dataclass(frozen=True)
class Quota:
    """What one token may spend; by default, what GitHub documents for GITHUB_TOKEN."""

    per_hour: int = 1000  # REST requests and, separately, GraphQL points
    writes_per_minute: int = 80
    writes_per_hour: int = 500
    rest_points_per_minute: int = 900
    graphql_points_per_minute: int = 2000
    concurrent: int = 100


class Meter:
    """Counts what each token spends, for the headers, and refuses the excess if there is a quota."""

    def __init__(self, github):
        self._github = github
        self._hours = {}  # (token, is GraphQL): [used, reset]
        self._spent = defaultdict(list)  # (token, what): a time for each point

    def reading(self, request):
        quota = self._github.quota
        limit = (quota or Quota()).per_hour
        used, reset = self._hour(request)
        return limit, used if quota else min(used, limit // 2), reset  # with no quota, it never runs low

    def headers(self, request):
        limit, used, reset = self.reading(request)
        values = {"limit": limit, "used": used, "remaining": limit - used, "reset": reset}
        values["resource"] = "graphql" if request.graphql else "core"
        return {f"x-ratelimit-{name}": value for name, value in values.items()}

    def charge(self, request, running):
        """The refusal, or None once the request is paid for."""
        quota, now, hour = self._github.quota, self._github.now(), self._hour(request)
        if quota:
            if hour[0] >= quota.per_hour:
                return rate_limited("rate_limited" if request.graphql else "primary_403", now, hour[1] - now)
            if wait := 60 if running > quota.concurrent else self._throttle(request, quota, now):
                return rate_limited("secondary_403", now, wait)
        hour[0] += 1
        return None

    def _throttle(self, request, quota, now):
        points, writes = self._spent[request.token, request.graphql], self._spent[request.token, "writes"]
        cost = 5 if request.write else 1
        limit = quota.graphql_points_per_minute if request.graphql else quota.rest_points_per_minute
        windows = [(points, cost, limit, 60)]
        if request.write:
            windows += [(writes, 1, quota.writes_per_minute, 60), (writes, 1, quota.writes_per_hour, 3600)]
        for times, needed, allowed, seconds in windows:
            oldest = bisect_right(times, now - seconds)
            if len(times) - oldest + needed > allowed:
                return times[oldest] + seconds - now if oldest < len(times) else seconds
        points += [now] * cost
        writes += [now] * request.write
        return 0

    def _hour(self, request):
        key, now = (request.token, request.graphql), self._github.now()
        if key not in self._hours or self._hours[key][1] <= now:
            self._hours[key] = [0, int(now) + 3600]
        return self._hours[key]
