"""Take members out of a JSON text, and leave the rest as it is spelled."""

import json
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

_TOKEN = re.compile(r"""("[^"\\]*(?:\\.[^"\\]*)*"|[][{},:]|[^][{},:\s]+)(\s*)""")
_OPENING, _CLOSING = ("{", "["), ("}", "]")


def without(text: str, matches: Collection[str]) -> str | None:
    """Without each member whose key, plain value or opening bracket a match touches.

    None if the text is one plain value, which matches. Raises ValueError if it is not JSON.
    """
    try:
        json.loads(text, parse_int=str)
    except RecursionError:
        raise ValueError("it is too deep") from None
    found = _TOKEN.findall(text)
    tokens, spaces = [token for token, _ in found], [space for _, space in found]
    matches = {m.lstrip() if m.lstrip().startswith('"') else m for m in matches}  # as copied, with its indent
    touched = {index for pieces in _spellings(tokens, spaces) for index in _touched(pieces, matches)}
    if len(tokens) == 1:
        return None if touched else text
    kept, done = [text[: len(text) - len(text.lstrip())]], 0
    for start, end in sorted(_members(tokens, touched)):
        if start < done:  # inside one that has gone
            continue
        kept += (tokens[index] + spaces[index] for index in range(done, start))
        done = end + (tokens[end] == ",")
        if tokens[end] != "," and kept[-1].rstrip() == ",":
            kept[-1] = spaces[end - 1]
    return "".join([*kept, *map("".join, found[done:])])


def _spellings(tokens: Sequence[str], spaces: Sequence[str]) -> Iterator[list[str]]:
    """A piece for each token. A match must outlast a run that lays the file out anew or reorders it."""
    yield [token + space for token, space in zip(tokens, spaces, strict=True)]
    plain = [json.dumps(json.loads(t), ensure_ascii=False) if "\\" in t else t for t in tokens]
    yield plain
    yield (spaced := [f"{token} " if token in (",", ":") else token for token in plain])
    for pieces in (plain, spaced):
        yield [f",{piece}" if piece in _CLOSING else piece for piece in pieces]


def _touched(pieces: Sequence[str], matches: Collection[str]) -> Iterator[int]:
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    for match in matches:
        for found in re.finditer(re.escape(match), text):
            first, last = (bisect_right(ends, at) for at in (found.start(), found.end() - 1))
            # The white space after a token is no part of it.
            yield from range(first + (not text[found.start() : ends[first]].strip()), last + 1)


def _members(tokens: Sequence[str], touched: Collection[int]) -> Iterator[tuple[int, int]]:
    """The first token of each member that is touched, and the token after its last."""
    starts: list[int] = []  # of the members that are open, the innermost last
    hit = set()
    for index, token in enumerate(tokens):
        if token == "," or token in _CLOSING:
            if (start := starts.pop()) in hit:
                yield start, index
        elif starts and index in touched and token != ":":
            hit.add(starts[-1])
        if token == "," or token in _OPENING:
            starts.append(index + 1)
