"""`doctor`: will this token, in this repository, be able to keep a ledger? It sends only reads."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ledger_action.errors import LedgerError, Refused, Unreachable, quoted
from ledger_action.github import access, artifacts, rules
from ledger_action.github.client import GitHub
from ledger_action.github.failures import Declined
from ledger_action.github.patience import Patience
from ledger_action.ledger.audit import protection
from ledger_action.ledger.audit.copy import copy_of, width_of
from ledger_action.ledger.audit.protection import Check, Guarded, Verdict
from ledger_action.ledger.session import Session
from ledger_action.ledger.state import want_for
from ledger_action.runs import layout

T = TypeVar("T")

_SECONDS_TO_ASK = 20  # a check that gets no answer is unknown, and the others go on


@dataclass(frozen=True)
class Diagnosis:
    """`ok` means that no check failed. `verdict` is the worst of them, so only `pass` is all clear."""

    ok: bool
    verdict: Verdict
    checks: list[Check]
    ruleset: dict[str, Any] | None


def doctor(session: Session) -> Diagnosis:
    examination = _Examination(session)
    checks = list(examination.on_github(session.github) if session.github else examination.on_disk())
    ranked: tuple[Verdict, ...] = ("fail", "warn", "unknown", "pass")
    verdict = min((check.status for check in checks), key=ranked.index)
    branches = [session.branch_name, session.evidence_branch.name]
    return Diagnosis(
        verdict != "fail", verdict, checks, protection.ruleset_for(branches) if session.github else None
    )


class _Examination:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.existing: set[str] = set()
        self.rulesets: dict[int | None, rules.Ruleset] = {}

    def on_disk(self) -> Iterator[Check]:
        yield from self._ledger()
        yield Check("protection", "unknown", "Whoever can write to this directory can rewrite the ledger.")

    def on_github(self, github: GitHub) -> Iterator[Check]:
        try:
            home = self._ask(partial(access.repository, github))
        except Declined as declined:
            yield Check("token", "fail", declined.message)
            return
        github.repository = home.name
        kind = "a person's token" if home.as_person else "a workflow's or an app's token"
        yield Check("token", "pass", f"GitHub accepts it as {kind}.")
        yield Check("repository", *_repository(home))
        yield self._check("write permission", partial(self._write_permission, github))
        yield self._check("actions permission", partial(self._actions_permission, github))
        yield from self._ledger()
        branches = {"ledger": self.session.branch_name, "evidence": self.session.evidence_branch.name}
        for role, branch in branches.items():
            try:
                guarded = self._guarded(github, branch)
            except LedgerError as error:
                yield Check(f"{role} rules", "unknown", f"The rules on {branch} cannot be read. {error}")
            else:
                yield from protection.judge(guarded, role, as_person=home.as_person)

    def _write_permission(self, github: GitHub) -> tuple[Verdict, str]:
        allowed = self._ask(partial(access.may_push, github))
        if allowed is None:
            return "unknown", "GitHub did not say whether the token may write."
        if allowed:
            return "pass", "The token may write to the repository."
        if github.context.token_is_a_forks:
            return (
                "fail",
                "A pull request from a fork gets a read-only token. Hand drafts over to append.yml.",
            )
        return "fail", "The token may not write. Give the job `permissions: contents: write`."

    def _actions_permission(self, github: GitHub) -> tuple[Verdict, str]:
        try:
            self._ask(partial(artifacts.artifacts, github, 1, size=1))
        except Declined as declined:
            message = "Without `actions: read`, recovery cannot see that a run has ended."
            return "warn", f"{message} GitHub said {quoted(declined.said)}."
        return "pass", "The token may read workflow runs and artifacts."

    def _ledger(self) -> Iterator[Check]:
        yield self._check("branch", self._branch)
        if self.session.branch_name in self.existing:
            yield self._check("width", self._width)

    def _branch(self) -> tuple[Verdict, str]:
        session, name = self.session, self.session.branch_name
        seconds = min(session.timeout, _SECONDS_TO_ASK)
        links = session.transact(want_for([], []), lambda *_: None, fresh=True, timeout=seconds).links
        heads = {name: links.commit, session.evidence_branch.name: links.evidence_commit}
        self.existing = {branch for branch, head in heads.items() if head}
        for branch in heads:
            if branch not in self.existing and self._ask(partial(session.store.was_deleted, branch)):
                return "fail", f"{branch} was deleted. Restore it from its last commit, which verify names."
        if links.commit:
            return "pass", f"{name} is a ledger, at {links.commit}."
        return "pass", f"{name} does not exist yet. The first write creates it."

    def _width(self) -> tuple[Verdict, str]:
        with copy_of(self.session, history=False) as copy:
            width, wide = width_of(copy) if copy else (0, False)
        if wide:
            return "pass", "The ledger is widened, so no directory grows with it."
        if advice := layout.width_advice(width):
            return "warn", advice
        return "pass", f"The widest directory has {width:,} of the {layout.ADVISED_WIDTH:,} entries advised."

    def _guarded(self, github: GitHub, branch: str) -> Guarded:
        in_force = self._ask(partial(rules.rules_on, github, branch))
        for number in {rule.ruleset for rule in in_force} - self.rulesets.keys():
            if number is not None:
                with suppress(LedgerError):  # then who may bypass it is unknown
                    self.rulesets[number] = self._ask(partial(rules.ruleset, github, number))
        return Guarded(branch, branch in self.existing, in_force, self.rulesets)

    def _ask(self, request: Callable[[], T]) -> T:
        return Patience(self.session.runtime, min(self.session.timeout, _SECONDS_TO_ASK)).call(request)

    @staticmethod
    def _check(name: str, examine: Callable[[], tuple[Verdict, str]]) -> Check:
        try:
            return Check(name, *examine())
        except Unreachable as error:
            return Check(name, "unknown", error.message)
        except Refused as error:
            return Check(name, "fail", error.message)


def _repository(home: access.Repository) -> tuple[Verdict, str]:
    if home.archived:
        return "fail", f"{home.name} is archived, so nothing can be written."
    if home.empty:
        return "fail", f"{home.name} is empty, and the API cannot start a branch there. Push any commit."
    readers = "all who can read it" if home.private else "everybody"
    return "pass", f"{home.name} is {'private' if home.private else 'public'}: {readers} can read the ledger."
