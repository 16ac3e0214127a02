"""What can go wrong with a request. Pass a fault, or a list of them, to `GitHub.inject`."""

import random
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from .graph_commit import RACES
from .limits import HTTP_RATE_LIMITS, RATE_LIMITS, rate_limited
from .messages import SOMETHING_WENT_WRONG, Refusal, Reply, json_reply

_TIMEOUT = (
    "We couldn't respond to your request in time. Sorry about that. Please try resubmitting your request."
)
_TYPELESS = {"data": None, "errors": [{"message": SOMETHING_WENT_WRONG}]}
_HTML = b"<html><head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1></body></html>"

FAILURES = {
    "502": json_reply({"message": _TIMEOUT}, 502),
    "504": json_reply({"message": _TIMEOUT}, 504),
    "499": Reply(499),
    "408": Reply(408),
    "html": Reply(502, _HTML, {"content-type": "text/html"}),
    "typeless": json_reply(_TYPELESS),  # HTTP 200, so GraphQL only
    "typeless_502": json_reply(_TYPELESS, 502),
    "drop": Reply(0),
}


@dataclass
class Fault:
    """`act(request, proceed)` returns the reply; `proceed()` has the effect and returns the honest reply."""

    name: str
    act: Callable
    fits: Callable = lambda request: True


def fail(shape="502", *, landed=False):
    """One of FAILURES, instead of the effect or (`landed`) after it."""
    failure = FAILURES[shape]

    def act(request, proceed):
        if landed:
            proceed()
        return failure

    return Fault(
        f"{shape} {'after' if landed else 'before'}", act, lambda r: r.graphql or shape != "typeless"
    )


class Late(Fault):
    """A write that fails at once, and lands on `release()` or once `after` more requests are answered."""

    def __init__(self, shape="504", *, after=None):
        super().__init__(
            f"late {shape}", self._hold, lambda request: request.write and fail(shape).fits(request)
        )
        self._failure, self._after, self._held = FAILURES[shape], after, []
        self.holding = threading.Event()

    def _hold(self, request, proceed):
        if self._after is None:
            self._held.append(proceed)
        else:
            request.github.defer(proceed, self._after + 1)  # this request is the first to be answered
        self.holding.set()
        return self._failure

    def release(self):
        """Let the held writes take effect. Returns whether all succeeded, as a head may have moved."""
        held, self._held = self._held, []
        assert held, "no write is being held"
        replies = [proceed() for proceed in held]
        return all(reply.status < 300 and not reply.errors for reply in replies)


late = Late


def _marking(name, fits, **marks):
    def act(request, proceed):
        vars(request).update(marks)
        return proceed()

    return Fault(name, act, fits)


def race(shape="stale_data"):
    """`createCommitOnBranch` is refused with one of RACES, though the head has not moved."""
    if shape not in RACES:
        raise KeyError(shape)
    return _marking(f"race {shape}", lambda request: request.graphql and request.commits, lost_race=shape)


def stale(behind=1):
    """The request misses the repository's newest branch updates, and an issue's newest comments."""
    return _marking(f"stale {behind}", lambda request: request.kind != "git", behind=behind)


def partial(field="file"):
    """Fields of this name or alias fail with RESOURCE_LIMITS_EXCEEDED; the other data arrives."""
    return _marking(f"partial {field}", lambda request: request.kind == "read", failing_field=field)


def entries_with_text():
    """A query that asks for `text` anywhere under `entries` fails as a whole."""

    def fits(request):
        return request.query and any(
            re.search(r"\.entries\..*\.text$", path) for path in request.query.fields
        )

    return Fault("entries with text", fail("typeless").act, fits)


def rate_limit(shape="secondary_403", *, seconds=1):
    """One of RATE_LIMITS. Where the shape says when to come back, it is in `seconds`."""
    if shape not in RATE_LIMITS:
        raise KeyError(shape)
    return Fault(
        f"rate limit {shape}",
        lambda request, proceed: rate_limited(shape, request.github.now(), seconds),
        lambda request: request.graphql or shape in HTTP_RATE_LIMITS,
    )


def refuse(message, *, status=422, type=None):
    """Any other refusal: an HTTP `status`, or with `type`, a GraphQL error in an HTTP 200."""

    def act(request, proceed):
        if not type:
            return Refusal(status, message).reply()
        root = request.query.mutation or "repository"
        return json_reply(
            {"data": {root: None}, "errors": [{"type": type, "path": [root], "message": message}]}
        )

    return Fault(f"refuse {message}", act, lambda request: not type or request.query)


def hook(*, before=None, after=None):
    """Call `before(request)` just ahead of the effect, and `after(request)` between it and the reply."""

    def act(request, proceed):
        if before:
            before(request)
        reply = proceed()
        if after:
            after(request)
        return reply

    return Fault("hook", act)


def hang(seconds):
    """The effect happens, and the reply is held up."""
    return Fault("hang", hook(after=lambda request: request.github.sleep(seconds)).act)


def transient():
    """Every fault that a client should ride out without a long wait."""
    failures = [fail(shape, landed=landed) for shape in FAILURES for landed in (False, True)]
    races = [race(shape) for shape in ("stale_data", "is_at", "ref_is_at", "unknown_head")]
    return [*failures, *races, late(after=1), late("drop", after=3), stale(1), stale(2), partial()]


@dataclass(eq=False)
class Injection:
    """Which requests get a fault. `hits` are those that did."""

    faults: list
    on: object
    skip: int
    times: int | None
    chance: float
    random: random.Random
    hits: list = field(default_factory=list)

    def pick(self, request):
        if len(self.hits) == self.times or not request.matches(self.on):
            return None
        if not (fitting := [fault for fault in self.faults if fault.fits(request)]):
            return None
        self.skip -= 1
        if self.skip >= 0 or self.random.random() >= self.chance:
            return None
        self.hits.append(request)
        return self.random.choice(fitting)

    def stop(self):
        self.times = len(self.hits)
