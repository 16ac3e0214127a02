"""The GraphQL node for a repository."""

from . import graph_git, graph_issues
from .branches import Replica, branch_name
from .graph_common import actor, listing
from .messages import Refusal


def visible(request, name):
    if not (repo := request.github.visible_repo(request.token, name)):
        raise Refusal(404, f"Could not resolve to a Repository with the name '{name}'.")
    return repo


def find(request, owner, name, followRenames):
    repo = visible(request, f"{owner}/{name}")
    if not followRenames and repo.name.lower() != f"{owner}/{name}".lower():
        raise Refusal(404, f"Could not resolve to a Repository with the name '{owner}/{name}'.")
    return _repository(request, repo)


def _repository(request, repo):
    token = request.token
    owner, name = repo.name.split("/")

    def contents():
        token.require(repo, "contents")
        return Replica(request, repo)

    def refs(refPrefix, query=None, **paging):
        replica = contents()
        if not refPrefix.endswith("/"):
            raise Refusal(422, "The refPrefix must end with '/'.")
        qualified = [f"refs/heads/{branch}" for branch in replica.branches()]
        found = [
            ref for ref in qualified if ref.startswith(refPrefix) and (query or "").lower() in ref.lower()
        ]

        def node(ref):
            named = {"prefix": refPrefix, "name": ref.removeprefix(refPrefix)}
            return graph_git.ref(replica, branch_name(ref)) | named

        return listing(found, node)(**paging)

    def permission():
        if token.kind != "pat":
            return None  # the schema says so of apps, and GITHUB_TOKEN is one
        implied = "write" if token.can(repo, "contents", "write") else "read"
        return repo.collaborators.get(token.login, implied).upper()

    return {
        "__typename": "Repository",
        "id": f"R_{repo.id}",
        "databaseId": repo.id,
        "name": name,
        "nameWithOwner": repo.name,
        "owner": lambda: actor(owner) | {"__typename": "Organization"},
        "url": repo.url,
        "isFork": repo.parent is not None,
        "parent": lambda: repo.parent and _repository(request, repo.parent),
        "isEmpty": lambda: repo.empty,
        "isPrivate": repo.private,
        "visibility": "PRIVATE" if repo.private else "PUBLIC",
        "isArchived": repo.archived,
        "diskUsage": lambda: repo.kibibytes,
        "viewerPermission": permission,
        "defaultBranchRef": lambda: graph_git.ref(contents(), repo.default_branch),
        "ref": lambda qualifiedName: graph_git.ref(contents(), branch_name(qualifiedName)),
        "refs": refs,
        "object": lambda **which: graph_git.lookup(contents(), **which),
        "issue": lambda number: graph_issues.find(request, repo, number, "Issue"),
        "pullRequest": lambda number: graph_issues.find(request, repo, number, "PullRequest"),
        "issueOrPullRequest": lambda number: graph_issues.find(request, repo, number),
    }
