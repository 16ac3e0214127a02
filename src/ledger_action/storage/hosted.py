"""A store on GitHub. Commits are made by `createCommitOnBranch`, so GitHub signs them."""

import base64
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ledger_action.errors import Refused, quoted
from ledger_action.github.client import GitHub
from ledger_action.github.failures import Declined, RaceLost, Transient, refusal
from ledger_action.records.canonical import parse_time
from ledger_action.storage import github_reads, github_trees
from ledger_action.storage.git import GitError, GitRepository
from ledger_action.storage.store import Change, Commit, Snapshot, Want

_COMMIT = """
mutation Commit($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { oid } } }
"""
_HISTORY = """
query History(
  $owner: String!, $name: String!, $head: GitObjectID!, $first: Int!, $after: String, $path: String
) {
  repository(owner: $owner, name: $name) { object(oid: $head) { ... on Commit {
    history(first: $first, after: $after, path: $path) {
      nodes { oid message committedDate } pageInfo { hasNextPage endCursor }
    }
  } } }
}
"""
_NAME = (
    "query Name($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { nameWithOwner } }"
)

# Our commit is usually among the last few. The limit keeps a stale head from costing its whole history.
_HISTORY_PAGES = (10, *[100] * 10)
_COMPARED_FILES = 250  # a comparison is cut silently at 250 commits and 300 files, and each commit adds one


class GitHubStore:
    lags = True

    def __init__(self, github: GitHub) -> None:
        self.github = github

    def read(self, wants: Mapping[str, Want]) -> dict[str, Snapshot]:
        reader = github_trees if any(want.tree for want in wants.values()) else github_reads
        return dict(reader.read(self.github, wants))

    def commit(self, branch: str, head: str, change: Change) -> str:
        headline, _, body = change.message.partition("\n\n")
        files = change.files.items()
        mutation = {
            "branch": {"repositoryNameWithOwner": self.github.repository, "branchName": branch},
            "expectedHeadOid": head,
            "message": {"headline": headline, "body": body},
            "fileChanges": {
                "additions": [
                    {"path": path, "contents": base64.b64encode(content).decode()}
                    for path, content in files
                    if content is not None
                ],
                "deletions": [{"path": path} for path, content in files if content is None],
            },
        }
        reply = self.github.graphql(_COMMIT, {"input": mutation})
        if (result := reply.data.get("createCommitOnBranch")) is None:
            raise self.github.failure(reply.errors)
        if not result.get("commit"):  # it was accepted, so whatever the errors say, it may be there
            raise Transient("GitHub did not name the new commit")
        return str(result["commit"]["oid"])

    def create(self, branch: str, change: Change) -> str:
        """The mutation needs a parent. REST makes the root, and signs it if no author is named."""
        entries = [
            {"path": path, "mode": "100644", "type": "blob", "content": (content or b"").decode()}
            for path, content in change.files.items()
        ]
        try:
            tree = self._post("git/trees", {"tree": entries})["sha"]
            root = self._post("git/commits", {"message": change.message, "tree": tree, "parents": []})["sha"]
            self._post("git/refs", {"ref": f"refs/heads/{branch}", "sha": root})
        except Declined as declined:
            if declined.status != 422 or declined.code != "github_refused":
                raise
            if "already exists" in declined.said:
                raise RaceLost from None
            # "Reference update failed" can be a race, a passing fault, a rule or a clash of names.
            self._refuse_a_clash(branch)
            advice = "a rule may be in the way"
            raise Transient(f"could not create {quoted(branch)}, {quoted(declined.said)}; {advice}") from None
        return str(root)

    def was_deleted(self, branch: str) -> bool:
        try:
            ref = f"refs/heads/{branch}"
            return bool(
                self.github.rest("GET", "activity", ref=ref, activity_type="branch_deletion", per_page=1)
            )
        except Declined as declined:
            if declined.status in (404, 409):  # an older Enterprise Server, or an empty repository
                return False
            raise

    def child_of(self, parent: str, head: str) -> Commit | None:
        child = cursor = None
        for size in _HISTORY_PAGES:
            page = self._history(head, first=size, after=cursor)
            for node in page["nodes"]:
                if node["oid"] == parent:
                    return child
                child = Commit(node["oid"], node["message"])
            if not page["pageInfo"]["hasNextPage"]:
                break
            cursor = page["pageInfo"]["endCursor"]
        return None

    def changed_at(self, head: str, path: str) -> datetime | None:
        nodes = self._history(head, first=1, path=path)["nodes"]
        return parse_time(nodes[0]["committedDate"]) if nodes else None

    def added_since(self, branch: str, commit: str) -> tuple[str, list[str]] | None:
        try:
            found = self.github.rest("GET", f"compare/{commit}...{quote(branch)}")
        except Declined:
            return None
        if found["status"] == "identical":
            return commit, []
        files = found.get("files") or []
        if found["status"] != "ahead" or not 0 < len(files) < _COMPARED_FILES:
            return None
        # A new record can look like a copy of the one before it.
        only_added = all(file["status"] in ("added", "copied") for file in files)
        return (found["commits"][-1]["sha"], [file["filename"] for file in files]) if only_added else None

    def current_name(self, repository: str) -> str | None:
        owner, _, name = repository.partition("/")
        try:
            return str(
                self.github.query(_NAME, {"owner": owner, "name": name})["repository"]["nameWithOwner"]
            )
        except Declined:
            return None

    @contextmanager
    def mirror(self, branches: Iterable[str], *, history: bool) -> Iterator[GitRepository]:
        with tempfile.TemporaryDirectory(prefix="ledger-", ignore_cleanup_errors=True) as directory:
            git = GitRepository(Path(directory))
            git.init()
            self._fetch(git, branches, history=history)
            yield git

    def permalink(self, commit: str, path: str | None = None) -> str | None:
        home = f"{self.github.hosts.server}/{self.github.repository}"
        return f"{home}/blob/{commit}/{quote(path, errors='replace')}" if path else f"{home}/commit/{commit}"

    def _refuse_a_clash(self, branch: str) -> None:
        for ref in (
            self.github.rest("GET", f"git/matching-refs/heads/{quote(branch.partition('/')[0])}") or ()
        ):
            other = ref["ref"].removeprefix("refs/heads/")
            if other.startswith(f"{branch}/") or branch.startswith(f"{other}/"):
                message = f"Git cannot have a branch {quoted(branch)} beside {quoted(other)}."
                raise Refused("github_refused", f"{message} Choose another name.")

    def _post(self, path: str, body: Any) -> Any:
        if not (created := self.github.rest("POST", path, body)):
            raise Transient("an empty reply")
        return created

    def _history(self, head: str, **arguments: Any) -> Any:
        data = self.github.query(_HISTORY, {**self.github.owner_and_name, "head": head, **arguments})
        if (commit := data["repository"]["object"]) is None:
            raise Transient("GitHub does not show a commit that it has")
        return commit["history"]

    def _fetch(self, git: GitRepository, branches: Iterable[str], *, history: bool) -> None:
        server = self.github.hosts.server
        settings = (
            (f"http.{server}/.extraHeader", ""),  # drops a header that the caller has configured
            (f"http.{server}/.extraHeader", self.github.git_authorization),
            ("credential.helper", ""),
            ("fetch.unpackLimit", "1"),
            ("maintenance.auto", "false"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", "60"),
        )
        # Through the environment, the token is in no URL, argument or file.
        given = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(given + len(settings))}
        for number, (name, value) in enumerate(settings, given):
            env |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
        depth = () if history else ("--depth=1",)
        refs = [f"refs/heads/{branch}:refs/heads/{branch}" for branch in branches]
        try:
            git.run(
                "fetch",
                "--quiet",
                "--no-tags",
                *depth,
                f"{server}/{self.github.repository}.git",
                *refs,
                env=env,
            )
        except GitError as error:
            if re.search(
                r"error: 40[13]|Authentication failed|could not read Username|' not found", error.said
            ):
                raise refusal(403, error.said) from None
            raise Transient(quoted(error.said, 200)) from None
