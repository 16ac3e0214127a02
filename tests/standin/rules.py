"""Rulesets, classic branch protection and push protection: which updates of a branch are refused."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from .messages import Refusal


@dataclass
class Update:
    """What the rules need to know about one move of a branch."""

    creates: bool = False
    deletes: bool = False
    forced: bool = False
    unsigned: bool = False
    messages: list = field(default_factory=list)
    files: dict = field(default_factory=dict)  # path: bytes

    @property
    def moves(self):
        return not self.creates and not self.deletes


@dataclass
class Ruleset:
    id: int
    name: str
    rules: list
    include: list
    exclude: list
    enforcement: str = "active"
    bypass: tuple = ()  # logins

    def covers(self, repo, branch):
        def listed(patterns):
            special = {"~ALL": True, "~DEFAULT_BRANCH": branch == repo.default_branch}
            return any(special.get(p) or _glob(p.removeprefix("refs/heads/"), branch) for p in patterns)

        return self.enforcement == "active" and listed(self.include) and not listed(self.exclude)


def _glob(pattern, name):
    """As in rulesets, `*` stops at a slash, and only `**/` spans folders."""
    expression = re.escape(pattern).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]*")
    return re.fullmatch(expression.replace(r"\?", "[^/]"), name) is not None


def _misses(parameters, text):
    pattern = parameters["pattern"]
    found = {
        "starts_with": text.startswith,
        "ends_with": text.endswith,
        "contains": text.__contains__,
        "regex": lambda pattern: bool(re.search(pattern, text)),
    }[parameters["operator"]](pattern)
    return found == parameters.get("negate", False)


# type: (GitHub's text, whether the update `u` breaks a rule with the parameters `p`)
RULES = {
    "creation": ("Cannot create ref due to creations being restricted.", lambda u, p: u.creates),
    "update": ("Cannot update this protected ref.", lambda u, p: u.moves),
    "deletion": ("Cannot delete this branch", lambda u, p: u.deletes),
    "non_fast_forward": ("Cannot force-push to this branch", lambda u, p: u.forced),
    "required_signatures": ("Commits must have verified signatures.", lambda u, p: u.unsigned),
    "required_linear_history": ("This branch must not contain merge commits.", lambda u, p: False),
    "pull_request": ("Changes must be made through a pull request.", lambda u, p: u.moves),
    "merge_queue": ("Changes must be made through the merge queue", lambda u, p: u.moves),
    "required_status_checks": ("Required status check is expected.", lambda u, p: not u.deletes),
    "required_deployments": ("Missing successful active deployments.", lambda u, p: u.moves),
    "workflows": ("Required workflow is not satisfied", lambda u, p: not u.deletes),
    "code_scanning": ("Waiting for Code Scanning results.", lambda u, p: u.moves),
    "commit_message_pattern": (
        "Commit message must match a given pattern",
        lambda u, p: any(_misses(p, message) for message in u.messages),
    ),
    "file_path_restriction": (
        "File path is restricted",
        lambda u, p: any(fnmatchcase(path, glob) for path in u.files for glob in p["restricted_file_paths"]),
    ),
    "file_extension_restriction": (
        "File extension is restricted",
        lambda u, p: any(f"*{PurePosixPath(f).suffix}" in p["restricted_file_extensions"] for f in u.files),
    ),
    "max_file_path_length": (
        "File path is too long",
        lambda u, p: any(len(path) > p["max_file_path_length"] for path in u.files),
    ),
    "max_file_size": (
        "File size is restricted",
        lambda u, p: any(len(data) > p["max_file_size"] * 2**20 for data in u.files.values()),
    ),
}


def active_rules(repo, branch):
    return [(each, rule) for each in repo.rulesets if each.covers(repo, branch) for rule in each.rules]


def protection(repo, branch):
    """The classic protection of a branch, as its pattern and rule types, or None."""
    return next((item for item in repo.protections.items() if _glob(item[0], branch)), None)


def enforce(repo, branch, login, update):
    rules = [rule for ruleset, rule in active_rules(repo, branch) if login not in ruleset.bypass]
    if broken := _broken(rules, update):
        raise _violation(broken)
    scan(repo, update.files.values())
    _, types = protection(repo, branch) or (None, [])
    if broken := _broken([{"type": name} for name in types], update):
        message = f"protected branch '{branch}' check failed:\n  {' '.join(broken)}"
        raise Refusal(422, message, "BRANCH_PROTECTION_RULE_VIOLATION")


def scan(repo, contents):
    if any(secret.encode() in data for secret in repo.blocked_secrets for data in contents):
        raise _violation(["Secret detected in content"])


def _broken(rules, update):
    checks = [(*RULES[rule["type"]], rule.get("parameters")) for rule in rules]
    return [text for text, breaks, parameters in checks if breaks(update, parameters)]


def _violation(texts):
    return Refusal(422, "\n\n".join(["Repository rule violations found", *texts, ""]), "FORBIDDEN")
