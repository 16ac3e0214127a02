"""REST: accounts, repositories, rules and Actions."""

from . import rules
from .accounts import account
from .messages import Refusal
from .routing import api_url, need, paged, route


@route("GET", "/user")
def viewer(request):
    if request.token.kind != "pat":
        raise request.token.forbidden()
    return user(request, request.token.login)


@route("GET", "/users/([^/]+)")
def user(request, login):
    if login in request.github.missing_users:
        raise Refusal(404, "Not Found")
    return account(login) | {"url": f"{request.api_url}/users/{login}"}


@route("GET", "")
def repository(request, repo):
    owner, name = repo.name.split("/")
    # An app's token is told that it can do nothing, whatever it can do.
    personal = request.token.kind == "pat"
    return {
        "id": repo.id,
        "node_id": f"R_{repo.id}",
        "name": name,
        "full_name": repo.name,
        "owner": account(owner) | {"type": "Organization"},
        "url": api_url(request, repo),
        "html_url": repo.url,
        "clone_url": f"{repo.url}.git",
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "archived": repo.archived,
        "fork": repo.parent is not None,
        "default_branch": repo.default_branch,
        "size": repo.kibibytes,
        "permissions": {
            "admin": personal and request.token.can(repo, "administration", "write"),
            "push": personal and request.token.can(repo, "contents", "write"),
            "pull": personal,
        },
        **({"parent": repository(request, repo.parent)} if repo.parent else {}),
    }


@route("GET", "collaborators/([^/]+)/permission")
def permission(request, repo, login):
    role = repo.collaborators.get(login, "none" if repo.private else "read")
    level = {"maintain": "write", "triage": "read"}.get(role, role)
    return {"permission": level, "role_name": role, "user": user(request, login)}


def _require_plan(repo):
    if repo.free_plan and repo.private:
        raise Refusal(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.")


@route("GET", "rules/branches/(.+)")
def branch_rules(request, repo, branch):
    _require_plan(repo)
    source = {"ruleset_source_type": "Repository", "ruleset_source": repo.name}
    active = rules.active_rules(repo, branch)
    return paged(request, [rule | source | {"ruleset_id": ruleset.id} for ruleset, rule in active])


def _ruleset_summary(repo, ruleset):
    source = {"source_type": "Repository", "source": repo.name, "target": "branch"}
    return {"id": ruleset.id, "name": ruleset.name, "enforcement": ruleset.enforcement, **source}


@route("GET", "rulesets")
def list_rulesets(request, repo):
    _require_plan(repo)
    return paged(request, [_ruleset_summary(repo, ruleset) for ruleset in repo.rulesets])


@route("GET", r"rulesets/(\d+)")
def get_ruleset(request, repo, number):
    _require_plan(repo)
    ruleset = need(next((each for each in repo.rulesets if each.id == int(number)), None))

    def qualified(patterns):
        return [each if each.startswith(("~", "refs/")) else f"refs/heads/{each}" for each in patterns]

    document = _ruleset_summary(repo, ruleset) | {
        "conditions": {
            "ref_name": {"include": qualified(ruleset.include), "exclude": qualified(ruleset.exclude)}
        },
        "rules": ruleset.rules,
        "current_user_can_bypass": "always" if request.token.login in ruleset.bypass else "never",
    }
    if request.token.can(repo, "administration", "write"):
        document["bypass_actors"] = [
            {"actor_id": account(login)["id"], "actor_type": "Integration", "bypass_mode": "always"}
            for login in ruleset.bypass
        ]
    return document


@route("POST", "rulesets", "administration")
def create_ruleset(request, repo):
    _require_plan(repo)
    body = request.json
    if any(ruleset.name == body["name"] for ruleset in repo.rulesets):
        raise Refusal(422, "Name must be unique")
    names = body["conditions"]["ref_name"]
    options = {"name": body["name"], "exclude": names["exclude"], "enforcement": body["enforcement"]}
    return get_ruleset(request, repo, repo.add_ruleset(names["include"], *body["rules"], **options).id)


@route("GET", r"actions/runs/(\d+)(?:/attempts/(\d+))?", "actions")
def run_attempt(request, repo, run_id, attempt):
    latest = max((number for run, number in repo.run_attempts if run == int(run_id)), default=0)
    found = need(repo.run_attempts.get((int(run_id), int(attempt or latest))))
    return found | {"url": api_url(request, repo, f"actions/runs/{run_id}")}


def _artifacts(request, repo):
    return [
        artifact | {"url": api_url(request, repo, f"actions/artifacts/{artifact['id']}")}
        for artifact in reversed(repo.artifacts)
    ]


@route("GET", r"actions/(?:runs/(\d+)/)?artifacts", "actions")
def list_artifacts(request, repo, run_id):
    found = [
        artifact
        for artifact in _artifacts(request, repo)
        if run_id in (None, str(artifact["workflow_run"]["id"]))
        and request.params.get("name") in (None, artifact["name"])
    ]
    return paged(request, found, "artifacts")


@route("GET", r"actions/artifacts/(\d+)", "actions")
def get_artifact(request, repo, number):
    return need(next((each for each in _artifacts(request, repo) if each["id"] == int(number)), None))


def _caches(request, repo):
    key, ref = request.params.get("key", ""), request.params.get("ref")
    return [c for c in repo.caches if c["key"].startswith(key) and ref in (None, c["ref"], c["ref"][11:])]


@route("GET", "actions/caches", "actions")
def list_caches(request, repo):
    column = request.params.get("sort", "last_accessed_at")
    descending = request.params.get("direction") != "asc"
    found = sorted(_caches(request, repo), key=lambda cache: (cache[column], cache["id"]), reverse=descending)
    return paged(request, found, "actions_caches")


@route("DELETE", r"actions/caches(?:/(\d+))?", "actions")
def delete_caches(request, repo, number):
    column, value = ("id", int(number)) if number else ("key", request.params.get("key"))
    found = need([cache for cache in _caches(request, repo) if cache[column] == value] or None)
    repo.caches[:] = [cache for cache in repo.caches if cache not in found]
    return None if number else {"total_count": len(found), "actions_caches": found}
