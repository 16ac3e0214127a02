"""GraphQL shapes that several types share."""

from itertools import islice

from .accounts import account
from .messages import Refusal


def actor(login):
    if not login:
        return None
    user = account(login)
    return {
        "__typename": user["type"],
        "login": login.removesuffix("[bot]"),  # unlike REST and `viewer`
        "id": user["node_id"],
        "databaseId": user["id"],
    }


def connection(items, node, first=None, last=None, after=None, before=None):
    """One page of `items()`, which yields `(position, item)` in rising position and is read lazily."""

    def page():
        size = last if first is None else first
        if size is None:
            message = "You must provide a `first` or `last` value to properly paginate the connection."
            raise Refusal(200, message, "MISSING_PAGINATION_BOUNDARIES")
        if not 0 <= size <= 100:
            message = f"Requesting {size} records on the connection exceeds the limit of 100 records."
            raise Refusal(200, message, "EXCESSIVE_PAGINATION")
        low, high = _position(after, -1), _position(before, float("inf"))
        inside = (pair for pair in items() if low < pair[0] < high)
        if first is not None:
            found = list(islice(inside, first + 1))
            return found[:first], after is not None, len(found) > first
        found = list(inside)
        return found[max(0, len(found) - last) :], len(found) > last, before is not None

    def page_info():
        found, has_previous, has_next = page()
        return {
            "hasPreviousPage": has_previous,
            "hasNextPage": has_next,
            "startCursor": _cursor(found[0][0]) if found else None,
            "endCursor": _cursor(found[-1][0]) if found else None,
        }

    return {
        "nodes": lambda: [node(item) for _, item in page()[0]],
        "edges": lambda: [{"cursor": _cursor(position), "node": node(item)} for position, item in page()[0]],
        "pageInfo": page_info,
        "totalCount": lambda: sum(1 for _ in items()),
    }


def listing(items, node):
    """A connection field over a list."""
    return lambda **paging: connection(lambda: enumerate(items), node, **paging)


def _cursor(position):
    return f"cursor:{position}"


def _position(cursor, default):
    if cursor is None:
        return default
    if not cursor.removeprefix("cursor:").isdigit():
        raise Refusal(200, f"`{cursor}` does not appear to be a valid cursor.", "INVALID_CURSOR_ARGUMENTS")
    return int(cursor.removeprefix("cursor:"))
