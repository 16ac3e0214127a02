"""A stand-in for GitHub on loopback: GraphQL (GitHub's own schema), REST and Git, over bare repositories.

It models GitHub's documentation and public reports, and was never compared with GitHub itself. Where those
are unsure, it behaves the less convenient way. A field or route that it lacks answers 400 and fails the test.

    from tests.standin import faults

    def test_a_lost_reply(github, repo):    # fixtures; `repo` is octo-org/widgets, private, with `main`
        github.inject(faults.fail("502", landed=True), on="mutation")
        run_the_tool(env=github.env(repo))
        assert list(repo.files("ledger")) == ["record.json"]
        assert [request.kind for request in github.log] == ["read", "mutation", "read"]

Without pytest: `with GitHub(directory) as github: repo = github.create_repo("octo-org/widgets")`.
The first use fetches the schema with npm; `schema.download()` does so ahead of time.

Server
    github.env(repo, token=None, enterprise=False)
                                        GITHUB_API_URL, _GRAPHQL_URL, _SERVER_URL, _REPOSITORY and _TOKEN
    github.url, .api_url, .graphql_url, .default_token
    github.create_repo(name, empty=False, private=True, default_branch="main")
    github.token()                      a GITHUB_TOKEN: writes contents, actions, issues and pull_requests
    github.token(contents="read")       the named scopes only (also: workflows, administration)
    github.token("app"), .token("pat", login="ann"), .token(only=repo); any other string is a bad token
    github.now = lambda: 1_800_000_000  the clock of commits, comments and quotas
    github.latency = MODEL_LATENCY      or Latency(read, write, commit); the effect comes after the wait
    github.quota = Quota()              enforce rate limits, per token (off by default)
    github.missing_users.add("nobody")  any other login exists, with the id `accounts.account(login)["id"]`

Repository (no rule or fault applies to these helpers, and they are not in the request log)
    repo.commit(branch, {"a": "text", "b": b"bytes", "gone": None, "link": (SYMLINK, "a")}, message,
                author=, signed=True, parents=, at=) -> oid         a new branch is an orphan; fast in bulk
    repo.head(branch), .branches(), .files(branch or oid) -> {path: bytes}, .read(branch or oid, path)
    repo.commits(branch) -> [Commit(oid, message, parents, author, signed)], newest first
    repo.force_push(branch, oid), .delete_branch(branch), .rename("owner/name"), .fork("owner/name")
    repo.add_ruleset("ledger*", "deletion", "required_signatures", bypass=[login])
    repo.protect(branch, "pull_request")                            classic protection
    repo.add_issue(number, author), .add_pull(number, author, from_fork=False) -> issue
    issue.comment(body, author) -> comment; issue.comments; comment.body, .edit(body, editor), .delete()
    repo.set_run(run_id, attempt, "completed", at=), .add_cache(key, ref, at=), .add_artifact(name, run_id)
    repo.collaborators["ann"] = "write"; .associations["bob"] = "CONTRIBUTOR"; .blocked_secrets.append(text)
    repo.private, .archived, .free_plan, .disk_usage (settable); .name, .id, .url, .path, .activity, .caches

Request log
    github.log                          every request, in order of arrival; `.clear()` it after arranging
    github.requests(on)                 those that match
    request.kind, .write, .label, .status (0: dropped), .errors (GraphQL types), .up, .down, .fault, .json

    `on` is a kind ("read" for a GraphQL query, "mutation", "rest", "git"), a group ("graphql", "api",
    "write"), a part of the label ("createCommitOnBranch", "/git/refs", "upload-pack"), or a predicate.

Faults
    github.inject(fault, on)                    the next matching request; the result has `.hits`, `.stop()`
    github.inject(fault, on, nth=3, times=2)    the third and fourth from now; `times=None` never stops
    github.inject(faults.transient(), chance=0.2, seed=7)           at random, any of a list
    github.heal()                               removes them all

    faults.fail(shape, landed=False)    FAILURES: "502" "504" "499" "408" "html" "typeless" "drop" ...
    faults.late(shape, after=None)      a write fails, then lands on its `.release()` or `after` requests
    faults.race(shape)                  RACES: "stale_data" "is_at" "ref_is_at" "unknown_head" ...
    faults.stale(behind=1)              misses the newest updates: an old head, no new branch, oid or comment
    faults.rate_limit(shape, seconds=1) RATE_LIMITS: "primary_403" "secondary_403" "rate_limited" ...
    faults.partial(field), .entries_with_text(), .hang(seconds), .refuse(message, status=422, type=None)
    faults.hook(before=, after=)        calls `function(request)` around the effect, to kill or to commit

    A fault passes over requests that it does not fit, as `race` does reads. Real races need no fault: a head
    that moved before the mutation arrived gives STALE_DATA, one that moved during it FORBIDDEN "is at".

Easily missed: `viewerPermission` is null for app tokens. REST answers a repository's old name with 301, or
307 for a write. A PAT's REST commit is unsigned. A new REST tree takes 200 entries. Text that is not UTF-8
comes back altered. `Commit.message` loses its last newline. Comment ids exceed 32 bits. A blob over 10 MiB
is null in GraphQL. Git fetches are never stale.

Tests reach loopback only. The fixture `registry_env` is the environment for a child that installs packages.
"""

from . import accounts, faults, schema
from .accounts import ACTIONS_BOT
from .hub import GitHub
from .limits import MODEL_LATENCY, Latency, Quota
from .objects import EXECUTABLE, SUBMODULE, SYMLINK
from .repository import Repo

__all__ = [
    "ACTIONS_BOT",
    "EXECUTABLE",
    "MODEL_LATENCY",
    "SUBMODULE",
    "SYMLINK",
    "GitHub",
    "Latency",
    "Quota",
    "Repo",
    "accounts",
    "faults",
    "schema",
]
