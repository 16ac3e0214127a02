"""Judge a branch's history: it is one line, and every commit only adds.

A chain of digests misses an edited last record, a cut tail, and an edit that was put back. This does not.
Every commit is compared with its parent: comparing every hundredth would be faster, and would miss a file
that was away for a while.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO

from ledger_action.ledger.audit.findings import Findings
from ledger_action.storage.git import GitError, GitRepository, Unreadable, split_at_nul

_DIFF = ("diff-tree", "--stdin", "-r", "-m", "-z", "--name-status", "--ignore-submodules=none")
_DIFF_ENV = {
    # Git collects a commit's whole diff first. This ends one of millions of files before memory does.
    "GIT_ALLOC_LIMIT": "24m",
    # Left alone, glibc hands the buffer of each wide tree back to the kernel, and faults it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
    "GIT_FLUSH": "0",
}
_MAX_WORKERS = 3
_COMMITS_IN_A_ROW = 2000  # neighbours share their deltas' bases, so each worker gets long stretches
# Git says nothing while it walks billions of empty directories, so only a clock can end that.
_SECONDS = 20.0
_SECONDS_A_COMMIT = 0.01  # dozens of times what the widest sound ledger takes


@dataclass
class Lineage:
    commits: int = 0
    shallow: bool = False
    after_since: int | None = None  # how many commits followed `since`; None if it is not an ancestor
    merges: list[str] = field(default_factory=list)


@contextmanager
def checking(
    git: GitRepository, head: str, since: str | None, findings: Findings
) -> Iterator[Callable[[], Lineage]]:
    """Git starts on the history now, on the other cores. Call the result to collect what it found."""
    with ExitStack() as stack:
        workers = min(os.cpu_count() or 1, _MAX_WORKERS)
        shares = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(workers)]
        line = _walk(git, head, since, shares)
        diffs = []
        for share in filter(lambda share: share.tell(), shares):
            share.seek(0)
            # A sound history gives no output. Any other waits in the pipe, where it cannot fill the disk.
            not_additions = git.stream(
                *_DIFF, "--diff-filter=a", stdin=share, env=_DIFF_ENV, seconds=_allowance(line.commits)
            )
            diffs.append(stack.enter_context(not_additions))

        def collect() -> Lineage:
            for commit in line.merges:
                findings.problem("merge_commit", "", "The history is not one line: this is a merge.", commit)
            for diff in diffs:
                for commit, status, path in _changes(diff):
                    if status == b"D":
                        findings.problem("file_deleted", path, "was deleted; commits may only add", commit)
                    else:
                        findings.problem("file_changed", path, "was changed; commits may only add", commit)
            stack.close()  # which fails if a worker did
            return line

        yield collect


def _walk(git: GitRepository, head: str, since: str | None, shares: Sequence[IO[bytes]]) -> Lineage:
    """Follow the commits from `head` back, and deal them out to the workers."""
    line = Lineage()
    with git.stream("rev-list", "--parents", head, "--") as listing:
        for row in listing:
            commit, *parents = row.decode().split()
            if commit == since:
                line.after_since = line.commits
            if len(parents) > 1:
                line.merges.append(commit)
            if parents:
                shares[line.commits // _COMMITS_IN_A_ROW % len(shares)].write(row)
            else:  # Git hides the parents of the commit at which a clone was cut
                line.shallow |= b"\nparent " in git.run("cat-file", "commit", commit).partition(b"\n\n")[0]
            line.commits += 1
    return line


def is_ancestor(git: GitRepository, commit: str, head: str | None) -> bool:
    """A commit that was never fetched is none."""
    with suppress(GitError):
        return head is not None and not git.run("merge-base", "--is-ancestor", commit, head)
    return False


def last_writers(git: GitRepository, head: str, paths: Iterable[str], commits: int) -> dict[str, str]:
    """The newest commit to touch each path. It is asked only about paths that have a problem."""
    wanted, found = set(paths), {}
    with (
        suppress(GitError, Unreadable),  # leaving early breaks the pipes
        git.stream("rev-list", head, "--") as listing,
        git.stream(*_DIFF, "--root", stdin=listing, env=_DIFF_ENV, seconds=_allowance(commits)) as diff,
    ):
        for commit, _, path in _changes(diff):
            if path in wanted:
                wanted.remove(path)
                found[path] = commit
                if not wanted:
                    break
    return found


def _allowance(commits: int) -> float:
    return _SECONDS + commits * _SECONDS_A_COMMIT


def _changes(diff: IO[bytes]) -> Iterator[tuple[str, bytes, str]]:
    commit, items = "", split_at_nul(diff)
    for item in items:
        if len(item) > 1:
            commit = item.decode()
        else:
            yield commit, item, next(items, b"").decode(errors="surrogateescape")
