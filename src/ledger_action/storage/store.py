"""What a store offers: a read that is pinned to one commit, and a write that compares and sets."""

import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple, Protocol

from ledger_action.errors import Refused, UsageError, quoted
from ledger_action.storage.git import REGULAR_FILE, GitRepository

# What a read gives for a path that is taken, but not by a regular file of a sane size. It must not
# look absent, because a write would replace it silently.
UNREADABLE = b""

# The bounds of reading a whole tree. A few Git objects can stand for billions of paths.
MAX_FILE_BYTES = 10 * 2**20
MAX_TREE_BYTES = 256 * 2**20
MAX_TREE_ENTRIES = 20_000
MAX_TREE_DEPTH = 16


class Item(NamedTuple):
    """Whatever is at one path. Only a regular file within `MAX_FILE_BYTES` has content."""

    mode: int
    content: bytes | None


Tree = Mapping[str, Item]


@dataclass(frozen=True)
class Want:
    """What to read. A folder comes with the content of the files directly in it."""

    files: frozenset[str] = frozenset()
    folders: frozenset[str] = frozenset()
    at: str | None = None  # a commit; otherwise the head
    recent: int = 0  # how many of the latest commits to list
    tree: bool = False  # every path with its mode, in place of `files` and `folders`
    known: Mapping[str, bytes] = field(default_factory=dict, compare=False)  # blobs that need no fetching

    @classmethod
    def of(cls, *, files: Iterable[str] = (), folders: Iterable[str] = ()) -> "Want":
        return cls(frozenset(files), frozenset(folders))

    def __or__(self, other: "Want") -> "Want":
        return replace(self, files=self.files | other.files, folders=self.folders | other.folders)


class Unread(Exception):
    """A decision needs more than was read. The loop reads it at the same commit, and decides again."""

    def __init__(self, want: Want) -> None:
        super().__init__()
        self.want = want


@dataclass(frozen=True)
class Change:
    message: str
    files: Mapping[str, bytes | None]  # None deletes


@dataclass(frozen=True)
class Snapshot:
    """Part of a branch at one commit. `head` is None if there is no such branch."""

    head: str | None
    files: Mapping[str, bytes | None] = field(default_factory=dict)
    folders: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict)
    repository: str | None = None  # its name today, if the store has one
    is_fork: bool = False
    whole: bool = False  # all that is not here is absent
    others: Mapping[str, "Snapshot"] = field(default_factory=dict)  # branches read in the same request
    tree: Tree = field(default_factory=dict)
    has_tree: bool = False  # whether it was read, since a tree can be empty
    recent: tuple[str, ...] = ()  # newest first

    def file(self, path: str) -> bytes | None:
        if not (path in self.files or self.whole):
            raise Unread(Want.of(files=[path]))
        return self.files.get(path)

    def folder(self, path: str) -> Mapping[str, bytes]:
        if not (path in self.folders or self.whole):
            raise Unread(Want.of(folders=[path]))
        return self.folders.get(path, {})

    def lacks(self, want: Want) -> Want | None:
        files = frozenset(path for path in want.files if path not in self.files)
        folders = frozenset(path for path in want.folders if path not in self.folders)
        return Want(files, folders) if (files or folders) and not self.whole else None

    def plus(self, more: "Snapshot") -> "Snapshot":
        """With more of the same commit."""
        return replace(self, files={**self.files, **more.files}, folders={**self.folders, **more.folders})

    def after(self, change: Change, commit: str) -> "Snapshot":
        """As a read would find it once `change` is `commit`."""
        folders = dict(self.folders)
        changed: dict[str, dict[str, bytes]] = {}
        for path, content in change.files.items():
            folder, _, name = path.rpartition("/")
            if folder in folders or self.whole:
                if folder not in changed:
                    folders[folder] = changed[folder] = dict(folders.get(folder, {}))
                changed[folder].pop(name, None)
                if content is not None:
                    changed[folder][name] = content
        tree = dict(self.tree)
        for path, content in change.files.items() if self.has_tree or self.whole else ():
            tree.pop(path, None)
            if content is not None:
                tree[path] = Item(REGULAR_FILE, content)
        return replace(self, head=commit, files={**self.files, **change.files}, folders=folders, tree=tree)


@dataclass(frozen=True)
class Commit:
    oid: str
    message: str


class Store(Protocol):
    """A repository. Each method makes one try, and may raise the signals of `github.failures`."""

    lags: bool  # whether a read can miss a write that came before it

    def read(self, wants: Mapping[str, Want]) -> dict[str, Snapshot]:
        """A snapshot of each named branch. The repository's default branch is refused."""

    def commit(self, branch: str, head: str, change: Change) -> str:
        """Commit on top of `head`, if that is still the branch's head."""

    def create(self, branch: str, change: Change) -> str:
        """Start the branch with a root commit of text files, if it does not exist."""

    def was_deleted(self, branch: str) -> bool: ...

    def child_of(self, parent: str, head: str) -> Commit | None:
        """The commit that followed `parent` on the way to `head`, if `parent` is in that history."""

    def changed_at(self, head: str, path: str) -> datetime | None: ...

    def added_since(self, branch: str, commit: str) -> tuple[str, list[str]] | None:
        """The head, and all that was added since `commit`. None unless that is the whole story."""

    def current_name(self, repository: str) -> str | None:
        """What `repository` is called today, if it can be found."""

    def mirror(self, branches: Iterable[str], *, history: bool) -> AbstractContextManager[GitRepository]:
        """These existing branches on disk, for reading whole."""

    def permalink(self, commit: str, path: str | None = None) -> str | None:
        """A lasting link to a file, or with no path to the commit."""


_BAD_IN_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[-/]|[./]$|^(@|HEAD)?$"
)


def branch_name(text: str) -> str:
    name = text.strip().removeprefix("refs/heads/")
    if _BAD_IN_BRANCH.search(name) or len(name) > 200 or not name.isprintable():
        raise UsageError("invalid_option", f"{quoted(text)} is not a name that Git allows for a branch.")
    return name


def has_content(mode: int, size: int) -> bool:
    return mode >> 12 == 0o10 and size <= MAX_FILE_BYTES


def check_tree_size(entries: int, size: int) -> None:
    if entries > MAX_TREE_ENTRIES or size > MAX_TREE_BYTES:
        raise Refused(
            "memory_too_large",
            f"There are more than {MAX_TREE_ENTRIES:,} paths or {MAX_TREE_BYTES // 2**20} MiB, which is too"
            " much for a memory. If this is the right place, delete some of its files.",
        )


def default_branch_refusal(branch: str) -> Refused:
    return Refused(
        "default_branch",
        f"{quoted(branch)} is the repository's default or checked-out branch. Stored state needs a branch"
        " of its own: name another, and it will be created.",
    )
