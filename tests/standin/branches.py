"""Branches as clients meet them: read through a replica that may lag, and moved only within the rules."""

import re

import pygit2

from . import rules
from .messages import Refusal
from .objects import signature_state


class Replica:
    """A repository as one request sees it: without its newest `request.behind` updates."""

    def __init__(self, request, repo):
        self.request, self.repo, self.objects = request, repo, repo.objects
        self._seen = max(1, len(repo.activity) - request.behind)  # the default branch is never missed
        missed = repo.activity[self._seen :]
        self._old_heads = {update.branch: update.before for update in reversed(missed)}
        self._unknown = {update.after for update in missed}
        if missed:
            self._unknown -= {update.after for update in self.activity()}

    def activity(self):
        return self.repo.activity[: self._seen]

    def head(self, branch):
        return self._old_heads[branch] if branch in self._old_heads else self.repo.head(branch)

    def branches(self):
        return sorted(filter(self.head, {*self.repo.branches(), *self._old_heads}))

    def get(self, oid, type=None):
        found = self.objects.get(oid)
        if found is None or str(found.id) in self._unknown or type not in (None, found.type_str):
            return None
        return found

    def resolve(self, revision):
        name, suffix = re.fullmatch(r"([^~^]*)(.*)", revision, re.DOTALL).groups()
        branch = self.repo.default_branch if name == "HEAD" else branch_name(name)
        found = self.get(self.head(branch) or name)
        if found is None or not suffix:
            return found
        try:
            return self.objects.git.revparse_single(f"{found.id}{suffix}")
        except (KeyError, ValueError):
            return None


def branch_name(ref):
    return ref.removeprefix("refs/heads/")


def move(repo, token, branch, oid):
    """Move a branch to a commit (None deletes it), unless a rule or another branch is in the way."""
    before = repo.head(branch)
    if not pygit2.reference_is_valid_name(f"refs/heads/{branch}"):
        raise Refusal(422, f"refs/heads/{branch} is not a valid ref name.")
    if not before and any(
        f"{b}/".startswith(f"{branch}/") or branch.startswith(f"{b}/") for b in repo.branches()
    ):
        raise Refusal(422, "Reference update failed")
    if repo.rulesets or repo.protections or repo.blocked_secrets:
        rules.enforce(repo, branch, token.login, _describe(repo, before, oid))
    repo.force_push(branch, oid, token.login)


def _describe(repo, before, after):
    if not after:
        return rules.Update(deletes=True)
    git = repo.objects.git
    commits = repo.objects.between([before] if before else map(repo.head, repo.branches()), after)
    tree = git[after].tree
    diff = git[before].tree.diff_to_tree(tree) if before else tree.diff_to_tree(swap=True)
    written = [delta.new_file for delta in diff.deltas if delta.new_file.id in git]
    return rules.Update(
        creates=not before,
        forced=repo.rewinds(before, after),
        unsigned=any(signature_state(commit) != "VALID" for commit in commits),
        messages=[commit.message for commit in commits],
        files={file.path: git[file.id].read_raw() for file in written},
    )
