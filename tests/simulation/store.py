"""A ledger branch in memory, reached over a network that loses, delays and serves old answers."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone

from ledger_action.github.failures import RaceLost, Transient
from ledger_action.storage.store import Commit, Snapshot

REPOSITORY = "octo-org/widgets"


@dataclass(frozen=True)
class Network:
    """Chances are per request, and times are upper bounds in seconds."""

    latency: float = 0
    lost: float = 0  # a request, or a write's reply
    late: float = 0  # a write fails, and arrives all the same
    lateness: float = 0
    stale: float = 0
    staleness: float = 0


@dataclass(frozen=True)
class Version:
    message: str
    at: float
    folders: dict  # folder -> name -> content

    def file(self, path):
        folder, _, name = path.rpartition("/")
        return self.folders.get(folder, {}).get(name)


class History:
    """The branch as it truly is. A commit's id is its place in `versions`."""

    def __init__(self, timeline):
        self._timeline = timeline
        self.versions = []

    def commit(self, head, change):
        if head != (str(len(self.versions) - 1) if self.versions else None):
            raise RaceLost
        folders = dict(self.versions[-1].folders) if self.versions else {}
        for path, content in change.files.items():
            folder, _, name = path.rpartition("/")
            assert name not in folders.get(folder, {}), f"{path} was overwritten"
            folders[folder] = folders.get(folder, {}) | {name: content}
        self.versions.append(Version(change.message, self._timeline.now, folders))
        return str(len(self.versions) - 1)

    def head_at(self, moment):
        number = len(self.versions) - 1
        while number >= 0 and self.versions[number].at > moment:
            number -= 1
        return str(number) if number >= 0 else None

    def snapshot(self, head, want):
        if head is None:
            return Snapshot(None, repository=REPOSITORY, whole=True)
        version = self.versions[int(head)]
        files = {path: version.file(path) for path in want.files}
        return Snapshot(
            head, files, {name: version.folders.get(name, {}) for name in want.folders}, REPOSITORY
        )


class Connection:
    """One process's `Store`."""

    lags = True

    def __init__(self, process, branch):
        self._process, self._branch = process, branch
        self._world, self._history = process.world, process.world.history

    def read(self, wants):
        world = self._world

        def answer():
            age = world.up_to(world.network.staleness) if world.happens(world.network.stale) else 0
            want = wants[self._branch]
            snapshot = self._history.snapshot(want.at or self._history.head_at(world.now - age), want)
            return dict.fromkeys(wants, Snapshot(None, whole=True)) | {self._branch: snapshot}

        return self._request("read", answer)

    def commit(self, branch, head, change):
        world = self._world

        def arrive_late():
            with suppress(RaceLost):
                self._history.commit(head, change)

        def answer():
            if world.happens(world.network.late):
                world.timeline.later(world.up_to(world.network.lateness), arrive_late)
                raise Transient("504")
            commit = self._history.commit(head, change)
            if world.happens(world.network.lost):
                raise Transient("502")
            return commit

        return self._request("write", answer)

    def create(self, branch, change):
        return self.commit(branch, None, change)

    def child_of(self, parent, head):
        child = int(parent) + 1
        found = Commit(str(child), self._history.versions[child].message) if child <= int(head) else None
        return self._request("history", lambda: found)

    def changed_at(self, head, path):
        first = next(version for version in self._history.versions if version.file(path))
        return self._request("history", lambda: datetime.fromtimestamp(first.at, timezone.utc))

    def was_deleted(self, branch):
        return self._request("activity", lambda: False)

    def current_name(self, repository):
        return repository

    def permalink(self, commit, path=None):
        return None

    def _request(self, kind, answer):
        def served():
            if self._world.happens(self._world.network.lost):
                raise Transient("timed out")
            return answer()

        return self._process.request(kind, served)
