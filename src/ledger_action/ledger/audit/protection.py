"""What the rules on a branch mean for a ledger: which protect it, and which would block it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ledger_action.errors import quoted
from ledger_action.github.rules import Rule, Ruleset

Verdict = Literal["pass", "warn", "fail", "unknown"]

_PROTECTING = {
    "deletion": "deletion",
    "non_fast_forward": "force pushes",
    "required_signatures": "unsigned commits",
}
_HARMLESS = (*_PROTECTING, "required_linear_history", "creation")
_BLOCKING = (
    "update",
    "pull_request",
    "required_status_checks",
    "required_deployments",
    "merge_queue",
    "workflows",
    "code_scanning",
)


@dataclass(frozen=True)
class Check:
    name: str
    status: Verdict
    message: str


@dataclass(frozen=True)
class Guarded:
    """A branch, and the rules that are in force on it."""

    branch: str
    exists: bool
    rules: Sequence[Rule]
    rulesets: Mapping[int | None, Ruleset]  # those that could be read

    def source(self, rule: Rule) -> str:
        known = self.rulesets.get(rule.ruleset)
        name = quoted(known.name) if known else rule.ruleset
        return "branch protection" if rule.ruleset is None else f"ruleset {name}"

    def binds_us(self, rule: Rule) -> bool:
        known = self.rulesets.get(rule.ruleset)
        return not (known and known.we_bypass)


def ruleset_for(branches: Sequence[str]) -> dict[str, Any]:
    """The body for GitHub's "Import a ruleset"."""
    return {
        "name": f"Keep {branches[0]}"[:100],
        "target": "branch",
        "enforcement": "active",
        "bypass_actors": [],
        "conditions": {"ref_name": {"include": [f"refs/heads/{name}" for name in branches], "exclude": []}},
        "rules": [{"type": name} for name in _PROTECTING],
    }


def judge(guarded: Guarded, role: str, *, as_person: bool) -> Iterator[Check]:
    yield Check(f"{role} rules", *_writability(guarded, as_person))
    yield Check(f"{role} protection", *_protection(guarded))
    if guarding := [rule for rule in guarded.rules if rule.type in _PROTECTING]:
        yield Check(f"{role} bypass", *_bypass(guarded, guarding))


def _writability(guarded: Guarded, as_person: bool) -> tuple[Verdict, str]:
    binding, branch = list(filter(guarded.binds_us, guarded.rules)), guarded.branch
    blocking = _BLOCKING if guarded.exists else (*_BLOCKING, "creation")

    def named(rules: list[Rule]) -> str:
        return ", ".join(f"{rule.type} ({guarded.source(rule)})" for rule in rules)

    if found := [rule for rule in binding if rule.type in blocking]:
        return "fail", f"Writes to {branch} are blocked by {named(found)}. Exempt the branch."
    if as_person and not guarded.exists and any(rule.type == "required_signatures" for rule in binding):
        message = f"{branch} demands signatures, and GitHub does not sign a person's first commit."
        return "fail", f"{message} Let a workflow or an app write first."
    if found := [rule for rule in binding if rule.type not in _HARMLESS]:
        return "unknown", f"Writes to {branch} may be blocked by {named(found)}, depending on its settings."
    if not guarded.exists:
        message = f"No ruleset blocks writes to {branch}. Classic protection shows only once it exists."
        return "unknown", f"{message} Run doctor again after its first write."
    return "pass", f"No rule that GitHub shows blocks writes to {branch}."


def _protection(guarded: Guarded) -> tuple[Verdict, str]:
    in_force = {rule.type for rule in guarded.rules}
    if allowed := [what for name, what in _PROTECTING.items() if name not in in_force]:
        return "warn", f"No rule keeps {guarded.branch} from {', '.join(allowed)}. Import the ruleset."
    return "pass", f"Rules keep {guarded.branch} from deletion, force pushes and unsigned commits."


def _bypass(guarded: Guarded, guarding: list[Rule]) -> tuple[Verdict, str]:
    sources = {guarded.source(rule): guarded.rulesets.get(rule.ruleset) for rule in guarding}
    if ours := [name for name, known in sources.items() if known and known.we_bypass]:
        return "warn", f"This token may bypass {', '.join(ours)}. Empty the bypass list."
    if others := [name for name, known in sources.items() if known and known.bypassers]:
        return "warn", f"Some accounts may bypass {', '.join(others)}. Empty the bypass list."
    if hidden := [name for name, known in sources.items() if not known or known.bypassers is None]:
        return "unknown", f"GitHub shows only an administrator who may bypass {', '.join(hidden)}."
    return "pass", f"Nobody may bypass {', '.join(sources)}."
