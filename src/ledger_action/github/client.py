"""One request at a time to one repository: GraphQL by gql, REST by PyGithub.

Neither library may retry or sleep by itself, since a repeated write is a doubled write. Each is
imported on first use. A call returns, or raises `Transient`, `Throttled` or `Declined`.
"""

import json
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ledger_action import credentials
from ledger_action.errors import UsageError
from ledger_action.github import failures
from ledger_action.github.context import Context
from ledger_action.github.failures import GraphQLError, Transient

if TYPE_CHECKING:
    import requests
    from github.Requester import Requester
    from gql.transport.requests import RequestsHTTPTransport

_USER_AGENT = "ledger-action"
_MAX_REQUEST_SECONDS = 30  # GitHub itself gives up after ten


@dataclass(frozen=True)
class Reply:
    """A GraphQL answer, which can hold data and errors at once."""

    data: dict[str, Any]
    errors: list[GraphQLError]


class GitHub:
    def __init__(self, context: Context, repository: str, token: str | None, timeout: float) -> None:
        token = (token or context.token or "").strip()
        credentials.protect(token)
        if not token:
            message = (
                "GitHub needs a token: set GITHUB_TOKEN or GH_TOKEN. To work without one, use --local PATH."
            )
            raise UsageError("missing_token", message)
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("invalid_option", "The token holds a space or another character that none has.")
        self.context = context
        self.hosts = context.hosts
        self.repository = repository  # a read corrects its letter case, and follows a rename
        self._token = token
        self._seconds = int(max(1, min(timeout, _MAX_REQUEST_SECONDS)))
        self._rest_lock = threading.Lock()  # PyGithub keeps a request's state on its connection

    @property
    def owner_and_name(self) -> dict[str, str]:
        owner, _, name = self.repository.partition("/")
        return {"owner": owner, "name": name}

    @property
    def git_authorization(self) -> str:
        return f"AUTHORIZATION: basic {credentials.basic_auth(self._token)}"

    def query(self, text: str, variables: Mapping[str, Any]) -> dict[str, Any]:
        """Send a query or mutation for which any error is a failure."""
        reply = self.graphql(text, variables)
        if reply.errors or not reply.data:
            raise self.failure(reply.errors)
        return reply.data

    def graphql(self, text: str, variables: Mapping[str, Any]) -> Reply:
        from gql import GraphQLRequest
        from gql.transport.exceptions import TransportError

        # gql drops the status of a reply that has GraphQL errors, so keep the response itself.
        responses: list[requests.Response] = []
        hooks = {"response": lambda response, **_: responses.append(response)}
        request = GraphQLRequest(text, variable_values=dict(variables))
        result = broken = None
        try:
            # requests would repeat a redirected POST as a GET, or with the login of ~/.netrc.
            result = self._transport.execute(request, extra_args={"hooks": hooks, "allow_redirects": False})
        except (TransportError, TypeError, AttributeError) as error:  # gql takes any JSON for an object
            broken = _network_failure(error.__cause__ or error)
        if not responses or (broken and responses[-1].status_code == 200):
            raise broken or Transient("an empty reply")
        status = responses[-1].status_code
        headers = {name.lower(): value for name, value in responses[-1].headers.items()}
        if result is None or status != 200:
            raise self._http_failure(status, headers, _message_in(_body_of(responses[-1])))
        data = result.data if isinstance(result.data, dict) else {}
        listed: list[Any] = result.errors if isinstance(result.errors, list) else []
        errors = [error for error in listed if isinstance(error, dict)]
        # A mutation that has a result was applied, and must not look as if it had been turned away.
        applied = text.lstrip().startswith("mutation") and any(data.values())
        if not applied and (limited := failures.rate_limit_in(errors, headers)):
            raise limited
        return Reply(data, errors)

    def failure(self, errors: list[GraphQLError]) -> Exception:
        return failures.graphql_failure(errors, from_fork=self.context.token_is_a_forks)

    def rest(self, method: str, path: str, body: Any = None, **parameters: Any) -> Any:
        """`path` is below this repository, unless it starts with a slash."""
        url = path if path.startswith("/") else f"/repos/{self.repository}/{path}".rstrip("/")
        status, headers, text = self._exchange(method, url, body, parameters)
        # A renamed repository answers a write with 307. PyGithub follows only the 301 of a read.
        if status == 307 and (moved := headers.get("location", "")).startswith(f"{self.hosts.api}/"):
            status, headers, text = self._exchange(method, moved.removeprefix(self.hosts.api), body, {})
        answer = _parsed(text)
        if status >= 300:
            raise self._http_failure(status, headers, _message_in(answer))
        if text and answer is None:
            raise Transient("a reply that is not JSON")
        return answer

    def _exchange(
        self, method: str, url: str, body: Any, parameters: dict[str, Any]
    ) -> tuple[int, dict[str, Any], str]:
        """PyGithub's checked call would pass a redirect, or a proxy's page, as a success."""
        failure: Exception
        try:
            with self._rest_lock:
                return self._requester.requestJson(method, url, parameters or None, input=body)
        except (OSError, ValueError) as error:  # all of requests' errors
            failure = _network_failure(error)
        except RuntimeError:  # a 301 in a circle, or to another host
            failure = self._http_failure(301, {"location": "another address"}, "")
        raise failure  # outside the handler, so that no traceback quotes the reply

    def _http_failure(self, status: int, headers: Mapping[str, str], said: str) -> Exception:
        return failures.http_failure(status, headers, said, from_fork=self.context.token_is_a_forks)

    @cached_property
    def _transport(self) -> "RequestsHTTPTransport":
        from gql.transport.requests import RequestsHTTPTransport

        def authorize(request: "requests.PreparedRequest") -> "requests.PreparedRequest":
            request.headers["Authorization"] = f"Bearer {self._token}"
            return request

        auth: Any = authorize  # as `auth`, not as a header, which ~/.netrc would override
        transport = RequestsHTTPTransport(
            self.hosts.graphql, headers={"User-Agent": _USER_AGENT}, auth=auth, timeout=self._seconds
        )
        transport.connect()  # type: ignore[no-untyped-call]
        return transport

    @cached_property
    def _requester(self) -> "Requester":
        from github import Auth, Github

        return Github(
            auth=Auth.Token(self._token),
            base_url=self.hosts.api,
            user_agent=_USER_AGENT,
            timeout=self._seconds,
            retry=None,
            lazy=True,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester


def _network_failure(error: BaseException) -> Transient:
    """Name the innermost cause, such as "Connection refused", and not the wrappers around it."""
    while (inner := error.__cause__ or error.__context__) is not None:
        error = inner
    return Transient(getattr(error, "strerror", None) or type(error).__name__)


def _body_of(response: "requests.Response") -> Any:
    try:
        return _parsed(response.text)
    except (OSError, RuntimeError):  # it broke off, so the status is all that we have
        return None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _message_in(body: Any) -> str:
    try:
        return str(body.get("message") or body["errors"][0]["message"])
    except (LookupError, AttributeError, TypeError):
        return ""
