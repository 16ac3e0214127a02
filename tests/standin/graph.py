"""Runs GraphQL against GitHub's schema.

A node is a dict of its fields; a field that takes arguments or costs something is a function. A field or
argument that is left out is reported as a gap in the stand-in, never answered with null.
"""

import functools
from typing import NamedTuple

from graphql import FieldNode, FragmentDefinitionNode, GraphQLError, execute_sync, parse, validate
from graphql.utilities import get_operation_ast

from . import graph_commit, graph_issues, graph_repository, schema
from .graph_common import actor
from .messages import Refusal, json_reply, timestamp


class Query(NamedTuple):
    document: object = None
    errors: tuple = ()
    mutation: str | None = None  # the first field of a mutation
    fields: frozenset = frozenset()  # dotted paths, without aliases


def classify(request):
    request.kind, request.label = "read", "query"
    body = request.json
    request.query = _prepare(body.get("query") or "", body.get("operationName"))
    if request.query.mutation:
        request.kind, request.write, request.label = "mutation", True, f"mutation {request.query.mutation}"


def answer(request):
    if request.token.kind == "anonymous":
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    if request.query.errors:
        return json_reply({"errors": request.query.errors})
    body = request.json
    result = execute_sync(
        schema.load(),
        request.query.document,
        _root(request),
        context_value=request,
        variable_values=body.get("variables"),
        operation_name=body.get("operationName"),
        field_resolver=_resolve,
    )
    if not result.errors:
        return json_reply({"data": result.data})
    errors = [_format(error) for error in result.errors]
    started = any(error.path for error in result.errors)
    return json_reply({"data": result.data, "errors": errors} if started else {"errors": errors})


@functools.lru_cache(maxsize=1024)
def _prepare(text, name):
    try:
        document = parse(text)
    except GraphQLError as error:
        return Query(errors=(error.formatted,))
    if errors := validate(schema.load(), document):
        return Query(errors=tuple(error.formatted for error in errors))
    if not (operation := get_operation_ast(document, name)):
        return Query(errors=({"message": "An operation name is required"},))
    fragments = {d.name.value: d for d in document.definitions if isinstance(d, FragmentDefinitionNode)}
    fields = list(_paths(operation, fragments, ""))
    mutation = fields[0] if operation.operation.value == "mutation" else None
    return Query(document, (), mutation, frozenset(fields))


def _paths(node, fragments, prefix):
    for child in node.selection_set.selections if node.selection_set else []:
        if isinstance(child, FieldNode):
            yield prefix + child.name.value
            yield from _paths(child, fragments, f"{prefix}{child.name.value}.")
        else:
            fragment = child if hasattr(child, "selection_set") else fragments[child.name.value]
            yield from _paths(fragment, fragments, prefix)


def _resolve(node, info, **arguments):
    if info.context.failing_field in (info.field_name, info.path.key):
        raise Refusal(200, "Resource limits for this query exceeded.", "RESOURCE_LIMITS_EXCEEDED")
    if info.field_name not in node:
        raise NotImplementedError(f"the GraphQL field {info.parent_type.name}.{info.field_name}")
    value = node[info.field_name]
    if callable(value):
        return value(**arguments)
    if arguments:
        raise NotImplementedError(f"arguments of {info.parent_type.name}.{info.field_name}")
    return value


def _format(error):
    cause = error.original_error
    if isinstance(cause, Refusal):
        return {"type": cause.type, **error.formatted}
    if error.path and not isinstance(cause, GraphQLError):
        raise cause or error
    return error.formatted


def _root(request):
    def user(login):
        if login.endswith("[bot]") or login in request.github.missing_users:
            raise Refusal(404, f"Could not resolve to a User with the login of '{login}'.")
        return actor(login)

    def rate_limit(dryRun):
        limit, used, reset = request.github.meter.reading(request)
        return {
            "cost": 1,
            "limit": limit,
            "used": used,
            "remaining": limit - used,
            "resetAt": timestamp(reset),
        }

    bind = functools.partial
    return {
        "viewer": lambda: actor(request.token.login) | {"login": request.token.login},
        "user": user,
        "rateLimit": rate_limit,
        "repository": bind(graph_repository.find, request),
        "node": bind(graph_issues.node, request),
        "createCommitOnBranch": bind(graph_commit.create_commit_on_branch, request),
        "addComment": bind(graph_issues.add_comment, request),
        "updateIssueComment": bind(graph_issues.update_comment, request),
        "deleteIssueComment": bind(graph_issues.delete_comment, request),
    }
