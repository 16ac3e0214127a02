"""Say who wrote, promoted or forgot each file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ledger_action.errors import Refused
from ledger_action.memory.layers import Layer, LeftOut
from ledger_action.memory.names import original_of
from ledger_action.memory.results import LogEntry, MemoryLog
from ledger_action.memory.retractions import Retractions, Stamp
from ledger_action.memory.session import Session
from ledger_action.memory.view import unretracted
from ledger_action.records.canonical import digest


def log_of(session: Session, levels: Sequence[str], file: str | None) -> MemoryLog:
    """A level that cannot be read is an error, which comes with what the levels above it hold."""
    layers, found = session.carrier.read(levels), MemoryLog(session.id, [], [])
    retractions = Retractions(())
    for layer in map(layers.__getitem__, levels):
        if problem := layer.unreadable:
            raise Refused(problem.code, problem.message, result=found)
        retractions = Retractions([*retractions.all, *layer.retractions])
        entries = [
            each
            for each in _entries(session, layer, retractions)
            if file in (None, each.path, original_of(each.path))
        ]
        found.entries.extend(sorted(entries, key=lambda each: each.path))
        found.left_out.extend(each for each in _left_out(layer, retractions) if file in (None, each.path))
    return found


def _entries(session: Session, layer: Layer, retractions: Retractions) -> Iterator[LogEntry]:
    """The versions that stand, and then all else, the newest first."""
    events = [
        replace(
            _entry(each.path, layer.level, each.stamp), action="delete" if each.deleted else each.stamp.action
        )
        for each in layer.past
    ]
    by_hand = session.carrier.hand_edits(
        layer, [path for path, each in layer.versions.items() if not each.stamp]
    )
    for path, version in layer.versions.items():
        stamp, content = version.stamp or by_hand.get(path), unretracted(layer, path, retractions).content
        entry = _entry(path, layer.level, stamp)
        if content is not None:
            yield replace(entry, digest=digest(content), url=session.carrier.url_of(layer, path))
        else:
            events.append(replace(entry, action="delete") if version.content is None else entry)
    for each in layer.retractions:
        events.append(
            replace(_entry(each.path, layer.level, each.stamp), match=each.match, reason=each.reason)
        )
    events.sort(key=lambda each: each.at or "")
    yield from reversed(events)


def _entry(path: str, level: str, stamp: Stamp | None) -> LogEntry:
    if stamp is None:
        return LogEntry(path, level, "commit", None, None, None)
    return LogEntry(path, level, stamp.action, stamp.at, stamp.actor, stamp.run_url, stamp.source)


def _left_out(layer: Layer, retractions: Retractions) -> Iterator[LeftOut]:
    yield from layer.unusable
    for path, version in layer.versions.items():
        if version.content is not None and unretracted(layer, path, retractions).content is None:
            yield LeftOut(path, layer.level, "was retracted")
