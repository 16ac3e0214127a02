"""One repository: its state, and the helpers with which tests arrange and inspect it.

The helpers act as an administrator would: no rule, permission or fault applies, and no request is logged.
"""

import functools
import shutil
import time
from dataclasses import dataclass
from typing import NamedTuple

from . import rules
from .accounts import ACTIONS_BOT, login_of
from .issues import Issue
from .messages import timestamp
from .objects import DIRECTORY, FILE, SUBMODULE, Objects, signature_state


class Commit(NamedTuple):
    oid: str
    message: str
    parents: list
    author: str | None
    signed: bool


@dataclass
class Activity:
    type: str
    branch: str
    before: str | None
    after: str | None
    actor: str
    at: float
    landed: float  # on the clock of `Request.started`


def _locked(method):
    @functools.wraps(method)
    def locked(self, *args, **kwargs):
        with self.lock:
            return method(self, *args, **kwargs)

    return locked


class Repo:
    def __init__(self, github, name, private, default_branch):
        self.github, self.lock = github, github.lock
        self.id = next(github.ids)
        self.name, self.private, self.default_branch = name, private, default_branch
        self.path = github.directory / f"{self.id}.git"
        self.objects = Objects(self.path)
        self.objects.git.set_head(f"refs/heads/{default_branch}")
        self.parent = None
        self.archived = False
        self.free_plan = False  # if also private, the rules API answers 403
        self.disk_usage = None  # KiB; None measures the directory
        self.collaborators = {}  # login: "admin", "maintain", "write", "triage" or "read"
        self.associations = {}  # login: author_association
        self.blocked_secrets = []  # texts that push protection refuses
        self.activity, self.rulesets, self.caches, self.artifacts = [], [], [], []
        self.protections, self.issues, self.run_attempts = {}, {}, {}

    def __repr__(self):
        return f"<Repo {self.name}>"

    @property
    def url(self):
        """The web address, which Git can clone too."""
        return f"{self.github.url}/{self.name}"

    @property
    def empty(self):
        return not self.head(self.default_branch) and not self.branches()

    @property
    def kibibytes(self):
        if self.disk_usage is not None:
            return self.disk_usage
        return sum(file.stat().st_size for file in self.path.glob("objects/*/*")) // 1024

    def association(self, login):
        return self.associations.get(login, "COLLABORATOR" if login in self.collaborators else "NONE")

    @_locked
    def branches(self):
        return sorted(self.objects.git.branches.local)

    @_locked
    def head(self, branch):
        """The branch's commit id, or None."""
        try:
            return str(self.objects.git.lookup_reference(f"refs/heads/{branch}").target)
        except (KeyError, ValueError):
            return None

    @_locked
    def files(self, revision):
        """`{path: bytes}` at a branch or commit; `{}` if there is no such branch."""
        tree = self._tree(revision)
        entries = self.objects.walk(tree) if tree else []
        return {path: self.objects.git[e.oid].data for path, e in entries if e.type == "blob"}

    @_locked
    def read(self, revision, path):
        """One file's bytes, or None."""
        tree = self._tree(revision)
        entry = tree and self.objects.find(tree, path)
        return self.objects.git[entry.oid].data if entry and entry.type == "blob" else None

    @_locked
    def commits(self, branch):
        """The branch's history, newest first."""
        head = self.head(branch)
        return [
            Commit(
                str(commit.id),
                commit.message,
                [str(parent) for parent in commit.parent_ids],
                login_of(commit.author.email),
                signature_state(commit) == "VALID",
            )
            for commit in (self.objects.history(head) if head else [])
        ]

    @_locked
    def commit(
        self, branch, files, message="Edit files", *, author=ACTIONS_BOT, signed=True, parents=None, at=None
    ):
        """Commit `{path: text, bytes, None to delete, or (mode, content)}`, and return the commit's id.

        A missing branch starts as an orphan. `signed` may also be a state, such as "UNKNOWN_KEY".
        """
        if parents is None:
            parents = [head] if (head := self.head(branch)) else []
        base = self.objects.tree_of(parents[0]) if parents else None
        tree = self.objects.write_tree(base, {path: _change(value) for path, value in files.items()})
        when = self.github.now() if at is None else at
        signature = "VALID" if signed is True else signed
        oid = self.objects.write_commit(tree, parents, message, author, when, signature)
        self.force_push(branch, oid, author)
        return oid

    @_locked
    def force_push(self, branch, oid, actor="octocat"):
        """Point the branch at any commit. Every move of a branch ends here, and is logged as what it is."""
        before, name = self.head(branch), f"refs/heads/{branch}"
        if oid is None:
            kind = "branch_deletion"
            self.objects.git.references.delete(name)
        else:
            kind = "force_push" if self.rewinds(before, oid) else "push" if before else "branch_creation"
            self.objects.git.references.create(name, oid, force=True)
        self.activity.append(
            Activity(kind, branch, before, oid, actor, self.github.now(), time.perf_counter())
        )

    def delete_branch(self, branch, actor="octocat"):
        self.force_push(branch, None, actor)

    def rewinds(self, before, after):
        git = self.objects.git
        if not before or not after or before in [after, *map(str, git[after].parent_ids)]:
            return False
        return not git.descendant_of(after, before)

    def rename(self, name):
        """Rename or transfer. The old name goes on resolving."""
        self.name = name
        self.github.repos[name.lower()] = self

    @_locked
    def fork(self, name):
        fork = self.github.create_repo(
            name, empty=True, private=self.private, default_branch=self.default_branch
        )
        fork.parent = self
        shutil.copytree(self.path / "objects", fork.path / "objects", dirs_exist_ok=True)
        for branch in self.branches():
            fork.objects.git.references.create(f"refs/heads/{branch}", self.head(branch))
        return fork

    def add_ruleset(self, pattern, *types, name="rules", exclude=(), enforcement="active", bypass=()):
        """Each rule is a type, or `{"type": ..., "parameters": ...}`. `bypass` lists logins."""
        listed = [{"type": rule} if isinstance(rule, str) else rule for rule in types]
        if unknown := {rule["type"] for rule in listed} - rules.RULES.keys():
            raise NotImplementedError(f"rule types {unknown}")
        include = [pattern] if isinstance(pattern, str) else pattern
        ruleset = rules.Ruleset(next(self.github.ids), name, listed, include, exclude, enforcement, bypass)
        self.rulesets.append(ruleset)
        return ruleset

    def protect(self, pattern, *types):
        """Classic protection: no deletion, no force push, and the given rule types."""
        self.protections[pattern] = ["deletion", "non_fast_forward", *types]

    def add_issue(self, number=None, author="octocat", **fields):
        issue = Issue(self, number or max(self.issues, default=0) + 1, author, **fields)
        self.issues[issue.number] = self.github.nodes[issue.node_id] = issue
        return issue

    def add_pull(self, number=None, author="octocat", *, from_fork=False, **fields):
        return self.add_issue(number, author, is_pull=True, from_fork=from_fork, **fields)

    def set_run(self, run_id, attempt=1, status="in_progress", *, at=None, **fields):
        """Create or update an attempt of a workflow run. `at` is its `updated_at`, in epoch seconds."""
        self.run_attempts[int(run_id), int(attempt)] = {
            "id": int(run_id),
            "run_attempt": int(attempt),
            "status": status,
            "conclusion": "success" if status == "completed" else None,
            "updated_at": self._time(at),
            "html_url": f"{self.url}/actions/runs/{run_id}",
            **fields,
        }

    def add_cache(self, key, ref="refs/heads/main", *, at=None, **fields):
        cache = {"id": next(self.github.ids), "key": key, "ref": ref, "version": "1", "size_in_bytes": 1024}
        self.caches.append(cache | dict.fromkeys(["created_at", "last_accessed_at"], self._time(at)) | fields)
        return self.caches[-1]

    def add_artifact(self, name, run_id, *, at=None, days=90, **fields):
        created = self.github.now() if at is None else at
        expires = created + days * 86_400
        artifact = {
            "id": next(self.github.ids),
            "name": name,
            "size_in_bytes": 1024,
            "workflow_run": {"id": int(run_id)},
            "created_at": timestamp(created),
            "expires_at": timestamp(expires),
            "expired": expires <= self.github.now(),
        }
        self.artifacts.append(artifact | fields)
        return self.artifacts[-1]

    def _time(self, at):
        return timestamp(self.github.now() if at is None else at)

    def _tree(self, revision):
        commit = self.objects.get(self.head(revision) or revision)
        return commit and str(commit.tree_id)


def _change(value):
    if value is None:
        return None
    mode, content = value if isinstance(value, tuple) else (FILE, value)
    is_text = isinstance(content, str) and mode not in (SUBMODULE, DIRECTORY)
    return mode, content.encode() if is_text else content
