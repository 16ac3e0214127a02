"""The comment store: one comment for each level, on an issue or pull request.

GitHub has no conditional edit, so nothing is edited. Invariants:

- A comment holds the whole level, the comments that it was based on, and the edit that it added to them.
- A comment is deleted only by a writer whose own comment, already posted, is based on it.
- So the best informed comment holds all that was deleted, and a reader applies the others' edits to it.
- Whoever posts last sees every other comment, and leaves one.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ledger_action.errors import LedgerError, Unreachable, quoted
from ledger_action.github.comments import MAX_COMMENT_BYTES, Comment, Thread, check_size
from ledger_action.github.failures import Transient
from ledger_action.github.patience import Patience
from ledger_action.memory import book
from ledger_action.memory.checks import NEARLY
from ledger_action.memory.edits import Accepts, Applied, Edit, FileChange, apply
from ledger_action.memory.layers import Layer, LeftOut, stack_of
from ledger_action.memory.levels import LEVELS, readable_from
from ledger_action.memory.rules import size_text
from ledger_action.memory.stores.carrier import Carrier, Outcome, Plan
from ledger_action.memory.stores.comment_text import Posting, level_in, parse, render
from ledger_action.memory.view import view_of
from ledger_action.runtime import Runtime

log = logging.getLogger("ledger_action")

_TIDYING_ROUNDS = 10
_RECENT_WRITES = 20  # older ones may have left the other comment's list


@dataclass(frozen=True)
class _Level:
    layer: Layer
    comments: list[Comment] = field(default_factory=list)
    heads: list[Comment] = field(default_factory=list)  # those that no other is based on, oldest first
    postings: list[Posting] = field(default_factory=list)  # of the heads


class CommentCarrier(Carrier):
    name = "comment"
    lags = True

    def __init__(self, thread: Thread, home: str, id: str, runtime: Runtime, timeout: float) -> None:
        self._thread, self._id, self._runtime, self._timeout = thread, id, runtime, timeout
        self.place = f"comment {home} {thread.number} {id}"

    def read(self, levels: Sequence[str]) -> dict[str, Layer]:
        found = self._read(Patience(self._runtime, self._timeout))
        return {level: found[level].layer for level in levels}

    def check(self, applied: Applied) -> None:
        if applied.layer:
            check_size(render(self._id, Posting(applied.layer, frozenset(), applied.edit)))

    def warnings(self, layer: Layer) -> Iterator[str]:
        size = len(render(self._id, Posting(layer, frozenset(), None)).encode())
        if size > NEARLY * MAX_COMMENT_BYTES:
            limit = size_text(MAX_COMMENT_BYTES)
            yield f"The comment takes {size_text(size)}, which is close to GitHub's limit ({limit})."

    def update(
        self, level: str, levels: Sequence[str], plan: Plan, accepts: Accepts | None = None
    ) -> Outcome:
        patience = Patience(self._runtime, self._timeout)
        unanswered: Applied | None = None
        while True:
            try:
                found = self._read(patience)
                if unanswered and unanswered.edit.stamp.id in found[level].layer.writes:
                    return Outcome(
                        unanswered, url=self._tidy(level, found[level].heads[-1], [], patience, accepts)
                    )
                applied = plan({name: found[name].layer for name in levels})
                if applied.layer is None:
                    return Outcome(applied)
                merged = found[level].comments
                try:
                    posted = self._post(applied.layer, merged, applied.edit, patience)
                except Transient:
                    unanswered = applied  # if it lands twice, a reader knows the second by its id
                    raise
                return Outcome(applied, url=self._tidy(level, posted, merged, patience, accepts))
            except Transient as failure:
                patience.endure(failure)
            except LedgerError as error:
                if unanswered is None:
                    raise
                message = f"A comment was sent, and it may have landed or may yet land. {error.message}"
                raise Unreachable("outcome_unknown", message) from None

    def _post(self, layer: Layer, merged: list[Comment], edit: Edit | None, patience: Patience) -> Comment:
        posting = Posting(layer, frozenset(comment.id for comment in merged), edit)
        return self._thread.post(render(self._id, posting), patience)

    def _tidy(
        self, level: str, ours: Comment, merged: list[Comment], patience: Patience, accepts: Accepts | None
    ) -> str:
        """Leave one comment. The write has landed, so a failure only leaves more for a reader to merge."""
        unanswered = False
        try:
            for _ in range(_TIDYING_ROUNDS):
                for comment in merged:
                    self._thread.delete(comment, patience)
                found = self._read(patience)
                *higher, _ = stack_of({name: each.layer for name, each in found.items()}, level)
                now = found[level]
                if len(now.comments) < 2 or not (unanswered or now.comments[-1].id == ours.id):
                    break
                ours, merged, unanswered = now.comments[-1], now.comments[:-1], False
                if len(now.heads) > 1:
                    layer = converged(higher, now.postings, accepts)
                    for copy in sorted(layer.versions.keys() - now.layer.versions.keys()):
                        log.warning(
                            "Merging another save would break a rule, so %s is kept.", quoted(copy, 200)
                        )
                    try:
                        ours, merged = self._post(layer, now.comments, None, patience), now.comments
                    except Transient as failure:  # the newest comment may now be ours, so see to it
                        merged, unanswered = [], True
                        patience.endure(failure)
        except LedgerError as error:
            log.info("The other comments are left for the next save to merge: %s", error)
        return ours.url

    def _read(self, patience: Patience) -> dict[str, _Level]:
        by_level: dict[str, list[Comment]] = {level: [] for level in LEVELS}
        for comment in self._thread.comments(patience):
            if level := level_in(comment.body, self._id):
                by_level[level].append(comment)
        found: dict[str, _Level] = {}
        for level, comments in by_level.items():
            found[level] = self._level(
                level, comments, [found[name].layer for name in readable_from(level)[:-1]]
            )
        return found

    def _level(self, level: str, listed: list[Comment], higher: list[Layer]) -> _Level:
        ignored = tuple(
            LeftOut(
                each.url, level, "is a comment that was edited" if each.ours else "is somebody else's comment"
            )
            for each in listed
            if each.edited or not each.ours
        )
        comments = [each for each in listed if each.ours and not each.edited]
        postings: dict[Comment, Posting] = {}
        for comment in comments:
            try:
                postings[comment] = parse(comment.body, self._id, level)
            except ValueError as error:
                return _Level(Layer(level, unreadable=book.unreadable(f"the comment {comment.url}", error)))
        # A comment can be based only on earlier ones, so the newest is always a head.
        merged = {
            number for each, posting in postings.items() for number in posting.based_on if number < each.id
        }
        heads = [each for each in comments if each.id not in merged]
        unmerged = [postings[each] for each in heads]
        layer = converged(higher, unmerged) if heads else Layer(level)
        url = heads[-1].url if heads else None
        return _Level(replace(layer, unusable=layer.unusable + ignored, url=url), comments, heads, unmerged)


def converged(higher: Sequence[Layer], postings: Sequence[Posting], accepts: Accepts | None = None) -> Layer:
    """One layer with all that these postings hold, which are given oldest first."""
    best = max(postings, key=lambda posting: posting.layer.serial - (posting.edit is not None))
    layer = best.layer
    for posting in postings:
        writes = posting.layer.writes[-_RECENT_WRITES:]
        if set(writes[:-1] if posting.edit else writes) <= set(layer.writes):
            layer = (posting.edit and apply([*higher, layer], posting.edit, accepts).layer) or layer
            continue
        for edit in _whole(higher, posting.layer, layer):
            layer = apply([*higher, layer], edit, accepts).layer or layer
        layer = replace(layer, writes=tuple(dict.fromkeys((*layer.writes, *writes))))
    return layer


def _whole(higher: Sequence[Layer], other: Layer, into: Layer) -> list[Edit]:
    """Two writers each missed a comment that the other deleted. With no common base, keep all of both."""
    edits = [Edit(each.stamp, retraction=each) for each in other.retractions if each not in into.retractions]
    stamps = [version.stamp for version in other.versions.values() if version.stamp]
    if stamps:
        view = view_of([*higher, other])
        own = {
            p: FileChange(None, file.content) for p, file in view.files.items() if file.level == other.level
        }
        stamp = replace(max(stamps, key=lambda each: each.at), id=f"{other.writes[-1]}+", action="merge")
        edits.append(Edit(stamp, own, view.seen, promoted=other.promoted))
    return edits
