"""The one transaction loop: read, decide, compare-and-set. It serves the ledger, evidence and memory.

Invariants:

- A change is sent only on top of the very commit that it was decided on.
- At most one change is ever unanswered. Until the branch's history shows whether it landed, it is
  only sent again as it was, on the same parent, where at most one copy can land.
- Every commit carries the transaction's nonce, which is how ours is told from a twin's.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from ledger_action.errors import LedgerError, NotYet, Unreachable, quoted
from ledger_action.github.failures import RaceLost, Throttled, Transient
from ledger_action.github.patience import Patience
from ledger_action.runtime import Runtime
from ledger_action.storage.backoff import Backoff
from ledger_action.storage.store import Change, Snapshot, Store, Unread, Want

T = TypeVar("T")
log = logging.getLogger("ledger_action")

NONCE_TRAILER = "Ledger-Nonce"

_SECOND_LOOKS = (0.25, 0.75, 2.0)  # pauses before concluding that something is not there
_LAG_SECONDS = 15.0  # after this, a head that we thought superseded is believed: it was rewound
_REMEMBER_SECONDS = 10.0


@dataclass(frozen=True)
class Write(Generic[T]):
    """A decision to commit `change`, and the answer that holds if it lands."""

    change: Change
    value: T


@dataclass(frozen=True)
class Tentative(Generic[T]):
    """An answer that rests on something being absent, and so deserves a second look."""

    value: T


@dataclass(frozen=True)
class Settled(Generic[T]):
    value: T
    snapshot: Snapshot  # at our commit if we wrote, else as read
    wrote: bool


Decide = Callable[[Snapshot], T | Write[T] | Tentative[T]]


class Branch:
    """One branch of a store, and what this process has learnt about it."""

    def __init__(self, store: Store, name: str, runtime: Runtime, timeout: float, *, recreate: bool) -> None:
        self.store = store
        self.name = name
        self.runtime = runtime
        self.timeout = timeout
        self.recreate = recreate
        self._superseded: dict[str | None, float] = {}
        self._latest: tuple[Snapshot, float] | None = None
        self._shared = False

    def transact(
        self,
        want: Want,
        decide: Decide[T],
        *,
        seed: Callable[[Snapshot], Change] | None = None,
        also: Iterable[tuple[str, Want]] = (),
        nonce: str | None = None,
        before_write: Callable[[], None] | None = None,
        fresh: bool = False,
        timeout: float | None = None,
    ) -> Settled[T]:
        """Run `decide` on the branch until its answer stands. It must be pure: it may run many times.

        `seed` gives the root commit if the branch has to be created, and `also` names other branches to
        read in the same request. Unless `fresh`, a write may be decided on what we saw moments ago,
        which saves the read when nobody else is writing.
        """
        patience = Patience(self.runtime, self.timeout if timeout is None else timeout)
        nonce, backoff = nonce or self.runtime.nonce(), Backoff(self.runtime.chance, self.runtime.monotonic())
        transaction = _Transaction(
            self, want, dict(also), decide, seed, before_write, nonce, patience, backoff
        )
        return transaction.run(None if fresh else self._remembered(want))

    def assume(self, snapshot: Snapshot) -> None:
        """Let the next write be tried on a snapshot from elsewhere, such as an earlier process."""
        self._latest, self._shared = (snapshot, self.runtime.monotonic()), False

    def patiently(self, request: Callable[[], T]) -> T:
        return Patience(self.runtime, self.timeout).call(request)

    def _remembered(self, want: Want) -> Snapshot | None:
        if self._latest is None or self._shared:
            return None
        snapshot, seen = self._latest
        usable = snapshot.head and self.runtime.monotonic() - seen < _REMEMBER_SECONDS
        return snapshot if usable and not snapshot.lacks(want) else None

    def _saw(self, snapshot: Snapshot, *, ours: bool) -> None:
        if self._latest and not ours:
            self._shared = snapshot.head != self._latest[0].head
        self._latest = snapshot, self.runtime.monotonic()

    def _supersede(self, head: str | None) -> None:
        now = self.runtime.monotonic()
        recent = {old: at for old, at in self._superseded.items() if now - at < _LAG_SECONDS}
        self._superseded = recent | {head: now}

    def _is_superseded(self, head: str | None) -> bool:
        at = self._superseded.get(head)
        return self.store.lags and at is not None and self.runtime.monotonic() - at < _LAG_SECONDS


@dataclass
class _Transaction(Generic[T]):
    branch: Branch
    want: Want
    also: dict[str, Want]
    decide: Decide[T]
    seed: Callable[[Snapshot], Change] | None
    before_write: Callable[[], None] | None
    nonce: str
    patience: Patience
    backoff: Backoff
    unanswered: tuple[Snapshot, Write[T]] | None = None
    looks: int = 0
    sent_at: float = 0.0

    def run(self, remembered: Snapshot | None) -> Settled[T]:
        try:
            while True:
                guess, remembered = remembered, None
                try:
                    if settled := self._guess(guess) if guess else self._try(self._read()):
                        return settled
                except RaceLost:
                    self.patience.answered()
                    if not guess:
                        log.info("Another writer came first; trying again.")
                        self.backoff.lost(self.branch.runtime.monotonic() - self.sent_at)
                        self._stand_back()
                except Transient as failure:
                    self.patience.endure(failure)
                except Throttled as limit:
                    self._wait_out(limit)
        except LedgerError as error:
            if self.unanswered is None:
                raise
            message = f"A commit was sent, and it may have landed or may yet land. {error.message}"
            raise Unreachable("outcome_unknown", message) from None

    def _guess(self, snapshot: Snapshot) -> Settled[T] | None:
        """Only a write can rest on an old snapshot, because only a write is checked against the head."""
        try:
            decision = self.decide(snapshot)
        except (Unread, LedgerError):
            return None
        return self._write(snapshot, decision) if isinstance(decision, Write) else None

    def _try(self, snapshot: Snapshot) -> Settled[T] | None:
        if self.unanswered and (settled := self._follow_up(snapshot, *self.unanswered)):
            return settled
        try:
            snapshot, decision = self._decide(snapshot)
            if isinstance(decision, Write):
                if not self.backoff.should_pass():
                    return self._write(snapshot, decision)
                self._stand_back()
                return None
        except NotYet:
            if self._look_again():
                return None
            raise
        if isinstance(decision, Tentative):
            return None if self._look_again() else Settled(decision.value, snapshot, wrote=False)
        return Settled(decision, snapshot, wrote=False)

    def _stand_back(self) -> None:
        self.patience.pause(
            self.backoff.pause(self.branch.runtime.monotonic()), "other writers kept coming first"
        )

    def _wait_out(self, limit: Throttled) -> None:
        before = self.patience.remaining
        self.patience.endure(limit)
        left = self.patience.remaining
        self.backoff.throttled(before - left, left)
        if self.sent_at and left > 0:  # otherwise the pause comes before the first write, if there is one
            self._stand_back()

    def _read(self) -> Snapshot:
        branch, clock, pause = self.branch, self.branch.runtime.monotonic, 0.1
        while True:
            want = replace(self.want, recent=self.backoff.recent_wanted(clock()))
            others = branch.store.read({**self.also, branch.name: want})
            snapshot = others.pop(branch.name)
            if not branch._is_superseded(snapshot.head):
                snapshot = replace(snapshot, others=others)
                branch._saw(snapshot, ours=False)
                self.backoff.saw(snapshot.head, snapshot.recent, clock())
                return snapshot
            self.patience.pause(pause, "GitHub keeps showing an old head")
            pause = min(pause * 2, 2)

    def _decide(self, snapshot: Snapshot) -> tuple[Snapshot, T | Write[T] | Tentative[T]]:
        name = self.branch.name
        while True:
            try:
                return snapshot, self.decide(snapshot)
            except Unread as unread:
                self.want |= unread.want
                more = self.branch.store.read({name: replace(unread.want, at=snapshot.head)})
                snapshot = snapshot.plus(more[name])

    def _look_again(self) -> bool:
        if not self.branch.store.lags or self.looks == len(_SECOND_LOOKS) or self.patience.remaining <= 0:
            return False
        self.branch.runtime.sleep(_SECOND_LOOKS[self.looks])
        self.looks += 1
        return True

    def _follow_up(self, snapshot: Snapshot, parent: Snapshot, write: Write[T]) -> Settled[T] | None:
        """Learn the fate of the unanswered change. None means that it did not land, and never can."""
        if snapshot.head == parent.head:
            return self._send(parent, write)
        child = parent.head and snapshot.head and self.branch.store.child_of(parent.head, snapshot.head)
        if not child:
            raise Transient("the branch does not show the commit that we wrote on")
        self.unanswered = None
        if f"{NONCE_TRAILER}: {self.nonce}" not in child.message.splitlines():
            return None
        self.branch._supersede(parent.head)
        return Settled(write.value, parent.after(write.change, child.oid), wrote=True)

    def _write(self, snapshot: Snapshot, write: Write[T]) -> Settled[T]:
        if not snapshot.head:
            self._refuse_if_deleted()
        if self.before_write:
            self.before_write()
            self.before_write = None
        return self._send(snapshot if snapshot.head else self._create(snapshot), write)

    def _refuse_if_deleted(self) -> None:
        branch = self.branch
        if not branch.recreate and branch.store.was_deleted(branch.name):
            raise NotYet(
                "branch_deleted",
                f"The branch {quoted(branch.name)} was deleted. Starting afresh would make every key free"
                " again, so restore it from its last commit or, to start over all the same, pass recreate.",
            )

    def _create(self, missing: Snapshot) -> Snapshot:
        branch = self.branch
        assert self.seed, "a transaction that can write to a new branch needs a seed"
        seed, self.sent_at = self.seed(missing), branch.runtime.monotonic()
        try:
            root = branch.store.create(branch.name, seed)
        except RaceLost:
            branch._supersede(None)
            raise
        branch._supersede(None)
        return missing.after(seed, root)

    def _send(self, parent: Snapshot, write: Write[T]) -> Settled[T]:
        branch = self.branch
        assert parent.head
        signed = replace(write.change, message=f"{write.change.message}\n\n{NONCE_TRAILER}: {self.nonce}")
        self.sent_at = branch.runtime.monotonic()
        try:
            commit = branch.store.commit(branch.name, parent.head, signed)
        except Transient:
            self.unanswered = parent, write
            raise
        except RaceLost as lost:
            if lost.moved:
                branch._supersede(parent.head)
            raise
        branch._supersede(parent.head)
        snapshot = parent.after(write.change, commit)
        branch._saw(snapshot, ours=True)
        return Settled(write.value, snapshot, wrote=True)
