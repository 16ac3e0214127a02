"""Who is writing, and the event ids that remember it. The grammar is part of the stored format.

    gh:<owner/repo>:<run id>:<run attempt>:<job>:<runner>:<step>:<draft>:<nonce>.<sequence>
    local:<runner>:<draft>:<nonce>.<sequence>

`runner` (8 hex digits) and `step` (6) are hashes that cover the job too, so the job's name can be
cut to fit. `draft` (10) is the fingerprint of what was given.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from ledger_action.records.schema import Record

GHOST = {"github_actor_id": 10137, "login": "ghost"}

_MAX_ID = 192
_TAIL = r"(?P<draft>[0-9a-f]{10}):[0-9a-f]{16}\.[0-9]+"
_IN_WORKFLOW = re.compile(
    r"gh:(?P<repository>(?:[\w.-]+/[\w.-]+)?):(?P<run>[0-9]+):(?P<attempt>[0-9]+):(?P<job>[\w-]*):"
    rf"(?P<runner>[0-9a-f]{{8}}):(?P<step>[0-9a-f]{{6}}):{_TAIL}"
)
_AT_TERMINAL = re.compile(rf"local:(?P<runner>[0-9a-f]{{8}}):{_TAIL}")


@dataclass(frozen=True)
class Origin:
    """A step of a workflow job or, when `run` is 0, a machine."""

    runner: str
    repository: str = ""
    run: int = 0
    attempt: int = 0
    job: str = ""
    step: str = ""

    def event_id(self, fingerprint: str, nonce: str, sequence: int) -> str:
        tail = f"{fingerprint}:{nonce}.{sequence}"
        if not self.run:
            return f"local:{self.runner}:{tail}"
        middle, end = f":{self.run}:{self.attempt}:", f":{self.runner}:{self.step}:{tail}"
        room = _MAX_ID - len(f"gh:{middle}{end}")
        repository = self.repository if len(self.repository) <= room else ""
        return f"gh:{repository}{middle}{self.job[: room - len(repository)]}{end}"

    def url(self, server: str) -> str | None:
        if not self.repository:
            return None
        return f"{server}/{self.repository}/actions/runs/{self.run}/attempts/{self.attempt}"

    # Run ids are unique across a GitHub host, so these comparisons survive a rename.

    def is_same_job(self, other: "Origin") -> bool:
        return (self.run, self.attempt, self.runner) == (other.run, other.attempt, other.runner)

    def reruns(self, other: "Origin") -> bool:
        return self.run == other.run and self.attempt > other.attempt

    def outlives(self, other: "Origin") -> bool:
        """Does our running prove that `other` has stopped?"""
        return self.reruns(other) or (self.is_same_job(other) and self.step != other.step)


@lru_cache(maxsize=4096)  # a re-run searches the whole run for each of its drafts
def parse_event_id(event_id: str) -> tuple[Origin, str] | None:
    """The origin and the draft's fingerprint, if we made this id."""
    if found := _IN_WORKFLOW.fullmatch(event_id):
        run, attempt = int(found["run"]), int(found["attempt"])
        origin = Origin(found["runner"], found["repository"], run, attempt, found["job"], found["step"])
        return origin, found["draft"]
    if found := _AT_TERMINAL.fullmatch(event_id):
        return Origin(found["runner"]), found["draft"]
    return None


def origin_of(record: Record) -> Origin | None:
    parsed = parse_event_id(record["event"]["event_id"])
    return parsed[0] if parsed else None


@dataclass(frozen=True)
class Caller:
    """What a draft takes from its surroundings. `revision` may have to ask Git, so it is lazy."""

    origin: Origin
    repository: str | None
    actor: Record
    trigger: str
    revision: Callable[[], str]
