"""Switch a ledger to the layout that has no limit on its width. There is no way back."""

from dataclasses import dataclass

from ledger_action.ledger.session import Session
from ledger_action.ledger.state import want_for
from ledger_action.runs import layout
from ledger_action.storage.branch import Write
from ledger_action.storage.store import Change, Snapshot


@dataclass(frozen=True)
class Widened:
    widened: bool  # false if it was wide already
    commit: str | None


def widen(session: Session) -> Widened:
    """A writer that decided on the old layout loses its race against this commit, and decides again."""

    def decide(snapshot: Snapshot) -> bool | Write[bool]:
        if session.state_of(snapshot).wide:
            return False
        return Write(Change("Widen the ledger", {layout.WIDE_MARKER: layout.WIDE_MARKER_CONTENT}), True)

    settled = session.branch.transact(want_for([], []), decide, seed=session.seed, fresh=True)
    return Widened(settled.wrote, settled.snapshot.head)
