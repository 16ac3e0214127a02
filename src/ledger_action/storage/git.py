"""A Git repository on disk, through Git's plumbing. No work tree, index or hook is ever involved."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from ledger_action.errors import Refused, quoted
from ledger_action.github.context import without_tokens

REGULAR_FILE = 0o100644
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
_PATHS_PER_CALL = 200
_BLOBS_PER_CALL = 10_000
_PIPE_BYTES = 2**20


class GitError(Refused):
    def __init__(self, command: str, said: bytes) -> None:
        self.said = said.decode(errors="replace").strip()
        super().__init__("git_failed", f"git {command} failed: {quoted(self.said, 400)}")


class Entry(NamedTuple):
    path: str
    mode: int
    oid: str

    @property
    def is_blob(self) -> bool:
        return self.mode >> 12 in _BLOB_TYPES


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
        self, *arguments: str, stdin: IO[bytes] | None = None, env: Mapping[str, str] | None = None
    ) -> Iterator[IO[bytes]]:
        """The output of a command as it comes. Read it to the end, or leave by an exception."""
        with (
            tempfile.TemporaryFile() as said,
            self._start(arguments, stdin or subprocess.DEVNULL, said, env) as git,
        ):
            assert git.stdout
            _let_run_ahead(git.stdout)
            try:
                yield git.stdout
            except BaseException:
                git.kill()
                raise
            git.stdout.close()
            if git.wait():
                said.seek(0)
                raise GitError(arguments[0], said.read())

    @contextmanager
    def meanwhile(
        self, *arguments: str, stdin: IO[bytes] | None = None, env: Mapping[str, str] | None = None
    ) -> Iterator[Callable[[], IO[bytes]]]:
        """Start a command while we do other work. Calling the result waits for it, and gives its output."""
        with (
            tempfile.TemporaryFile() as said,
            tempfile.TemporaryFile() as output,
            self._start(arguments, stdin or subprocess.DEVNULL, said, env, output) as git,
        ):

            def finished() -> IO[bytes]:
                if git.wait():
                    said.seek(0)
                    raise GitError(arguments[0], said.read())
                output.seek(0)
                return output

            try:
                yield finished
            finally:
                git.kill()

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
        with self.stream("ls-tree", "-r", "-z", commit) as listing:
            yield from map(_entry, split_at_nul(listing))

    def size(self, commit: str) -> int:
        """The bytes in all of a commit's files."""
        with self.stream("ls-tree", "-r", "-l", "-z", commit) as listing:
            sizes = (line.split(maxsplit=4)[3] for line in split_at_nul(listing))
            return sum(int(size) for size in sizes if size.isdigit())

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
        stdout: int | IO[bytes] = subprocess.PIPE,
    ) -> "subprocess.Popen[bytes]":
        inherited = {k: v for k, v in without_tokens(os.environ).items() if k not in _CALLERS_REPOSITORY}
        settings = (part for setting in _SETTINGS for part in ("-c", setting))
        command = ["git", f"--git-dir={self.directory}", *settings, *arguments]
        try:
            return subprocess.Popen(
                command,
                bufsize=_PIPE_BYTES // 4,
                stdin=stdin,
                stdout=stdout,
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


def _let_run_ahead(pipe: IO[bytes]) -> None:
    """Through a pipe of the usual size, Git and Python mostly take turns. Only Linux can enlarge one."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def split_at_nul(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in iter(partial(stream.read, 2**16), b""):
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
