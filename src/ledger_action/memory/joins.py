"""What to keep where two sides have each put something in at the same place."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import takewhile
from operator import eq
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def both(first: Sequence[T], second: Sequence[T]) -> list[T]:
    return [*first, *second]


def block_once(first: Sequence[bytes], second: Sequence[bytes]) -> list[bytes]:
    """Only a block that is repeated whole is a copy. Unlike entries share lines: a blank, a fence."""
    one, other = (b"".join([b"\n", *side]) for side in (first, second))
    return list(first) if other in one else list(second) if one in other else both(first, second)


def each_once(first: Sequence[T], second: Sequence[T]) -> list[T]:
    """For items that are each a whole entry."""
    repeats, kept = Counter(first), list(first)
    for item in second:
        if repeats[item]:
            repeats[item] -= 1
        else:
            kept.append(item)
    return kept


def reunited(first: Sequence[bytes], second: Sequence[bytes]) -> list[bytes] | None:
    """Two copies of a text whose common version is unknown. None if a line may or may not stem from it."""
    for whole, part in ((first, second), (second, first)):
        rest = iter(whole)
        if all(line in rest for line in part):
            return list(whole)
    start = shared_length(first, second)
    if set(filter(bytes.strip, first[start:])).isdisjoint(second[start:]):
        return both(first, second[start:])
    return None


def shared_length(first: Iterable[T], second: Iterable[T]) -> int:
    """How many items both start with."""
    return sum(takewhile(bool, map(eq, first, second)))
