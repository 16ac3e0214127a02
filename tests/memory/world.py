"""One memory in one store, and runs that use it."""

import itertools
import os
from pathlib import Path

from ledger_action import Memory
from tests.support import Clock

LEVELS = ("merged", "approved", "unapproved", "none")
STORES = ("branch", "local", "comment", "cache")
ISSUE = 7


def files_in(directory):
    found = sorted(path for path in Path(directory).rglob("*") if not path.is_dir())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in found}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def put(directory, files):
    for name, content in files.items():
        path = Path(directory, name)
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(as_bytes(content))


class Run:
    """A restored directory. Each call opens the memory anew, as each step of a job does."""

    def __init__(self, world, level, path, **options):
        self.world, self.level, self.path = world, level, path
        self.restored = world.memory(level).restore(path, **options)

    @property
    def files(self):
        return files_in(self.path)

    def write(self, files):
        put(self.path, files)
        return self

    def append(self, name, text):
        return self.write({name: self.files.get(name, b"") + as_bytes(text)})

    def save(self, **options):
        return self.world.memory(self.level).save(self.path, **options)

    def check(self, **options):
        return self.world.memory(self.level).check(self.path, **options)

    def save_in_another_job(self, level=None, **options):
        memory = self.world.memory(level or self.level, env={"RUNNER_TEMP": str(self.world.new_path())})
        return memory.save(self.path, **{"base": self.restored.base, **options})


class World:
    def __init__(self, store, home, github=None, repo=None):
        self.store, self.home, self.github, self.repo = store, home, github, repo
        self.clock, self._numbers = Clock(), itertools.count()
        self.env = {**os.environ, "RUNNER_TEMP": str(home / "temp"), **(github.env(repo) if github else {})}
        self.options = {
            "branch": {},
            "local": {"local": home / "store.git"},
            "comment": {"store": "comment", "issue": ISSUE},
            "cache": {"store": "cache", "cache_dir": home / "cache"},
        }[store]
        self.issue = repo.add_issue(ISSUE) if store == "comment" else None

    def memory(self, level="merged", *, env=None, **options):
        options = {"id": "notes", "runtime": self.clock.runtime(), **self.options, **options}
        return Memory(level=level, env=self.env | (env or {}), **options)

    def new_path(self):
        return self.home / f"directory-{next(self._numbers)}"

    def restore(self, level="merged", **options):
        return Run(self, level, self.new_path(), **options)

    def save(self, files, level="merged", **options):
        return self.restore(level).write(files).save(**options)

    def seen(self, level="merged", **options):
        """What a new run at this level gets, as text."""
        return {name: content.decode() for name, content in self.restore(level, **options).files.items()}

    def digest(self, name, level):
        (found,) = (
            e.digest
            for e in self.memory(None).log(name).entries
            if e.digest and (e.path, e.level) == (name, level)
        )
        return found
