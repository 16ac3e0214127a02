"""What an operator does to a memory: forget, promote and import."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ledger_action import credentials
from ledger_action.errors import NotYet, Problem, Refused, UsageError, quoted
from ledger_action.memory import book
from ledger_action.memory.checks import Checks
from ledger_action.memory.edits import Applied, Edit, FileChange, apply
from ledger_action.memory.layers import Layer, Layers, LeftOut, stack_of
from ledger_action.memory.levels import LEVELS, NONE, readable_from
from ledger_action.memory.merging import Sides, merge
from ledger_action.memory.names import Namespace, name_fault
from ledger_action.memory.results import Copy, Forgotten, Saved
from ledger_action.memory.retractions import Retraction
from ledger_action.memory.session import Session
from ledger_action.memory.view import View, unretracted, view_of
from ledger_action.memory.writing import planned, saved, write_id
from ledger_action.records.canonical import digest as digest_of
from ledger_action.storage.store import Want, branch_name

log = logging.getLogger("ledger_action")

_MAX_TEXT = 1000


def memory_path(file: str) -> str:
    if fault := name_fault(path := file.removeprefix("./")):
        raise UsageError("invalid_option", f"Name a file by its path in the memory: {quoted(file)} {fault}.")
    return path


def forget(session: Session, file: str, match: str | None, reason: str) -> Forgotten:
    if session.store == "cache":
        raise Refused(
            "not_supported",
            "A cache can be evicted or overtaken, so it cannot keep a retraction. Delete its entries, or use"
            " the branch store.",
        )
    path, reason = memory_path(file), _stored_text("reason", " ".join(reason.split()))
    match = None if match is None else _stored_text("match", match)
    level, stamp = session.standing().level, session.stamp(session.runtime.nonce(), "forget")
    retraction, copies = Retraction(path, match, reason, stamp), list[Copy]()

    def plan(layers: Layers) -> Applied:
        views = {name: view_of([layers[each] for each in readable_from(name)]) for name in LEVELS}
        _check_divisible(views, level, retraction)
        copies[:] = _copies(layers, views, retraction)
        behind = {
            f"{name}/{original}": layers[name].versions[original].write
            for name, view in views.items()
            for original, copy in view.displaced.items()
            if copy == path
        }
        return apply(stack_of(layers, level), Edit(stamp, retraction=replace(retraction, behind=behind)))

    outcome = session.carrier.update(level, LEVELS, plan)
    higher = [copy for copy in copies if copy.level in readable_from(level)[:-1]]
    for copy in higher:
        log.warning("Runs at %s still read %s. Forget it at that level too.", copy.level, quoted(copy.path))
    if not copies:
        what = f"a line with {quoted(match)} in {quoted(path)}" if match else quoted(path)
        log.warning(
            "No level holds %s, so only saves that are under way are affected. Is it spelled so?", what
        )
    below = [copy for copy in copies if copy not in higher]
    return Forgotten(session.id, level, path, outcome.commit, outcome.url, below, higher)


def _copies(layers: Layers, views: Mapping[str, View], retraction: Retraction) -> Iterator[Copy]:
    for level in LEVELS:
        for stored, version in layers[level].versions.items():
            path = stored if retraction.covers(stored) else views[level].displaced.get(stored, stored)
            content = version.content
            if content is not None and retraction.covers(path) and retraction.remainder(content) != content:
                yield Copy(path, level)


def _check_divisible(views: Mapping[str, View], level: str, retraction: Retraction) -> None:
    """Whoever asks for some lines to go must not lose the whole file."""
    for name in LEVELS[LEVELS.index(level) :] if retraction.match else ():
        for path, file in views[name].files.items():
            if retraction.covers(path) and retraction.remainder(file.content) is None:
                raise UsageError(
                    "invalid_option",
                    f"{quoted(path)} at {file.level} has no lines or members to take the match out of."
                    f" Forget the whole file at {name}, without match.",
                )


def _stored_text(option: str, text: str) -> str:
    if kind := credentials.find(text):
        raise Refused.because(
            Problem("secret_detected", f"holds {kind}, and would be stored; leave it out", option)
        )
    if not text.strip() or len(text) > _MAX_TEXT or re.search("[\0\r\n\ud800-\udfff]", text):
        raise UsageError(
            "invalid_option", f"{option} must be one line of text, of at most {_MAX_TEXT} characters."
        )
    return text


def promote(session: Session, file: str, source: str, digest: str, checks: Checks) -> Saved:
    path, level = memory_path(file), session.standing().level
    if not (found := re.fullmatch(r"(?:sha256:)?([0-9a-f]{64})", digest.strip().lower())):
        raise UsageError(
            "invalid_option",
            f"A digest is sha256: and 64 hex digits, as log prints it, not {quoted(digest)}.",
        )
    if source in readable_from(level):
        message = f"A file is promoted to the run's own level, which is {level}. That is not above {source}."
        raise Refused("not_promotable", message)
    stamp = session.stamp(session.runtime.nonce(), "promote", source)

    def plan(layers: Layers) -> Applied:
        lower = view_of(stack_of(layers, source))
        content, over, write = _reviewed(layers[source], lower, path, f"sha256:{found[1]}")
        view = view_of(stack_of(layers, level))
        held = view.contents
        changes = {path: FileChange(current := held.get(path), content)}
        # What this level has said since the reviewed text was written is not in it, and is kept beside it.
        if current is not None and merge(path, over, current, content, Sides.LEVELS) != content:
            copy = Namespace(held).copy_name(path, current, held)
            changes[copy] = FileChange(held.get(copy), current)
            log.warning(
                "%s at %s had other text, which is kept as %s.", quoted(path), level, quoted(copy, 200)
            )
        promoted = {f"{source}/{path}": write} if write else {}
        edit = Edit(
            stamp, checks.admitted(changes), view.seen | _outlived(lower, path, content), promoted=promoted
        )
        return planned(edit, level, checks, (), {})(layers)

    outcome = session.carrier.update(level, readable_from(source), plan, checks.accepts)
    return saved(session, level, outcome, checks, (), checks.rules.policy)


def _outlived(view: View, path: str, content: bytes) -> set[str]:
    """The retractions that it was written in spite of, which would hide it from the level it is from."""
    earlier = view.files[path].seen - view.seen if path in view.files else ()  # of a promotion to that level
    return {
        *earlier,
        *(r.stamp.id for r in view.retractions.covering(path) if r.remainder(content) != content),
    }


def _reviewed(layer: Layer, view: View, path: str, digest: str) -> tuple[bytes, bytes | None, str | None]:
    """The content with that digest, what it was made over, and the id of the write that it stems from."""
    source, stored = layer.level, layer.versions.get(path)
    write = stored.stamp.id if stored and stored.stamp else None
    own = unretracted(layer, path, view.retractions) if stored else None
    if own and own.content is not None and digest_of(own.content) == digest:
        return own.content, own.over, write
    shown = view.files.get(path)
    if shown and shown.level == source and digest_of(shown.content) == digest:  # as a restore gives it
        return shown.content, view.inherited_content(path), write
    if not (own and own.content is not None) and not (shown and shown.level == source):
        raise NotYet(
            "file_not_found", f"The level {source} has no {quoted(path)} of its own. log lists what it has."
        )
    message = f"{quoted(path)} at {source} is not the content that was reviewed. Review it as it is now."
    raise NotYet("digest_mismatch", message)


def import_branch(session: Session, source: str | None, checks: Checks) -> Saved:
    name = branch_name(f"memory/{session.id}" if source is None else source)
    level = session.standing(default=NONE).level
    snapshot = session.patience().call(lambda: session.git_store.read({name: Want(tree=True)}))[name]
    if snapshot.head is None:
        raise Refused("branch_not_found", f"There is no branch {quoted(name)} to import. Name it with from.")
    if book.BOOK in snapshot.tree:
        message = f"{quoted(name)} is a level of a ledger-action memory. To lift a file from it, use promote."
        raise Refused("not_importable", message)
    files, unusable = book.usable_files(level, snapshot.tree)
    left_out = [*unusable, *(LeftOut(p, level, fault) for p in files if (fault := checks.rules.fault(p)))]
    changes = {
        path: FileChange(None, content) for path, content in files.items() if not checks.rules.fault(path)
    }
    edit = Edit(session.stamp(write_id(name, changes), "import", name), checks.admitted(changes))
    plan = planned(edit, level, checks, (), {})
    outcome = session.carrier.update(level, readable_from(level), plan, checks.accepts)
    result = saved(session, level, outcome, checks, (), checks.rules.policy)
    return replace(result, left_out=left_out + result.left_out)
