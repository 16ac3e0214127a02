"""Read whole branches from GitHub, with each path's mode: normally all of them in one query.

GitHub may fail on a listing that has much text in it. Then, and when most of the content is known
already, the listing is asked for by itself and the missing blobs by id.
"""

from collections.abc import Mapping
from dataclasses import replace

from ledger_action.github.client import GitHub
from ledger_action.github.failures import Transient
from ledger_action.storage.github_reads import (
    REPOSITORY_FACTS,
    Node,
    at_commit,
    blank_snapshot,
    commit_facts,
    fetch_blobs,
    verified_text,
)
from ledger_action.storage.store import MAX_TREE_DEPTH, Item, Snapshot, Want, check_tree_size, has_content

_DEPTH_PER_QUERY = 4
_FOLDERS_PER_QUERY = 50
_KNOWN_BLOBS_WORTH_A_QUERY = 200


def read(github: GitHub, wants: Mapping[str, Want]) -> dict[str, Snapshot]:
    known = {oid: content for want in wants.values() for oid, content in want.known.items()}
    with_text = len(known) < _KNOWN_BLOBS_WORTH_A_QUERY
    try:
        repository = _heads(github, wants, with_text=with_text)
    except Transient:
        if not with_text:
            raise
        repository = _heads(github, wants, with_text=False)
    blank = blank_snapshot(github, repository, wants)

    commits, listings = {}, {}
    for number, (branch, want) in enumerate(wants.items()):
        node = repository[f"n{number}"]
        if node is not None or want.at:
            if not (commit := node if want.at else node["target"]):
                raise Transient("GitHub does not show a commit that it has")
            commits[branch], listings[branch] = commit, _flattened(github, commit["tree"])

    files = [node for listing in listings.values() for node in listing.values() if _has_content(node)]
    for node in files:
        if (text := verified_text(node["oid"], node["object"])) is not None:
            known[node["oid"]] = text
    known |= fetch_blobs(github, {node["oid"] for node in files} - known.keys())

    snapshots = dict.fromkeys(wants, replace(blank, whole=True))
    for branch, listing in listings.items():
        tree = {p: Item(n["mode"], known[n["oid"]] if _has_content(n) else None) for p, n in listing.items()}
        snapshots[branch] = replace(at_commit(blank, commits[branch]), tree=tree, has_tree=True)
    return snapshots


def _has_content(node: Node) -> bool:
    return has_content(node["mode"], node["size"])


def _heads(github: GitHub, wants: Mapping[str, Want], *, with_text: bool) -> Node:
    def commit(want: Want) -> str:
        return f"... on Commit {{ {commit_facts(want)} tree {{ ...Entries }} }}"

    fields = [
        ("GitObjectID", want.at, f"object(oid: $) {{ {commit(want)} }}")
        if want.at
        else ("String", f"refs/heads/{branch}", f"ref(qualifiedName: $) {{ target {{ {commit(want)} }} }}")
        for branch, want in wants.items()
    ]
    return _ask(github, fields, with_text=with_text)


def _ask(github: GitHub, fields: list[tuple[str, str, str]], *, with_text: bool) -> Node:
    """Each field is the type and value of a variable, and a selection that has `$` in its place."""
    text = "... on Blob { text }" if with_text else ""
    entries = ""
    for _ in range(_DEPTH_PER_QUERY):
        below = f"... on Tree {{ {entries} }}" if entries else ""
        entries = f"entries {{ name mode oid size object {{ __typename {text} {below} }} }}"
    declared = "".join(f", $n{number}: {kind}!" for number, (kind, _, _) in enumerate(fields))
    selected = " ".join(f"n{n}: {field.replace('$', f'$n{n}')}" for n, (_, _, field) in enumerate(fields))
    query = (
        f"query Trees($owner: String!, $name: String!{declared})"
        f" {{ repository(owner: $owner, name: $name) {{ {REPOSITORY_FACTS} {selected} }} }}"
        f" fragment Entries on Tree {{ {entries} }}"
    )
    values = {f"n{number}": value for number, (_, value, _) in enumerate(fields)}
    repository: Node = github.query(query, github.owner_and_name | values)["repository"]
    return repository


def _flattened(github: GitHub, root: Node) -> dict[str, Node]:
    """By path, all but the folders. One that is too deep to enter is listed in place of its files."""
    listing: dict[str, Node] = {}
    unopened: list[tuple[str, str]] = []
    opened: list[tuple[str, Node | None]] = [("", root)]
    count = size = 0
    while opened:
        folder, tree = opened.pop()
        if (entries := (tree or {}).get("entries")) is None:
            raise Transient("GitHub left out part of its answer")
        count += len(entries)
        size += sum(node["size"] for node in entries if _has_content(node))
        check_tree_size(count, size)
        for node in entries:
            path = folder + node["name"]
            if node["mode"] >> 12 != 0o04 or folder.count("/") + 1 >= MAX_TREE_DEPTH:
                listing[path] = node
            elif "entries" in (node["object"] or {}):
                opened.append((f"{path}/", node["object"]))
            else:
                unopened.append((f"{path}/", node["oid"]))
        if unopened and not opened:
            portion, unopened = unopened[:_FOLDERS_PER_QUERY], unopened[_FOLDERS_PER_QUERY:]
            fields = [("GitObjectID", oid, "object(oid: $) { ...Entries }") for _, oid in portion]
            found = _ask(github, fields, with_text=False)
            opened = [(path, found[f"n{number}"]) for number, (path, _) in enumerate(portion)]
    return listing
