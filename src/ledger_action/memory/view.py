"""What a level sees: each level's own versions, laid over what it inherits.

Invariants:

- Only the layers that are passed in are looked at, so nothing can flow up.
- Where a higher level has changed the same lines since, its text keeps the name, and the lower text
  is shown as a conflict copy. The level's next save stores that copy.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ledger_action.memory.layers import Layer, LeftOut, Version
from ledger_action.memory.merging import Sides, merge
from ledger_action.memory.names import Namespace, original_of
from ledger_action.memory.retractions import Retraction, Retractions, Stamp, left_by

_RETRACTED = "was retracted"


@dataclass(frozen=True)
class Visible:
    content: bytes
    writers: tuple[tuple[str, Stamp | None], ...]  # each level that had a hand in it, the lowest last
    seen: frozenset[str] = frozenset()  # the retractions that those writers knew of

    @property
    def level(self) -> str:
        return self.writers[-1][0]


@dataclass(frozen=True)
class View:
    files: Mapping[str, Visible] = field(default_factory=dict)
    inherited: Mapping[str, Visible] = field(default_factory=dict)
    displaced: Mapping[str, str] = field(default_factory=dict)  # an own version's path: its copy's
    retractions: Retractions = field(default_factory=lambda: Retractions(()))
    left_out: tuple[LeftOut, ...] = ()

    @property
    def contents(self) -> dict[str, bytes]:
        return {path: file.content for path, file in self.files.items()}

    def inherited_content(self, path: str) -> bytes | None:
        return self.inherited[path].content if path in self.inherited else None

    @property
    def seen(self) -> frozenset[str]:
        return frozenset(each.stamp.id for each in self.retractions.all)


def view_of(stack: Sequence[Layer]) -> View:
    view = View()
    promoted: set[tuple[str, str]] = set()
    for rank, layer in enumerate(stack):
        # The version behind a conflict copy that a level has retracted may be a higher level's.
        lower = [each for below in stack[rank + 1 :] for each in below.retractions if each.behind]
        view = _laid_over(view, layer, promoted, lower)
        promoted.update(layer.promoted.items())
    return view


def unretracted(layer: Layer, path: str, retractions: Retractions) -> Version:
    version = layer.versions[path]
    # A conflict copy keeps its write's id when it is stored, though perhaps not the name that was shown.
    places = {f"{layer.level}/{name}" for name in (path, original_of(path))}
    due = retractions.covering(path, version.seen) + [
        each
        for each in retractions.about(path)
        if each.behind and version.write in map(each.behind.get, places)
    ]
    if not due:
        return version
    return replace(version, content=left_by(due, version.content), over=left_by(due, version.over))


def _laid_over(above: View, layer: Layer, promoted: set[tuple[str, str]], lower: list[Retraction]) -> View:
    left_out = [*above.left_out, *layer.unusable]
    inherited, own_retractions = {}, Retractions(layer.retractions)
    for path, file in above.files.items():  # only a promoted file can have seen this level's retractions
        if (rest := own_retractions.remainder(path, file.content, file.seen)) is None:
            left_out.append(LeftOut(path, file.level, _RETRACTED))
        else:
            inherited[path] = replace(file, content=rest)

    retractions = Retractions([*above.retractions.all, *layer.retractions])
    against_own = Retractions([*retractions.all, *lower])
    files, names = dict(inherited), Namespace(inherited)
    losers: dict[str, Version] = {}
    for path, stored in sorted(
        layer.versions.items(), key=lambda item: (item[1].content is not None, item[0])
    ):
        if stored.stamp and (f"{layer.level}/{path}", stored.stamp.id) in promoted:
            continue  # it lives on above, and may have been changed there
        version, higher = unretracted(layer, path, against_own), inherited.get(path)
        if version.content is None:
            if stored.content is not None:
                left_out.append(LeftOut(path, layer.level, _RETRACTED))
            elif higher and higher.content == version.over:
                del files[path]
                names.remove(path)
        elif version.content == version.over and not (higher and higher.content == version.over):
            continue  # its change was retracted, and the higher level has moved on
        elif (merged := _merged(path, version.content, version.over, higher)) is not None and names.fits(
            path
        ):
            writers, seen = (higher.writers, higher.seen) if higher else ((), frozenset())
            files[path] = Visible(merged, (*writers, (layer.level, version.stamp)), seen | version.seen)
            names.add(path)
        else:
            losers[path] = version

    displaced, held = {}, {path: file.content for path, file in files.items()} if losers else {}
    for path, version in losers.items():
        # Named as its own level names it, which knows nothing of the retractions below.
        at_home = unretracted(layer, path, retractions).content
        assert version.content is not None
        assert at_home is not None
        copy = names.copy_name(path, at_home, held)
        if (rest := retractions.remainder(copy, version.content, version.seen)) is not None:
            files[copy], held[copy], displaced[path] = (
                Visible(rest, ((layer.level, version.stamp),)),
                rest,
                copy,
            )
            names.add(copy)
    return View(files, inherited, displaced, retractions, tuple(left_out))


def _merged(path: str, content: bytes, over: bytes | None, higher: Visible | None) -> bytes | None:
    if higher is None:
        return content if over is None else None
    return merge(path, over, higher.content, content, Sides.LEVELS)
