"""Send an edit to the store, and say how that went."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping

from ledger_action.errors import quoted
from ledger_action.github.failures import Transient
from ledger_action.memory import book
from ledger_action.memory.checks import Changes, Checks
from ledger_action.memory.edits import Applied, Edit, apply
from ledger_action.memory.layers import Layer, Layers, LeftOut, stack_of
from ledger_action.memory.results import Saved
from ledger_action.memory.session import Session
from ledger_action.memory.stores import cache
from ledger_action.memory.stores.carrier import Outcome, Plan
from ledger_action.records.canonical import digest, text_hash

log = logging.getLogger("ledger_action")

_SECOND_LOOKS = 4


def write_id(nonce: str, changes: Changes) -> str:
    """The same for the same change to the same base, so a job that is run again adds nothing twice."""
    parts = (f"{p}\0{'' if c.after is None else digest(c.after)}" for p, c in sorted(changes.items()))
    return text_hash("\0".join((nonce, *parts)))[:16]


def up_to_date(level: str, serials: Mapping[str, int]) -> Callable[[Layers], list[Layer]]:
    """Like `stack_of`, but it asks for another look at layers that are behind an earlier read's `serials`."""
    looks = iter(range(_SECOND_LOOKS))

    def stack(layers: Layers) -> list[Layer]:
        found = stack_of(layers, level)
        # If it stays behind, somebody has rewound or deleted that level, as they may.
        if any(each.serial < serials.get(each.level, 0) for each in found) and next(looks, None) is not None:
            raise Transient("GitHub shows an older memory than it did before")
        return found

    return stack


def planned(
    edit: Edit, level: str, checks: Checks, expired: Collection[str], serials: Mapping[str, int]
) -> Plan:
    stack = up_to_date(level, serials)

    def plan(layers: Layers) -> Applied:
        applied = apply(stack(layers), edit)
        checks.check_merged(applied, expired)
        if applied.layer:
            book.check_readable(applied.layer)
        return applied

    return plan


def saved(
    session: Session, level: str, outcome: Outcome, checks: Checks, expired: Collection[str], policy: str
) -> Saved:
    applied = outcome.applied
    warnings = list(_mishaps(applied))
    if applied.layer:
        warnings += [*checks.warnings(applied, expired), *session.carrier.warnings(applied.layer)]
    for warning in warnings:
        log.warning("%s", warning)
    is_cached = applied.layer and session.store == "cache"
    return Saved(
        id=session.id,
        outcome="saved" if applied.layer else "replayed" if applied.replayed else "unchanged",
        level=level,
        commit=outcome.commit,
        url=outcome.url,
        changed=sorted(path for path, content in applied.written.items() if content is not None),
        deleted=sorted(path for path, content in applied.written.items() if content is None),
        conflicts=list(applied.conflicts),
        left_out=[LeftOut(path, level, "was retracted") for path in applied.dropped],
        warnings=warnings,
        cache_key=cache.key(session.id, level, policy, session.context, session.runtime.nonce())
        if is_cached
        else None,
    )


def _mishaps(applied: Applied) -> Iterator[str]:
    for path in applied.dropped:
        yield f"Dropped from {quoted(path)} what falls under a retraction that this write had not seen."
    for each in applied.conflicts:
        if each.copy:
            yield f"{quoted(each.path)} clashes with the store, so it is kept as {quoted(each.copy, 200)}."
        else:
            yield f"{quoted(each.path)} was changed by another run, so it was not deleted."
