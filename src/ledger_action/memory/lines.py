"""Three-way merges of sequences: the lines of a text, or the items of a JSON array.

In each, `first` is the side that was stored first. None means that both sides changed the same items.
"""

import subprocess
import tempfile
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import TypeVar

from ledger_action.errors import Refused
from ledger_action.memory.joins import shared_length

T = TypeVar("T", bound=Hashable)
Join = Callable[[Sequence[T], Sequence[T]], list[T]]  # for what both sides put in at one place

_MAX_COMPARISONS = 1_000_000  # difflib is quadratic, so a larger clash counts as a conflict


def merge_sequences(
    base: Sequence[T], first: Sequence[T], second: Sequence[T], join: Join[T]
) -> list[T] | None:
    """Starting Git takes milliseconds for each file, so the plain cases do without."""
    size = len(base)
    reach, other_reach = _reach(base, first), _reach(base, second)
    if reach.stop < other_reach.start:
        return [*first[: len(first) - size + other_reach.start], *second[other_reach.start :]]
    if other_reach.stop < reach.start:
        return [*second[: len(second) - size + reach.start], *first[reach.start :]]
    at = shared_length(base, first)
    if at == shared_length(base, second) and all(_only_adds(base, side, at) for side in (first, second)):
        added = (side[at : at + len(side) - size] for side in (first, second))
        return [*base[:at], *join(*added), *base[at:]]
    return _merged_by_git(base, first, second, join)


def _reach(base: Sequence[T], side: Sequence[T]) -> range:
    """The part of `base` that has changed. Among repeats, that is wherever the change could have been."""
    start, end = shared_length(base, side), len(base) - shared_length(reversed(base), reversed(side))
    removed = max(len(base) - len(side), 0)
    return range(min(start, end - removed), max(end, start + removed))


def _only_adds(base: Sequence[T], side: Sequence[T], at: int) -> bool:
    return len(side) >= len(base) and side[at + len(side) - len(base) :] == base[at:]


def _merged_by_git(
    base: Sequence[T], first: Sequence[T], second: Sequence[T], join: Join[T]
) -> list[T] | None:
    """Git merges what it can. It gives up on changes that merely touch, and `_weave` takes those."""
    # Git sees a number for each line, so no line can be taken for a conflict marker.
    distinct = list(dict.fromkeys([*base, *first, *second]))
    numbers = {line: b"%d\n" % number for number, line in enumerate(distinct)}
    merged: list[T] = []
    clash: list[list[T]] = []
    for row in _merge_file(*(b"".join(map(numbers.__getitem__, side)) for side in (first, base, second))):
        if row.isdigit():
            (clash[-1] if clash else merged).append(distinct[int(row)])
        elif not row.startswith(b">"):
            clash.append([])
        elif (woven := _weave(clash[1], clash[0], clash[2], join)) is None:
            return None
        else:
            merged += woven
            clash = []
    return merged


def _weave(base: Sequence[T], first: Sequence[T], second: Sequence[T], join: Join[T]) -> list[T] | None:
    """Apply both sides' changes."""
    if len(base) * max(len(first), len(second)) > _MAX_COMPARISONS:
        return None
    changes = dict(_changes(base, first))
    for (start, end), items in _changes(base, second):
        earlier = changes.setdefault((start, end), items)
        if start == end and earlier is not items:
            changes[start, end] = join(earlier, items)
        elif earlier != items:
            return None
    woven: list[T] = []
    done = 0
    for (start, end), items in sorted(changes.items(), key=lambda change: change[0]):
        if start < done:
            return None
        woven += [*base[done:start], *items]
        done = end
    return [*woven, *base[done:]]


def _changes(base: Sequence[T], side: Sequence[T]) -> Iterator[tuple[tuple[int, int], list[T]]]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, base, side).get_opcodes():
        if kind == "delete":  # one at a time, so that two deletions may overlap
            yield from (((index, index + 1), []) for index in range(start, end))
        elif kind != "equal":
            yield (start, end), list(side[new_start:new_end])


def _merge_file(*sides: bytes) -> list[bytes]:
    with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
        for name, content in zip("abc", sides, strict=True):
            Path(scratch, name).write_bytes(content)
        command = ["git", "merge-file", "--stdout", "--diff3", "a", "b", "c"]
        try:
            done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
        except OSError as error:
            raise Refused("git_failed", f"Could not run git to merge a file ({error.strerror}).") from None
    if not 0 <= done.returncode <= 127:  # up to there, it is the number of conflicts
        raise Refused("git_failed", f"git merge-file failed with status {done.returncode}.")
    return done.stdout.splitlines()
