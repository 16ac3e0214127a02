"""`forget`: record a retraction, and say which copies it reaches."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ledger_action import credentials
from ledger_action.errors import Problem, Refused, UsageError, quoted
from ledger_action.memory.edits import Applied, Edit, apply
from ledger_action.memory.layers import Layers, stack_of
from ledger_action.memory.levels import LEVELS, readable_from
from ledger_action.memory.names import memory_path
from ledger_action.memory.results import Copy, Forgotten
from ledger_action.memory.retractions import Retraction
from ledger_action.memory.session import Session
from ledger_action.memory.view import View, view_of

log = logging.getLogger("ledger_action")

_MAX_TEXT = 1000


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
    retraction, copies, indivisible = Retraction(path, match, reason, stamp), list[Copy](), list[Copy]()

    def plan(layers: Layers) -> Applied:
        views = {name: view_of([layers[each] for each in readable_from(name)]) for name in LEVELS}
        if match:
            indivisible[:] = _indivisible(views, level, retraction)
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
    for copy in indivisible:
        log.warning("%s It is retracted whole.", _has_no_lines(copy))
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


def _indivisible(views: Mapping[str, View], level: str, retraction: Retraction) -> list[Copy]:
    """Whoever asks for some lines to go must not lose the whole file. But a lower level has no veto."""
    found = {}
    for name in LEVELS[LEVELS.index(level) :]:
        for path, file in views[name].files.items():
            if retraction.covers(path) and retraction.remainder(file.content) is None:
                found[path, file.level] = copy = Copy(path, file.level)
                if name == level:
                    message = f"{_has_no_lines(copy)} Forget the whole file, without match."
                    raise UsageError("invalid_option", message)
    return list(found.values())


def _has_no_lines(copy: Copy) -> str:
    return f"{quoted(copy.path)} at {copy.level} has no lines or members to take the match out of."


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
