"""A write to a memory, and what it makes of its level.

Invariants:

- A change is merged three ways with what the level sees now. What does not merge is kept as a conflict
  copy, and a deletion gives way to an edit.
- A retraction that the writer had not seen is applied to the change first.
- An edit is applied once: its id is remembered.
- A level stores only what differs from what it inherits.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ledger_action.memory.json_text import formatted
from ledger_action.memory.layers import Layer, PastWrite, Version
from ledger_action.memory.merging import Sides, lines_of, merge
from ledger_action.memory.names import Namespace
from ledger_action.memory.retractions import Retraction, Retractions, Stamp
from ledger_action.memory.view import View, unretracted, view_of
from ledger_action.records.canonical import digest

# Whether a path may have this content.
Accepts = Callable[[str, bytes], bool]

REMEMBERED_WRITES = 200

_SIDES = {"save": Sides.RUNS, "promote": Sides.LEVELS}  # an import or a merge of comments has no base


@dataclass(frozen=True)
class FileChange:
    before: bytes | None
    after: bytes | None
    expired: str | None = None  # the digest of a version that was too old to restore, which this replaces


@dataclass(frozen=True)
class Edit:
    stamp: Stamp
    changes: Mapping[str, FileChange] = field(default_factory=dict)
    seen: frozenset[str] = frozenset()
    retraction: Retraction | None = None
    promoted: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Conflict:
    path: str
    copy: str | None  # None: a deletion gave way to an edit


@dataclass(frozen=True)
class Applied:
    edit: Edit
    layer: Layer | None  # None: there is nothing to write
    written: Mapping[str, bytes | None] = field(default_factory=dict)  # as the level now sees them
    conflicts: tuple[Conflict, ...] = ()
    dropped: tuple[str, ...] = ()  # files whose change was retracted, in whole or in part
    paths: frozenset[str] = frozenset()  # all that the level now sees
    replayed: bool = False


def apply(stack: Sequence[Layer], edit: Edit, accepts: Accepts | None = None) -> Applied:
    """`accepts` is for an edit that it is too late to refuse: a merge that fails it is a conflict."""
    own = stack[-1]
    if edit.stamp.id in own.writes:
        return Applied(edit, None, replayed=True)
    if edit.retraction:
        return Applied(edit, _recorded(own, _retracted(stack, edit.retraction), edit.stamp, {}))
    view = view_of(stack)
    work = _Merge(view, own, edit, accepts)
    for path, change in sorted(edit.changes.items(), key=lambda item: (item[1].after is not None, item[0])):
        work.take(path, change)
    layer = None
    if work.written or not edit.promoted.items() <= own.promoted.items():
        layer = replace(own, versions=work.versions(), promoted={**own.promoted, **edit.promoted})
        layer = _recorded(own, layer, edit.stamp, work.written)
    return Applied(
        edit, layer, work.written, tuple(work.conflicts), tuple(work.dropped), frozenset(work.files)
    )


def _recorded(old: Layer, new: Layer, stamp: Stamp, written: Mapping[str, bytes | None]) -> Layer:
    past = [
        PastWrite(path, each.stamp, each.content is None)
        for path, each in old.versions.items()
        if each.stamp and (path not in new.versions or new.versions[path].stamp != each.stamp)
    ]
    past += [PastWrite(path, stamp, c is None) for path, c in written.items() if path not in new.versions]
    return replace(
        new,
        writes=(*old.writes, stamp.id)[-REMEMBERED_WRITES:],
        past=(*old.past, *past)[-REMEMBERED_WRITES:],
        serial=old.serial + 1,
    )


def _retracted(stack: Sequence[Layer], retraction: Retraction) -> Layer:
    layer, new = stack[-1], Retractions([retraction])
    # One that knows a version by its digest would miss it once this has changed it, so all are applied.
    known = Retractions([*(each for higher in stack for each in higher.retractions), retraction])
    rest = {
        path: version if unretracted(layer, path, new) == version else unretracted(layer, path, known)
        for path, version in layer.versions.items()
    }
    versions = {
        path: version
        for path, version in rest.items()
        if version.content is not None or (layer.versions[path].content is None and version.over is not None)
    }
    return replace(layer, versions=versions, retractions=(*layer.retractions, retraction))


class _Merge:
    """The files that a level sees, as an edit's changes are taken in one by one."""

    def __init__(self, view: View, own: Layer, edit: Edit, accepts: Accepts | None) -> None:
        self._view, self._own, self._edit, self._accepts = view, own, edit, accepts
        self._blocked = {each.path for each in own.unusable}  # a symbolic link, say, which must survive
        self._names = Namespace([*view.files, *self._blocked])
        self._renewed: set[str] = set()  # stored even if the content is as it was
        # Retractions of lower levels, which a promoted file was written in spite of.
        self._outlived = edit.seen - view.seen if edit.stamp.action == "promote" else frozenset()
        self.files = view.contents
        self.written: dict[str, bytes | None] = {}
        self.conflicts: list[Conflict] = []
        self.dropped: list[str] = []

    def take(self, path: str, change: FileChange) -> None:
        before, after = self._unretracted(path, change)
        stored = self.files.get(path)
        if self._outlives(path):
            self._renewed.add(path)
        elif before == after:
            return
        if after is None:
            # A directory keeps the spelling that it had before `format-json`.
            is_as_restored = before is not None and stored in (before, formatted(path, before))
            if is_as_restored and path not in self._blocked:
                self._put(path, None)
            elif stored is not None:
                self.conflicts.append(Conflict(path, None))
            return
        merged: bytes | None = after
        if stored is not None and digest(stored) == change.expired:
            self._renewed.add(path)
        elif stored is not None:
            merged = merge(path, before, stored, after, _SIDES.get(self._edit.stamp.action, Sides.COPIES))
            if merged and self._accepts and self._accepts(path, after) and not self._accepts(path, merged):
                merged = None
        if merged is None or path in self._blocked or not self._names.fits(path):
            copy = self._names.copy_name(path, after, self.files)
            self.conflicts.append(Conflict(path, copy))
            self._put(copy, after)
        else:
            self._put(path, merged)

    def versions(self) -> dict[str, Version]:
        view, versions = self._view, dict(self._own.versions)
        stamps: dict[str, Stamp | None] = dict.fromkeys(self.written, self._edit.stamp)
        for path, copy in view.displaced.items():
            for name in (path, copy):
                stamps.setdefault(name, versions[path].stamp)
        for path, stamp in stamps.items():
            content, over = self.files.get(path), view.inherited_content(path)
            if content == over and path not in self._renewed:
                versions.pop(path, None)
            else:
                seen = frozenset(each.stamp.id for each in view.retractions.covering(path))
                seen |= versions[path].seen if path in versions else frozenset()
                seen |= self._outlived if self._outlives(path) else frozenset()
                versions[path] = Version(content, stamp, over, seen)
        # A version that is not shown, being retracted or promoted, may hold a name that is now needed.
        shown = Namespace(path for path in stamps if self.files.get(path) is not None)
        return {path: each for path, each in versions.items() if each.content is None or shown.fits(path)}

    def _outlives(self, path: str) -> bool:
        return bool(self._outlived) and f"{self._edit.stamp.source}/{path}" in self._edit.promoted

    def _unretracted(self, path: str, change: FileChange) -> tuple[bytes | None, bytes | None]:
        remainder, seen = self._view.retractions.remainder, self._edit.seen
        before, after = remainder(path, change.before, seen), remainder(path, change.after, seen)
        if after != change.after:
            known = {*lines_of(change.before or b""), *lines_of(after or b"")}
            if after is None or not known.issuperset(lines_of(change.after or b"")):
                self.dropped.append(path)
        return before, after

    def _put(self, path: str, content: bytes | None) -> None:
        if content != self.files.get(path) or path in self._renewed:
            self.written[path] = content
        if content is None:
            del self.files[path]
            self._names.remove(path)
        else:
            self.files[path] = content
            self._names.add(path)
