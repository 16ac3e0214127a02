"""What a token may do, learnt without doing it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ledger_action.github.client import GitHub
from ledger_action.github.failures import Transient

if TYPE_CHECKING:
    import requests

_SECONDS = 30
_REPOSITORY = """
query Access($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { nameWithOwner isArchived isEmpty isPrivate viewerPermission }
}
"""


@dataclass(frozen=True)
class Repository:
    name: str
    archived: bool
    empty: bool
    private: bool
    as_person: bool  # false for GITHUB_TOKEN and other app tokens


def repository(github: GitHub) -> Repository:
    found = github.query(_REPOSITORY, github.owner_and_name)["repository"]
    as_person = found["viewerPermission"] is not None
    return Repository(
        found["nameWithOwner"], found["isArchived"], found["isEmpty"], found["isPrivate"], as_person
    )


def may_push(github: GitHub) -> bool | None:
    """None if the answer says neither.

    The API does not tell an app's token its permissions. But a push opens with a GET, which Git's server
    answers only for those who may write. We send that, and no more.
    """
    import requests

    def authorize(request: "requests.PreparedRequest") -> "requests.PreparedRequest":
        name, _, value = github.git_authorization.partition(": ")
        request.headers[name] = value
        return request

    url = f"{github.hosts.server}/{github.repository}.git/info/refs?service=git-receive-pack"
    try:
        with requests.get(url, auth=authorize, timeout=_SECONDS, allow_redirects=False, stream=True) as reply:
            status, headers = reply.status_code, reply.headers
    except requests.RequestException as error:
        raise Transient(type(error).__name__) from None
    if status >= 500:
        raise Transient(f"HTTP {status}")
    if status == 200 and "git-receive-pack" in headers.get("content-type", ""):
        return True
    return False if status == 403 and "retry-after" not in headers else None
