"""The rules on a branch, from rulesets and from classic protection."""

from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.parse import quote

from ledger_action.github.client import GitHub
from ledger_action.github.failures import Declined

_PAGE = 100
_CLASSIC = """
query Protection($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { refUpdateRule {
    allowsDeletions allowsForcePushes requiresSignatures viewerCanPush
    requiredApprovingReviewCount requiredStatusCheckContexts
  } } }
}
"""


@dataclass(frozen=True)
class Rule:
    type: str  # as rulesets name it
    ruleset: int | None  # None for classic protection


@dataclass(frozen=True)
class Ruleset:
    name: str
    we_bypass: bool
    bypassers: int | None  # GitHub tells only those who may edit the ruleset


def rules_on(github: GitHub, branch: str) -> list[Rule]:
    """Rulesets apply to a branch that does not exist yet; classic protection shows only on one that does."""
    rules = []
    try:
        for page in count(1):
            listed = github.rest("GET", f"rules/branches/{quote(branch)}", per_page=_PAGE, page=page) or []
            rules += [Rule(rule["type"], rule["ruleset_id"]) for rule in listed]
            if len(listed) < _PAGE:
                break
    except Declined as declined:
        if "Upgrade to GitHub" not in declined.said:  # that plan has no rules at all
            raise
    variables = {**github.owner_and_name, "ref": f"refs/heads/{branch}"}
    classic = (github.query(_CLASSIC, variables)["repository"]["ref"] or {}).get("refUpdateRule")
    return rules + (_as_rules(classic) if classic else [])


def _as_rules(classic: dict[str, Any]) -> list[Rule]:
    in_force = {
        "deletion": not classic["allowsDeletions"],
        "non_fast_forward": not classic["allowsForcePushes"],
        "required_signatures": classic["requiresSignatures"],
        "update": not classic["viewerCanPush"],
        "pull_request": classic["requiredApprovingReviewCount"],
        "required_status_checks": classic["requiredStatusCheckContexts"],
    }
    return [Rule(name, None) for name, applies in in_force.items() if applies]


def ruleset(github: GitHub, number: int) -> Ruleset:
    found = github.rest("GET", f"rulesets/{number}")
    actors = found.get("bypass_actors")
    we_bypass = found.get("current_user_can_bypass") in ("always", "exempt")
    return Ruleset(found["name"], we_bypass, None if actors is None else len(actors))
