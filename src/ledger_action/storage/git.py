"""A Git repository on disk, through Git's plumbing. No work tree, index or hook is ever involved."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from ledger_action.errors import Refused, quoted
from ledger_action.github.context import without_tokens

REGULAR_FILE = 0o100644
DIRECTORY = 0o040000
MAX_BLOB_BYTES = 16 * 2**20  # no record that the schema allows is as large

# These would point Git at the caller's repository, or change what its objects appear to be.
_CALLERS_REPOSITORY = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
)
_FIXED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_GRAFT_FILE": "",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsync=committed",
    "core.filesRefLockTimeout=2000",
    # Left alone, Git keeps all of a pack mapped, and its memory grows with the ledger.
    "core.packedGitWindowSize=16m",
    "core.packedGitLimit=96m",
    "core.deltaBaseCacheLimit=32m",
)
_BLOB_TYPES = (0o10, 0o12)  # a file or a symbolic link
_EMPTY_TREES = (  # by SHA-1 and by SHA-256
    b"4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    b"6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
)
# A few small trees can name billions of paths. In a ledger only evidence repeats, at most once for each kind.
_PATHS_PER_OBJECT = 4
_SPARE_PATHS = 50_000
_MAX_PATH_BYTES = 4096
_PATHS_PER_CALL = 200
_BLOBS_PER_CALL = 10_000
_PIPE_BYTES = 2**20


class GitError(Refused):
    def __init__(self, command: str, said: bytes) -> None:
        self.said = said.decode(errors="replace").strip()
        super().__init__("git_failed", f"git {command} failed: {quoted(self.said, 400)}")


class Unreadable(Refused):
    """The branch has a shape that no writer makes, and that could keep a reader busy for ever."""

    def __init__(self, why: str) -> None:
        super().__init__(
            "unreadable_branch", f"The branch cannot be read: {why}. See who made its latest commits."
        )


class Entry(NamedTuple):
    path: str
    mode: int
    oid: str


class GitRepository:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def init(self) -> None:
        self.run("init", "--quiet", "--bare", "--template=", "--initial-branch=main")

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        with self._start(arguments, subprocess.PIPE, subprocess.PIPE, env) as git:
            output, said = git.communicate(stdin)
        if git.returncode:
            raise GitError(arguments[0], said)
        return output

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()

    @contextmanager
    def stream(
        self,
        *arguments: str,
        stdin: IO[bytes] | None = None,
        env: Mapping[str, str] | None = None,
        seconds: float | None = None,
    ) -> Iterator[IO[bytes]]:
        """The output of a command as it comes. Read it to the end, or leave by an exception."""
        with (
            tempfile.TemporaryFile() as said,
            self._start(arguments, stdin or subprocess.DEVNULL, said, env) as git,
            _stopped_after(seconds, git) as overdue,
        ):
            assert git.stdout
            _let_run_ahead(git.stdout)
            try:
                yield git.stdout
            except BaseException:
                git.kill()
                raise
            git.stdout.close()
            if git.wait() and overdue.is_set():
                raise Unreadable(f"git {arguments[0]} was still at it after {seconds:,.0f} seconds")
            if git.returncode:
                said.seek(0)
                raise GitError(arguments[0], said.read())

    def head(self, branch: str) -> str | None:
        """In a clone, a branch that was never checked out is there only as the remote's."""
        return self.first_ref(f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")

    def first_ref(self, *names: str) -> str | None:
        listing = self.text("for-each-ref", "--format=%(refname) %(objectname)", *names)
        found = dict(line.split(" ") for line in listing.splitlines())
        return next((found[name] for name in names if name in found), None)

    def entries(self, commit: str, paths: Sequence[str]) -> Iterator[Entry]:
        """What is at these paths. One that ends in a slash stands for all that is directly below it."""
        for start in range(0, len(paths), _PATHS_PER_CALL):
            listing = self.run("ls-tree", "-z", "-t", commit, "--", *paths[start : start + _PATHS_PER_CALL])
            yield from map(_entry, listing.split(b"\0")[:-1])

    def tree(self, commit: str) -> Iterator[Entry]:
        """Every file of a commit, in order of path."""
        return (entry for entry in self.leaves(commit) if entry.mode != DIRECTORY)

    def leaves(self, commit: str) -> Iterator[Entry]:
        """Every file and empty directory of a commit, in order of path. Git's diffs never show the latter."""
        objects: set[bytes] = set()
        previous = b""
        with self.stream("ls-tree", "-r", "-t", "-z", commit) as listing:
            for count, line in enumerate(split_at_nul(listing), 1):
                what, _, path = line.partition(b"\t")
                is_directory = what.startswith(b"04")
                place = path + b"/" if is_directory else path  # as Git sorts
                objects.add(what)
                if count > _SPARE_PATHS + _PATHS_PER_OBJECT * len(objects):
                    raise Unreadable(
                        f"{len(objects):,} files and directories stand at {count:,} paths or more"
                    )
                if len(path) > _MAX_PATH_BYTES:
                    raise Unreadable(f"a path is longer than {_MAX_PATH_BYTES:,} bytes")
                if place <= previous:  # then a reader that asks for one path may not get what we list
                    raise Unreadable(f"{quoted(_entry(line).path, 200)} is out of order, or is there twice")
                previous = place
                if not is_directory or what.endswith(_EMPTY_TREES):
                    yield _entry(line)

    def size(self, commit: str) -> int:
        """The bytes in all of a commit's files."""
        with tempfile.TemporaryFile() as wanted:
            wanted.writelines(f"{entry.oid}\n".encode() for entry in self.tree(commit))
            wanted.seek(0)
            with self.stream("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=wanted) as sizes:
                return sum(int(line) for line in sizes if line[:-1].isdigit())

    def contents(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, bytes | None]]:
        """Each entry with its content: None if that is not a blob, is missing or is too large.

        Git inflates on another core, a portion at a time, so memory stays flat.
        """
        entries = iter(entries)
        while portion := list(islice(entries, _BLOBS_PER_CALL)):
            wanted = "".join([f"{oid}\n" for _, mode, oid in portion if mode >> 12 in _BLOB_TYPES])
            with (
                _as_input(wanted.encode()) as stdin,
                self.stream("cat-file", "--batch=%(objectsize)", "--buffer", stdin=stdin) as blobs,
            ):
                for entry in portion:
                    yield entry, _next_blob(blobs) if entry.mode >> 12 in _BLOB_TYPES else None

    def _start(
        self,
        arguments: Sequence[str],
        stdin: int | IO[bytes],
        stderr: int | IO[bytes],
        env: Mapping[str, str] | None = None,
    ) -> "subprocess.Popen[bytes]":
        inherited = {k: v for k, v in without_tokens(os.environ).items() if k not in _CALLERS_REPOSITORY}
        settings = (part for setting in _SETTINGS for part in ("-c", setting))
        command = ["git", f"--git-dir={self.directory}", *settings, *arguments]
        try:
            return subprocess.Popen(
                command,
                bufsize=_PIPE_BYTES // 4,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env={**inherited, **_FIXED, **(env or {})},
            )
        except OSError as error:
            raise Refused(
                "git_failed", f"Could not run git ({error.strerror}). Install Git 2.31 or later."
            ) from None


@contextmanager
def _as_input(content: bytes) -> Iterator[IO[bytes]]:
    """In a file, a command's input can be of any size without our having to feed it."""
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file


@contextmanager
def _stopped_after(seconds: float | None, git: "subprocess.Popen[bytes]") -> Iterator[threading.Event]:
    overdue = threading.Event()

    def stop() -> None:
        overdue.set()
        git.kill()

    timer = threading.Timer(seconds or 0, stop)
    timer.daemon = True
    if seconds is not None:
        timer.start()
    try:
        yield overdue
    finally:
        timer.cancel()


def _let_run_ahead(pipe: IO[bytes]) -> None:
    """Through a pipe of the usual size, Git and Python mostly take turns. Only Linux can enlarge one."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def split_at_nul(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := stream.read(2**16 + len(rest)):  # doubling keeps an endless item linear
        *items, rest = (rest + block).split(b"\0")
        yield from items


def _entry(line: bytes) -> Entry:
    mode, _, rest = line.decode(errors="surrogateescape").split(" ", 2)
    oid, _, path = rest.partition("\t")
    return Entry(path, int(mode, 8), oid)


def _next_blob(blobs: IO[bytes]) -> bytes | None:
    header = blobs.readline()
    if not header[:-1].isdigit():
        return None
    size = int(header)
    if size <= MAX_BLOB_BYTES:
        return blobs.read(size + 1)[:-1]
    while size >= 0 and (block := blobs.read(min(size + 1, 2**20))):
        size -= len(block)
    return None
