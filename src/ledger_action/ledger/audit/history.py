"""Judge a branch's history: it is one line, and every commit only adds.

A chain of digests misses an edited last record, a cut tail, and an edit that was put back. This does not.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from ledger_action.ledger.audit.findings import Findings
from ledger_action.storage.git import GitError, GitRepository, as_input, split_at_nul

_DIFF = (
    "diff-tree",
    "--stdin",
    "-r",
    "-m",
    "-z",
    "--name-status",
    "--no-renames",
    "--ignore-submodules=none",
)
# Git collects a commit's whole diff first. This ends one of millions of files before memory does.
_BOUNDED = {"GIT_ALLOC_LIMIT": "24m"}


@dataclass(frozen=True)
class Lineage:
    commits: int
    shallow: bool
    after_since: int | None  # how many commits followed `since`; None if it is not an ancestor


@contextmanager
def checking(git: GitRepository, head: str, findings: Findings) -> Iterator[Callable[[str | None], Lineage]]:
    """Git starts on the history now, on another core. Call the result, with `since`, to collect."""
    with (
        as_input(listing := git.run("rev-list", "--parents", head, "--")) as commits,
        git.meanwhile(*_DIFF, "--diff-filter=a", stdin=commits, env=_BOUNDED) as not_additions,
    ):

        def collect(since: str | None) -> Lineage:
            for commit, status, path in _changes(not_additions()):
                if status == b"D":
                    findings.problem("file_deleted", path, "was deleted; commits may only add", commit)
                else:
                    findings.problem("file_changed", path, "was changed; commits may only add", commit)
            return _lineage(git, listing.decode().splitlines(), since, findings)

        yield collect


def _lineage(git: GitRepository, lines: Iterable[str], since: str | None, findings: Findings) -> Lineage:
    count, shallow, after_since = 0, False, None
    for line in lines:
        commit, *parents = line.split()
        if commit == since:
            after_since = count
        if len(parents) > 1:
            findings.problem("merge_commit", "", "The history is not one line: this is a merge.", commit)
        elif not parents:  # Git hides the parents of the commit at which a clone was cut
            shallow |= b"\nparent " in git.run("cat-file", "commit", commit).partition(b"\n\n")[0]
        count += 1
    return Lineage(count, shallow, after_since)


def last_writers(git: GitRepository, head: str, paths: Iterable[str]) -> dict[str, str]:
    """The newest commit to touch each path. It is asked only about paths that have a problem."""
    wanted, found = set(paths), {}
    with (
        suppress(GitError),
        as_input(git.run("rev-list", head, "--")) as commits,
        git.stream(*_DIFF, "--root", stdin=commits, env=_BOUNDED) as diff,
    ):
        for commit, _, path in _changes(diff):
            if path in wanted:
                wanted.remove(path)
                found[path] = commit
                if not wanted:
                    break
    return found


def _changes(diff: IO[bytes]) -> Iterator[tuple[str, bytes, str]]:
    commit, items = "", split_at_nul(diff)
    for item in items:
        if len(item) > 1:
            commit = item.decode()
        else:
            yield commit, item, next(items, b"").decode(errors="surrogateescape")
