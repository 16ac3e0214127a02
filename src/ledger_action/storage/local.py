"""A store in a Git repository on disk. It needs no token, and the first write creates it."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path

from ledger_action.errors import Refused, quoted
from ledger_action.github.failures import RaceLost, Transient
from ledger_action.records.canonical import text_hash
from ledger_action.storage.git import (
    DIRECTORY,
    REGULAR_FILE,
    GitError,
    GitRepository,
    Unreadable,
    split_at_nul,
)
from ledger_action.storage.store import (
    MAX_TREE_ENTRIES,
    UNREADABLE,
    Change,
    Commit,
    Item,
    Snapshot,
    Tree,
    Want,
    check_tree_size,
    default_branch_refusal,
    has_content,
)

_COMMITTER = b"ledger-action <ledger-action@localhost>"
_SECONDS_TO_COMPARE = 5  # a few small trees can name billions of paths
_SCRATCH_REF = b"refs/ledger-action/scratch"


class LocalStore:
    lags = False

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()

    @property
    def git(self) -> GitRepository:
        """At exactly this path: Git's own search could find the checkout around it."""
        return GitRepository(self.path / ".git" if (self.path / ".git").exists() else self.path)

    def exists(self) -> bool:
        with suppress(NotADirectoryError, PermissionError):
            try:
                if not any(self.path.iterdir()):
                    return False
            except FileNotFoundError:
                return False
        if (self.path / ".git").exists() or (self.path / "HEAD").is_file():
            return True
        message = f"{quoted(self.path, 200)} is not a Git repository. Name one, or a new or empty directory."
        raise Refused("not_a_repository", message)

    def read(self, wants: Mapping[str, Want]) -> dict[str, Snapshot]:
        if not self.exists():
            if "main" in wants:
                raise default_branch_refusal("main")
            return dict.fromkeys(wants, Snapshot(None, whole=True))
        if (default := self._default_branch()) in wants:
            raise default_branch_refusal(default)
        return {
            branch: self._snapshot(want.at or self.git.head(branch), want) for branch, want in wants.items()
        }

    def _default_branch(self) -> str:
        """In a clone it is the remote's, so that a ledger which somebody checked out can still be read."""
        remote = self.git.text("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
        return remote or self.git.text("branch", "--show-current")

    def _snapshot(self, head: str | None, want: Want) -> Snapshot:
        if head is None:
            return Snapshot(None, whole=True)
        recent = tuple(self.git.text("rev-list", f"-{want.recent}", head).split()) if want.recent else ()
        if want.tree:
            return Snapshot(head, tree=self._tree(head), has_tree=True, recent=recent)
        files: dict[str, bytes | None] = dict.fromkeys(want.files)
        folders: dict[str, dict[str, bytes]] = {path: {} for path in want.folders}
        paths = [*want.files, *want.folders, *(f"{path}/" for path in want.folders)]
        for entry, found in self.git.contents(self.git.entries(head, sorted(paths))) if paths else ():
            content = found if found is not None and entry.mode == REGULAR_FILE else UNREADABLE
            folder, _, name = entry.path.rpartition("/")
            if entry.path in files:
                files[entry.path] = content
            if folder in folders:
                folders[folder][name] = content
            if entry.path in folders and entry.mode != DIRECTORY:
                folders[entry.path][""] = UNREADABLE
        return Snapshot(head, files, folders, recent=recent)

    def _tree(self, head: str) -> Tree:
        entries = list(islice(self.git.tree(head), MAX_TREE_ENTRIES + 1))
        tree, size = {}, 0
        for entry, content in self.git.contents(entries):
            usable = content is not None and has_content(entry.mode, len(content))
            tree[entry.path] = Item(entry.mode, content if usable else None)
            size += len(tree[entry.path].content or b"")
            check_tree_size(len(entries), size)
        return tree

    def commit(self, branch: str, head: str, change: Change) -> str:
        self._refuse_if_checked_out(branch)
        commit = self._import(head, change)
        ref = f"refs/heads/{branch}"
        try:
            self._move(f"update {ref} {commit} {head}\n")
        except RaceLost:
            # In a clone, the local branch starts from the remote's.
            if self.git.first_ref(ref) or self.git.head(branch) != head:
                raise
            self._move(f"create {ref} {commit}\n")
        return commit

    def create(self, branch: str, change: Change) -> str:
        if not self.exists():
            self._initialise()
        self._refuse_if_checked_out(branch)
        root = self._import(None, change)
        self._move(f"create refs/heads/{branch} {root}\nupdate {_birth_ref(branch)} {root}\n")
        return root

    def was_deleted(self, branch: str) -> bool:
        return self.exists() and bool(self.git.first_ref(_birth_ref(branch))) and not self.git.head(branch)

    def child_of(self, parent: str, head: str) -> Commit | None:
        for line in self.git.text(
            "rev-list", "--first-parent", "--parents", f"{parent}..{head}"
        ).splitlines():
            oid, *parents = line.split()
            if parents == [parent]:
                return Commit(oid, self.git.text("cat-file", "commit", oid).partition("\n\n")[2])
        return None

    def changed_at(self, head: str, path: str) -> datetime | None:
        seconds = self.git.text("rev-list", "-1", "--timestamp", head, "--", path).partition(" ")[0]
        return datetime.fromtimestamp(int(seconds), timezone.utc) if seconds else None

    def added_since(self, branch: str, commit: str) -> tuple[str, list[str]] | None:
        if not (self.exists() and (head := self.git.head(branch))):
            return None
        try:
            self.git.run("merge-base", "--is-ancestor", commit, head)
            comparison = ("diff-tree", "-r", "-z", "--name-status", commit, head)
            with self.git.stream(*comparison, seconds=_SECONDS_TO_COMPARE) as listing:
                changes = [item.decode(errors="replace") for item in split_at_nul(listing)]
        except (GitError, Unreadable):
            return None
        return (head, changes[1::2]) if set(changes[::2]) <= {"A"} else None

    def current_name(self, repository: str) -> str | None:
        return repository

    def mirror(self, branches: Iterable[str], *, history: bool) -> AbstractContextManager[GitRepository]:
        return nullcontext(self.git)

    def permalink(self, commit: str, path: str | None = None) -> str | None:
        return None

    def _refuse_if_checked_out(self, branch: str) -> None:
        """Moving it would leave that work tree looking as if it had deleted our files."""
        if f"branch refs/heads/{branch}" in self.git.text("worktree", "list", "--porcelain").splitlines():
            raise default_branch_refusal(branch)

    def _initialise(self) -> None:
        """Build it aside and rename it, so that a racing writer never sees half a repository."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".ledger-") as scratch:
                GitRepository(new := Path(scratch, "new")).init()
                if self.path == Path.cwd():  # replacing it would strand the caller's shell
                    shutil.copytree(new, self.path, dirs_exist_ok=True)
                    return
                with suppress(FileNotFoundError):
                    self.path.rmdir()  # only if empty; Windows cannot rename over a directory
                new.rename(self.path)
        except OSError as error:
            if not self.exists():
                raise Refused(
                    "not_a_repository", f"Could not create {quoted(self.path, 200)}: {error.strerror}."
                ) from None

    def _import(self, parent: str | None, change: Change) -> str:
        """Write the objects of a commit, and move no ref."""

        def data(content: bytes) -> bytes:
            return b"data %d\n%s\n" % (len(content), content)

        script = [b"commit %s\nmark :1\ncommitter %s now\n" % (_SCRATCH_REF, _COMMITTER)]
        script.append(data(f"{change.message}\n".encode()))
        if parent:
            script.append(f"from {parent}\n".encode())
        for path, content in change.files.items():
            name = b'"%s"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % found[0][0], path.encode())
            script.append(
                b"D %s\n" % name if content is None else b"M 100644 inline %s\n%s" % (name, data(content))
            )
        script.append(b"\nget-mark :1\nreset %s\n\ndone\n" % _SCRATCH_REF)
        commit = self.git.run("fast-import", "--quiet", "--done", "--date-format=now", stdin=b"".join(script))
        return commit.decode().strip()

    def _move(self, instructions: str) -> None:
        try:
            self.git.run("update-ref", "--stdin", stdin=instructions.encode())
        except GitError as error:
            if re.search(r"but expected|reference already exists|unable to resolve reference", error.said):
                raise RaceLost from None
            if "File exists" in error.said:  # a lock that is held, or that a killed Git left behind
                raise Transient(error.said.splitlines()[0]) from None
            raise


def _birth_ref(branch: str) -> str:
    """It outlives the branch, as GitHub's activity log does."""
    return f"refs/ledger-action/created/{text_hash(branch)[:16]}"
