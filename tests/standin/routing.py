"""REST plumbing: routes, repository look-up, permissions and paging."""

import re
from urllib.parse import quote, urlencode

from .messages import Refusal, Reply, json_reply

_ROUTES = []


def route(method, pattern, scope="metadata"):
    """Register a handler. A pattern with no leading slash lies under a repository, which the handler gets."""

    def register(handler):
        _ROUTES.append((method, re.compile(pattern), scope, handler))
        return handler

    return register


def answer(request):
    under = re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))/?(.*)", request.path)
    for method, pattern, scope, handler in _ROUTES:
        if method == request.method and (match := pattern.fullmatch(under[3] if under else request.path)):
            if not under:
                return _reply(request, handler(request, *match.groups()))
            repo = need(request.github.visible_repo(request.token, under[1] or under[2]))
            if under[1] and under[1].lower() != repo.name.lower():
                return _moved(
                    request, f"{request.api_url}/repositories/{repo.id}/{quote(under[3])}".rstrip("/")
                )
            if scope:
                request.token.require(repo, scope, "write" if request.write else "read")
            return _reply(request, handler(request, repo, *match.groups()))
    raise NotImplementedError(f"the REST call {request.label}")


def need(value, message="Not Found"):
    if value is None:
        raise Refusal(404, message)
    return value


def api_url(request, repo, path=""):
    return f"{request.api_url}/repos/{repo.name}/{path}".rstrip("/")


def paged(request, items, key=None):
    """One page, as a list, or under `key` beside `total_count`."""
    size, page = min(int(request.params.get("per_page", 30)), 100), int(request.params.get("page", 1))
    last = max(1, -(-len(items) // size))
    links = {"next": page + 1, "last": last} if page < last else {}
    links |= {"prev": page - 1, "first": 1} if page > 1 else {}
    url = request.api_url + quote(request.path)
    link = ", ".join(
        f'<{url}?{urlencode(request.params | {"page": n})}>; rel="{rel}"' for rel, n in links.items()
    )
    shown = items[(page - 1) * size : page * size]
    document = {"total_count": len(items), key: shown} if key else shown
    return json_reply(document, headers={"link": link} if link else None)


def _moved(request, url):
    url += f"?{urlencode(request.params)}" if request.params else ""
    return json_reply(
        {"message": "Moved Permanently", "url": url}, 307 if request.write else 301, {"location": url}
    )


def _reply(request, result):
    if result is None:
        return Reply(204)
    return (
        result if isinstance(result, Reply) else json_reply(result, 201 if request.method == "POST" else 200)
    )
