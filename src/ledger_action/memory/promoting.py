"""`promote`: lift content that a person has reviewed to their level."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from ledger_action.errors import NotYet, Refused, UsageError, quoted
from ledger_action.memory.checks import Checks
from ledger_action.memory.edits import Applied, Edit, FileChange
from ledger_action.memory.layers import Layer, Layers, stack_of
from ledger_action.memory.levels import LEVELS, readable_from
from ledger_action.memory.merging import Sides, lines_of, merge
from ledger_action.memory.names import Namespace, memory_path
from ledger_action.memory.results import Saved
from ledger_action.memory.retractions import Retraction
from ledger_action.memory.session import Session
from ledger_action.memory.view import View, unretracted, view_of
from ledger_action.memory.writing import planned, saved
from ledger_action.records.canonical import digest as digest_of

log = logging.getLogger("ledger_action")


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
    lifted: list[Retraction] = []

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
        lifted[:] = (r for r in lower.retractions.covering(path) if _hides(r, content, view))
        seen = view.seen | _lifted_before(lower, path) | {each.stamp.id for each in lifted}
        edit = Edit(stamp, checks.admitted(changes), frozenset(seen), promoted=promoted)
        applied = planned(edit, level, checks, (), {})(layers)
        if applied.layer:
            _check_skipped_levels(stack_of(layers, source), applied.layer, path, content)
        return applied

    outcome = session.carrier.update(level, readable_from(source), plan, checks.accepts)
    for each in lifted:
        message = "A lower level's retraction no longer hides anything that %s writes in %s. Its reason: %s"
        log.warning(message, level, quoted(path), quoted(each.reason, 200))
    return saved(session, level, outcome, checks, (), checks.rules.policy)


def _hides(retraction: Retraction, content: bytes, target: View) -> bool:
    """Whether it is a lower level's, and would hide the promoted text from the level that it is from."""
    return retraction.stamp.id not in target.seen and retraction.remainder(content) != content


def _lifted_before(source: View, path: str) -> frozenset[str]:
    """By a promotion to the level that the file is from."""
    return source.files[path].seen - source.seen if path in source.files else frozenset()


def _check_skipped_levels(stack: Sequence[Layer], target: Layer, path: str, content: bytes) -> None:
    """The text may hold lines of a level in between, which has no base to tell them from new ones."""
    rank = LEVELS.index(target.level)
    skipped = [layer.level for layer in stack[rank + 1 : -1] if path in layer.versions]
    if not skipped:
        return
    before, after = (
        Counter(lines_of(view_of(each).contents.get(path, b"")))
        for each in (stack, [*stack[:rank], target, *stack[rank + 1 :]])
    )
    promoted = Counter(lines_of(content))
    if any(line.strip() and after[line] > max(count, before[line]) for line, count in promoted.items()):
        raise Refused(
            "not_promotable",
            f"{quoted(path)} holds lines that a level in between has too, and would then show twice."
            f" Promote it to {skipped[-1]} first, by giving that as level, and from there to {target.level}.",
        )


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
