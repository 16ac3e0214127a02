"""Accounts, and what their tokens may do."""

import base64
import secrets
import zlib
from dataclasses import dataclass

from .messages import Refusal

ACTIONS_BOT = "github-actions[bot]"
DEFAULT_LOGINS = {"actions": ACTIONS_BOT, "app": "octo-app[bot]", "pat": "octocat"}
WRITE_ALL = dict.fromkeys(["actions", "contents", "issues", "pull_requests"], "write")
_KNOWN_IDS = {ACTIONS_BOT: 41898282, "ghost": 10137, "octocat": 583231}


def account(login):
    """An account as REST shows it. Ids follow from logins, so they are the same in every test."""
    number = _KNOWN_IDS.get(login) or zlib.crc32(login.lower().encode()) % 10**8
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"login": login, "id": number, "node_id": f"U_{number}", "type": kind}


def email(login):
    return f"{account(login)['id']}+{login}@users.noreply.github.com"


def login_of(address):
    local, _, host = address.partition("@")
    return local.partition("+")[2] if host == "users.noreply.github.com" else None


@dataclass(eq=False)
class Token:
    kind: str
    login: str | None
    permissions: dict
    only: object = None  # the one repository that it was issued for, if any

    def level(self, repo, scope):
        if self.kind == "anonymous" or self.only not in (None, repo):
            granted = "none"
        else:
            granted = self.permissions.get(scope, "read" if scope == "metadata" else "none")
        return "read" if granted == "none" and not repo.private else granted

    def can(self, repo, scope, level="read"):
        return self.level(repo, scope) in (level, "write")

    def require(self, repo, scope, level="read"):
        if not self.can(repo, scope, level):
            raise self.forbidden()
        if level == "write" and repo.archived:
            raise Refusal(403, "Repository was archived so is read-only.")

    def forbidden(self):
        if self.kind == "anonymous":
            return Refusal(401, "Requires authentication")
        holder = "personal access token" if self.kind == "pat" else "integration"
        return Refusal(403, f"Resource not accessible by {holder}")


ANONYMOUS = Token("anonymous", None, {})


def new_secret(kind):
    if kind == "pat":
        return f"ghp_{secrets.token_hex(18)}"
    return "ghs_15368_" + ".".join(secrets.token_urlsafe(size) for size in (27, 288, 64))


def presented_secret(authorization):
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value
    user, _, password = base64.b64decode(value).decode().partition(":")
    return password or user
