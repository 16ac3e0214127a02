"""Keep one status comment for a run on an issue, although GitHub cannot edit one conditionally.

A comment starts with a marker that names its run and how far that had got. Writers converge because:

- Whoever posts then looks again. The oldest copy is brought up to date before the others are deleted.
- Nobody edits a comment that shows as much as they know.
- Whoever edits then reads the ledger again, until it has got as far as anything that the edit replaced,
  and edits once more if the run has moved.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from ledger_action.errors import Refused, Unreachable
from ledger_action.github.comments import Comment, Thread
from ledger_action.github.failures import Transient
from ledger_action.github.patience import Patience
from ledger_action.records.canonical import text_hash
from ledger_action.runs.status import Status

_MARKER = re.compile(r"<!-- ledger-action status ([0-9a-f]{32}) ([0-9]{1,9}) ([0-9]) -->")
# A run can get worse with no new record, as when its owner dies, and not every reader can see that.
_URGENCY = {None: 0, "stalled": 1, "retry": 2, "failed": 3, "unknown": 4, "inconsistent": 5}
_SECOND_LOOKS = (0.25, 0.75, 2.0)  # pauses for a read to catch up with a write
_MAX_POSTS = 3


class Version(NamedTuple):
    sequence: int
    urgency: int


@dataclass(frozen=True)
class Card:
    """What the comment of one run should say."""

    branch: str
    status: Status

    @property
    def name(self) -> str:
        """The first record's time tells a run from its namesake in a ledger that was started afresh."""
        return text_hash(f"{self.branch}\n{self.status.run_id}\n{self.status.created_at}")[:32]

    @property
    def version(self) -> Version:
        return Version(self.status.sequence, _URGENCY[self.status.attention])

    @property
    def marker(self) -> str:
        return f"<!-- ledger-action status {self.name} {self.version.sequence} {self.version.urgency} -->"

    def version_in(self, body: str) -> Version | None:
        found = _MARKER.match(body)
        return Version(int(found[2]), int(found[3])) if found and found[1] == self.name else None

    def copies_in(self, comments: Iterable[Comment]) -> list[Comment]:
        return [comment for comment in comments if comment.ours and self.version_in(comment.body)]

    def is_shown_by(self, comment: Comment) -> bool:
        shown = self.version_in(comment.body)
        return shown is not None and shown >= self.version and not comment.edited_by_other


@dataclass
class Publication:
    """One try at making `thread` show `card`, or a later state of its run."""

    thread: Thread
    card: Card
    reread: Callable[[], Status]
    render: Callable[[Card], str]
    patience: Patience
    wrote: bool = False

    def run(self) -> str:
        """The comment's address."""
        for _ in range(_MAX_POSTS):
            if not (copies := self._look() or self._post()):
                continue
            keeper, *extras = copies
            self._catch_up([copy.body for copy in copies if not copy.edited_by_other], look=False)
            if self.card.is_shown_by(keeper) or self._edit(keeper):
                for extra in extras:
                    self.thread.delete(extra, self.patience)
                    self.wrote = True
                return keeper.url
        raise Unreachable("unreachable", f"GitHub did not keep the comment in {_MAX_POSTS} tries.")

    def _look(self) -> list[Comment]:
        return self.card.copies_in(self.thread.comments(self.patience))

    def _post(self) -> list[Comment]:
        """Every copy that there is afterwards. None at all means that the post seems not to have landed."""
        posted, self.wrote = [], True
        with suppress(Transient):
            posted.append(self.thread.post(self.render(self.card), self.patience))
        for pause in _SECOND_LOOKS:
            if copies := self._look():
                break
            self.patience.pause(pause, "the new comment did not appear")
        else:
            copies = self._look()
        by_id = {copy.id: copy for copy in [*posted, *copies]}
        return [by_id[each] for each in sorted(by_id)]

    def _edit(self, comment: Comment) -> bool:
        """False if somebody deleted it."""
        self.wrote = True
        while True:
            sent = self.card
            try:
                replaced = self.thread.edit(comment, self.render(sent), self.patience)
            except Transient as failure:
                self.patience.endure(failure)
                self._catch_up([], look=True)
                continue
            if replaced is None:
                return False
            self._catch_up(replaced, look=True)
            if self.card is sent:
                return True
            self.patience.pause(0, "the run keeps moving")

    def _catch_up(self, bodies: Iterable[str], *, look: bool) -> None:
        """Read the run until it has got as far as any of `bodies` says, and if `look`, at least once."""
        furthest = max((shown.sequence for shown in map(self.card.version_in, bodies) if shown), default=0)
        if not look and furthest <= self.card.status.sequence:
            return
        for pause in (0, *_SECOND_LOOKS):
            if pause:
                self.patience.pause(pause, "the ledger is behind the comment")
            if (status := self.reread()).sequence > self.card.status.sequence:
                self.card = Card(self.card.branch, status)
            if self.card.status.sequence >= furthest:
                return
        raise Refused(
            "comment_ahead",
            f"A comment has shown record {furthest} of this run, but the ledger has fewer."
            " Run verify; if the ledger is sound, delete that comment.",
        )
