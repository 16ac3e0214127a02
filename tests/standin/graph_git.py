"""GraphQL nodes for refs and Git objects."""

import codecs
import os
import re
from posixpath import join

from graphql import GraphQLError

from . import rules
from .accounts import login_of
from .graph_common import actor, connection, listing
from .messages import Refusal, seconds_of, timestamp
from .objects import signature_state

MAX_TEXT_BYTES = 512_000
MAX_BLOB_BYTES = 10 * 2**20  # larger ones are reported not to resolve


def object_id(value):
    if not isinstance(value, str) or not re.fullmatch("[0-9a-f]{40}", value):
        raise GraphQLError(f'Could not coerce value "{value}" to GitObjectID')
    return value


def lookup(replica, oid=None, expression=None):
    if oid is not None:
        return _object(replica, replica.get(object_id(oid)))
    revision, colon, path = (expression or "").partition(":")
    found = replica.resolve(revision)
    if found is None or not colon:
        return _object(replica, found)
    tree = str(found.tree_id if found.type_str == "commit" else found.id)
    entry = found.type_str != "blob" and replica.objects.find(tree, path)
    return _entry_object(replica, entry, path) if entry else None


def ref(replica, branch):
    if not (head := replica.head(branch)):
        return None
    repo = replica.repo
    return {
        "id": f"REF_{repo.name}:{branch}",
        "name": branch,
        "prefix": "refs/heads/",
        "target": lambda: commit(replica, repo.objects.git[head]),
        "rules": lambda orderBy=None, **paging: listing(rules.active_rules(repo, branch), _rule)(**paging),
        "refUpdateRule": lambda: (found := rules.protection(repo, branch)) and _update_rule(*found),
    }


def commit(replica, found):
    oid, tree = str(found.id), str(found.tree_id)

    def file(path):
        if not (entry := replica.objects.find(tree, path)):
            raise Refusal(404, f"Could not resolve file for path '{path}'.")
        return _entry(replica, entry, path)

    def history(path=None, since=None, until=None, **paging):
        def wanted(each):
            return (
                (not since or each.commit_time >= seconds_of(since))
                and (not until or each.commit_time <= seconds_of(until))
                and (not path or _touches(replica.objects, each, path))
            )

        def commits():
            return enumerate(filter(wanted, replica.objects.history(oid)))

        return connection(commits, lambda each: commit(replica, each), **paging)

    return _identity("Commit", oid) | {
        "url": f"{replica.repo.url}/commit/{oid}",
        "file": file,
        "tree": lambda: _tree(replica, tree, ""),
        "history": history,
        "parents": lambda **paging: listing(found.parents, lambda each: commit(replica, each))(**paging),
        "message": lambda: found.message.rstrip("\n"),
        "messageHeadline": lambda: _headline(found.message),
        "messageBody": lambda: found.message.partition("\n")[2].strip("\n"),
        "committedDate": lambda: timestamp(found.commit_time),
        "authoredDate": lambda: timestamp(found.author.time),
        "author": lambda: _git_actor(found.author),
        "committer": lambda: _git_actor(found.committer),
        "signature": lambda: _signature(found),
    }


def _identity(typename, oid):
    return {"__typename": typename, "id": f"{typename[0]}_{oid}", "oid": oid, "abbreviatedOid": oid[:7]}


def _object(replica, found):
    if found is None:
        return None
    if found.type_str == "commit":
        return commit(replica, found)
    return _tree(replica, str(found.id), "") if found.type_str == "tree" else _blob(found)


def _entry_object(replica, entry, path):
    if entry.type == "tree":
        return _tree(replica, entry.oid, path)
    return _blob(replica.objects.git[entry.oid]) if entry.type == "blob" else None


def _tree(replica, oid, path):
    def entries():
        return [_entry(replica, entry, join(path, entry.name)) for entry in replica.objects.entries(oid)]

    return _identity("Tree", oid) | {"entries": entries}


def _entry(replica, entry, path):
    return {
        "name": os.fsencode(entry.name).decode(errors="replace"),
        "path": os.fsencode(path).decode(errors="replace"),
        "type": entry.type,
        "mode": entry.mode,
        "oid": entry.oid,
        "size": lambda: replica.objects.size(entry),
        "object": lambda: _entry_object(replica, entry, path),
    }


def _blob(blob):
    if blob.size > MAX_BLOB_BYTES:
        return None
    data = blob.data
    binary, cut = b"\0" in data[:8000], len(data) > MAX_TEXT_BYTES
    # Bytes that are not UTF-8 come back altered, with no flag: only the oid gives it away.
    text = None if binary else codecs.utf_8_decode(data[:MAX_TEXT_BYTES], "replace", not cut)[0]
    fields = {"byteSize": len(data), "isBinary": binary, "isTruncated": cut and not binary, "text": text}
    return _identity("Blob", str(blob.id)) | fields


def _touches(objects, found, path):
    def version(each):
        return objects.find(str(each.tree_id), path)

    return version(found) not in ([version(parent) for parent in found.parents] or [None])


def _headline(message):
    line = message.partition("\n")[0]
    return line if len(line) <= 72 else line[:69] + "…"


def _git_actor(person):
    login = login_of(person.email)
    user = login and actor(login) | {"login": login}
    return {"name": person.name, "email": person.email, "date": timestamp(person.time), "user": user or None}


def _signature(found):
    if not (state := signature_state(found)):
        return None
    valid = state == "VALID"
    return {
        "__typename": "GpgSignature",
        "isValid": valid,
        "state": state,
        "wasSignedByGitHub": valid,
        "signer": actor("web-flow") if valid else None,
        "email": found.committer.email,
        "signature": found.gpg_signature[0].decode(),
        "payload": found.gpg_signature[1].decode(errors="replace"),
        "verifiedAt": timestamp(found.commit_time) if valid else None,
    }


def _rule(pair):
    ruleset, rule = pair
    source = {"databaseId": ruleset.id, "name": ruleset.name, "enforcement": ruleset.enforcement.upper()}
    return {"type": rule["type"].upper(), "repositoryRuleset": source}


def _update_rule(pattern, types):
    return {
        "pattern": pattern,
        "allowsDeletions": "deletion" not in types,
        "allowsForcePushes": "non_fast_forward" not in types,
        "blocksCreations": "creation" in types,
        "requiresSignatures": "required_signatures" in types,
        "requiresLinearHistory": "required_linear_history" in types,
        "requiredApprovingReviewCount": 1 if "pull_request" in types else None,
        "requiredStatusCheckContexts": ["ci"] if "required_status_checks" in types else [],
        "viewerCanPush": "update" not in types,
    }
