"""One caller's connection to one ledger: what every operation needs, and nothing that any one does."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Generic, Protocol, TypeVar

from ledger_action.github.client import GitHub
from ledger_action.github.context import Context
from ledger_action.ledger.state import LedgerState, likely_run_id, want_for
from ledger_action.records.drafts import Draft
from ledger_action.records.schema import Record
from ledger_action.runs import layout
from ledger_action.runs.chain import Run
from ledger_action.runs.claims import Policy, Situation
from ledger_action.runs.filling import Stamp
from ledger_action.runs.origin import Caller, Origin
from ledger_action.runs.status import Links, Status, status_of
from ledger_action.runs.threads import Issue
from ledger_action.runtime import Runtime
from ledger_action.storage.branch import Branch, Settled, Tentative, Write
from ledger_action.storage.local import LocalStore
from ledger_action.storage.store import Change, Snapshot, Store, Want

T = TypeVar("T")


class Witness(Protocol):
    """Who can vouch for workflow runs and accounts. A local ledger has none."""

    def attempt_ended_at(self, origin: Origin) -> datetime | None: ...

    def account(self, login: str | None) -> Record | None: ...


@dataclass(frozen=True)
class Address:
    """How a caller names a run."""

    key: str | None = None
    run_id: str | None = None

    @property
    def want(self) -> Want:
        return want_for([self.key], [likely_run_id(self.key, self.run_id)])


@dataclass(frozen=True)
class Seen(Generic[T]):
    """An answer, and where on the branch it was true."""

    value: T
    links: Links
    wrote: bool


@dataclass
class Session:
    store: Store
    context: Context
    runtime: Runtime
    branch_name: str
    timeout: float
    recreate: bool = False
    repo: str | None = None  # as the caller named it
    github: GitHub | None = None
    witness: Witness | None = None
    issue: Issue | None = None  # of the status comment, during a call that keeps one
    _names: dict[str, str | None] = field(default_factory=dict)

    @cached_property
    def branch(self) -> Branch:
        return Branch(self.store, self.branch_name, self.runtime, self.timeout, recreate=self.recreate)

    @cached_property
    def evidence_branch(self) -> Branch:
        name = layout.evidence_branch(self.branch_name)
        return Branch(self.store, name, self.runtime, self.timeout, recreate=self.recreate)

    @property
    def caller(self) -> Caller:
        return self.context.caller

    def transact(
        self,
        want: Want,
        decide: Callable[[LedgerState, Stamp], T | Tentative[T]],
        *,
        founder: str | None = None,
        before_write: Callable[[], None] | None = None,
        fresh: bool = False,
        timeout: float | None = None,
    ) -> Seen[T]:
        """Run `decide`, and commit whatever it added to the state.

        `founder` is the repository that a new local ledger belongs to, if the caller named none.
        """
        nonce = self.runtime.nonce()

        def decide_on(snapshot: Snapshot) -> T | Write[T] | Tentative[T]:
            state = self.state_of(snapshot)
            stamp = Stamp(self.caller, self.our_repository(state), self.runtime.now(), nonce, self.issue)
            answer = decide(state, stamp)
            if not state.added:
                return answer
            return Write(state.change(), answer.value if isinstance(answer, Tentative) else answer)

        settled: Settled[T] = self.branch.transact(
            want,
            decide_on,
            seed=lambda missing: self.seed(missing, founder),
            also=[(self.evidence_branch.name, Want())],
            nonce=nonce,
            before_write=before_write,
            fresh=fresh,
            timeout=timeout,
        )
        return Seen(settled.value, self.links(settled.snapshot), settled.wrote)

    def read_run(self, address: Address) -> Seen[Run]:
        return self.amend(address, lambda run: None)

    def amend(
        self, address: Address, change: Callable[[Run], Draft | None], timeout: float | None = None
    ) -> Seen[Run]:
        """Add to an existing run the one record, if any, that `change` asks for."""

        def decide(state: LedgerState, stamp: Stamp) -> Run:
            run = state.existing(address.key, address.run_id)
            if draft := change(run):
                if address.key and self.caller.repository:
                    state.refuse_another_repositorys(run, self.caller.repository)
                state.add_draft(run, draft, stamp)
            return run

        # Time has usually passed since we last looked, and a wrong guess would spend a write.
        return self.transact(address.want, decide, fresh=True, timeout=timeout)

    def state_of(self, snapshot: Snapshot) -> LedgerState:
        return LedgerState(snapshot, self._current_name)

    def seed(self, missing: Snapshot, founder: str | None = None) -> Change:
        home = missing.repository or self.repo or founder or self.caller.repository or self._folder_name()
        return Change("Start the ledger", {layout.MARKER: layout.marker_file(home, self.branch_name)})

    def our_repository(self, state: LedgerState) -> str:
        """The workflow's repository; at a terminal, the ledger's own."""
        marked = state.marker.repository if state.marker else None
        return (
            self.caller.repository or state.snapshot.repository or self.repo or marked or self._folder_name()
        )

    def links(self, snapshot: Snapshot) -> Links:
        evidence = snapshot.others.get(self.evidence_branch.name)
        options = ["--local", str(self.store.path)] if isinstance(self.store, LocalStore) else []
        options = options or ["--repo", snapshot.repository or self.repo or ""]
        if self.branch_name != layout.DEFAULT_BRANCH:
            options += ["--branch", self.branch_name]
        server = self.context.hosts.server
        return Links(
            snapshot.head,
            evidence.head if evidence else None,
            self.store.permalink,
            server,
            shlex.join(options),
        )

    def situation(self, run: Run, links: Links, policy: Policy, *, owner_gone: bool = False) -> Situation:
        reserved_at = None
        if run.admission and not run.records and (head := links.commit):
            path = layout.admission_path(run.admission.key, wide=False)  # only IDKMesh writes one by itself
            reserved_at = self.branch.patiently(lambda: self.store.changed_at(head, path))
        return Situation(run, self.runtime.now(), policy, owner_gone, reserved_at)

    def status(self, seen: Seen[Run]) -> Status:
        return status_of(self.situation(seen.value, seen.links, Policy()), seen.links)

    def _current_name(self, repository: str) -> str | None:
        if repository not in self._names:
            self._names[repository] = self.store.current_name(repository)
        return self._names[repository]

    def _folder_name(self) -> str:
        folder = self.store.path.name if isinstance(self.store, LocalStore) else ""
        return "local/" + (re.sub(r"[^A-Za-z0-9_.-]", "-", folder) or "ledger")
