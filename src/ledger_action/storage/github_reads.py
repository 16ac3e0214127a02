"""Read chosen paths of some branches from GitHub: normally in one query, pinned to each head.

A path is absent only if GitHub says `NOT_FOUND` for that very field. Text counts only if it hashes
to its blob id, since GitHub cuts long text and can fail on part of a query.
"""

import base64
import hashlib
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ledger_action.github.client import GitHub
from ledger_action.github.failures import Declined, Transient
from ledger_action.storage.git import MAX_BLOB_BYTES, REGULAR_FILE
from ledger_action.storage.store import UNREADABLE, Snapshot, Want, default_branch_refusal

Node = dict[str, Any]

REPOSITORY_FACTS = "nameWithOwner isFork isEmpty defaultBranchRef { name }"

_PATHS_PER_QUERY = 500
_BLOBS_PER_QUERY = 100
_FILE = "fragment File on TreeEntry { mode oid size %s }"
_TEXT = "object { ... on Blob { text } }"
_FOLDER = "fragment Folder on TreeEntry { type object { ... on Tree { entries { name ...File } } } }"


@dataclass(frozen=True)
class _Field:
    path: str
    is_folder: bool


def read(github: GitHub, wants: Mapping[str, Want]) -> dict[str, Snapshot]:
    fields = {
        branch: [_Field(p, False) for p in sorted(want.files)]
        + [_Field(p, True) for p in sorted(want.folders)]
        for branch, want in wants.items()
    }
    first = {branch: (wants[branch], paths[:_PATHS_PER_QUERY]) for branch, paths in fields.items()}
    snapshots = _read_some(github, first)
    for branch, paths in fields.items():
        head = snapshots[branch].head
        for start in range(_PATHS_PER_QUERY, len(paths) if head else 0, _PATHS_PER_QUERY):
            more = _read_some(github, {branch: (Want(at=head), paths[start : start + _PATHS_PER_QUERY])})
            snapshots[branch] = snapshots[branch].plus(more[branch])
    return snapshots


_Plan = Mapping[str, tuple[Want, list[_Field]]]


def _read_some(github: GitHub, plan: _Plan) -> dict[str, Snapshot]:
    try:
        repository = _ask(github, plan, with_text=True)
    except Transient:
        # Text is what makes a query too heavy. Ask for the names, and fetch the text in portions.
        repository = _ask(github, plan, with_text=False)
    blank = blank_snapshot(github, repository, plan)
    snapshots = {}
    for number, (branch, (_, fields)) in enumerate(plan.items()):
        if (commit := repository[f"b{number}"]) is None:
            snapshots[branch] = replace(blank, whole=True)
        else:
            snapshots[branch] = _snapshot(github, at_commit(blank, commit), commit, fields)
    return snapshots


def blank_snapshot(github: GitHub, repository: Node, branches: Container[str]) -> Snapshot:
    """What `REPOSITORY_FACTS` say, which is the same for each of the branches."""
    github.repository = repository["nameWithOwner"]
    default = (repository["defaultBranchRef"] or {}).get("name", "")
    if default in branches and not repository["isEmpty"]:
        raise default_branch_refusal(default)
    return Snapshot(None, repository=github.repository, is_fork=repository["isFork"])


def commit_facts(want: Want) -> str:
    return f"oid history(first: {want.recent}) {{ nodes {{ oid }} }}" if want.recent else "oid"


def at_commit(blank: Snapshot, commit: Node) -> Snapshot:
    """With what `commit_facts` say."""
    recent = (commit.get("history") or {}).get("nodes") or ()
    return replace(blank, head=commit["oid"], recent=tuple(node["oid"] for node in recent))


def _ask(github: GitHub, plan: _Plan, *, with_text: bool) -> Node:
    """The repository, with each branch's commit under `b<n>` and each of its paths under `p<n>`."""
    reply = github.graphql(*_query(github, plan, with_text=with_text))
    absent, failed = set(), []
    for error in reply.errors:
        path = [step for step in error.get("path") or () if step != "target"]
        if error.get("type") == "NOT_FOUND" and len(path) == 3:
            absent.add((path[1], path[2]))
        else:
            failed.append(error)
    repository: Node | None = reply.data.get("repository")
    if failed or repository is None:
        raise github.failure(failed)

    for number, (want, fields) in enumerate(plan.values()):
        alias, at = f"b{number}", want.at
        node = repository[alias]
        commit = repository[alias] = node if at or node is None else node["target"]
        if commit is None:
            if at or node:
                raise Transient("GitHub does not show a commit that it has")
        elif any(commit[f"p{i}"] is None and (alias, f"p{i}") not in absent for i in range(len(fields))):
            raise Transient("GitHub left out part of its answer")
    return repository


def _query(github: GitHub, plan: _Plan, *, with_text: bool) -> tuple[str, dict[str, str]]:
    variables = github.owner_and_name
    declared = ["$owner: String!", "$name: String!"]
    selections = []
    for number, (branch, (want, fields)) in enumerate(plan.items()):
        alias, at = f"b{number}", want.at
        variables[alias] = at or f"refs/heads/{branch}"
        declared.append(f"${alias}: {'GitObjectID' if at else 'String'}!")
        paths = []
        for index, field in enumerate(fields):
            variables[name := f"{alias}p{index}"] = field.path
            declared.append(f"${name}: String!")
            paths.append(f"p{index}: file(path: ${name}) {{ ...{'Folder' if field.is_folder else 'File'} }}")
        commit = f"... on Commit {{ {commit_facts(want)} {' '.join(paths)} }}"
        selections.append(
            f"{alias}: object(oid: ${alias}) {{ {commit} }}"
            if at
            else f"{alias}: ref(qualifiedName: ${alias}) {{ target {{ {commit} }} }}"
        )
    kinds = {field.is_folder for _, fields in plan.values() for field in fields}
    text = (
        f"query Read({', '.join(declared)}) {{ repository(owner: $owner, name: $name) {{"
        f" {REPOSITORY_FACTS} {' '.join(selections)} }} }}"
        # GraphQL refuses a fragment that is not used.
        f" {_FILE % (_TEXT if with_text else '') if kinds else ''} {_FOLDER if True in kinds else ''}"
    )
    return text, variables


def _snapshot(github: GitHub, blank: Snapshot, commit: Node, fields: list[_Field]) -> Snapshot:
    files: dict[str, Node | None] = {}
    folders: dict[str, list[Node]] = {}
    for index, field in enumerate(fields):
        node = commit[f"p{index}"]
        if not field.is_folder:
            files[field.path] = node
        elif node is None:
            folders[field.path] = []
        elif node["type"] != "tree":
            folders[field.path] = [{"name": "", "mode": 0, "oid": ""}]
        elif (entries := (node["object"] or {}).get("entries")) is not None:
            folders[field.path] = entries
        else:
            raise Transient("GitHub left out part of its answer")

    nodes = [*filter(None, files.values()), *(node for entries in folders.values() for node in entries)]
    regular = [node for node in nodes if node["mode"] == REGULAR_FILE and node["size"] <= MAX_BLOB_BYTES]
    blobs = {
        n["oid"]: text for n in regular if (text := verified_text(n["oid"], n.get("object"))) is not None
    }
    blobs |= fetch_blobs(github, {node["oid"] for node in regular} - blobs.keys())

    def content(node: Node) -> bytes:
        return blobs.get(node["oid"], UNREADABLE) if node["mode"] == REGULAR_FILE else UNREADABLE

    return replace(
        blank,
        files={path: content(node) if node else None for path, node in files.items()},
        folders={
            path: {node["name"]: content(node) for node in entries} for path, entries in folders.items()
        },
    )


def fetch_blobs(github: GitHub, oids: Iterable[str]) -> dict[str, bytes]:
    """Blobs by id: in portions as text, then by itself each one that is cut, binary or failing."""
    wanted, blobs = sorted(oids), {}
    for start in range(0, len(wanted), _BLOBS_PER_QUERY):
        portion = {f"o{index}": oid for index, oid in enumerate(wanted[start : start + _BLOBS_PER_QUERY])}
        declared = "".join(f", ${alias}: GitObjectID!" for alias in portion)
        objects = " ".join(
            f"{alias}: object(oid: ${alias}) {{ ... on Blob {{ text }} }}" for alias in portion
        )
        query = (
            f"query Blobs($owner: String!, $name: String!{declared})"
            f" {{ repository(owner: $owner, name: $name) {{ {objects} }} }}"
        )
        found = github.graphql(query, github.owner_and_name | portion).data.get("repository") or {}
        for alias, oid in portion.items():
            text = verified_text(oid, found.get(alias))
            blobs[oid] = _fetch_blob(github, oid) if text is None else text
    return blobs


def _fetch_blob(github: GitHub, oid: str) -> bytes:
    try:
        content = base64.b64decode((github.rest("GET", f"git/blobs/{oid}") or {}).get("content", ""))
    except Declined as declined:
        if declined.status != 404:
            raise
        raise Transient("GitHub does not show a file that it has") from None
    if blob_id(content) != oid:
        raise Transient("GitHub sent a file that does not match its id")
    return content


def verified_text(oid: str, blob: Node | None) -> bytes | None:
    text = (blob or {}).get("text")
    content = None if text is None else text.encode(errors="replace")
    return content if content is not None and blob_id(content) == oid else None


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()
