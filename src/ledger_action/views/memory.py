"""A page for the result of each memory command."""

from collections.abc import Sequence

from ledger_action.memory.layers import LeftOut
from ledger_action.memory.results import Forgotten, MemoryLog, Pruned, Restored, Saved
from ledger_action.views.page import Facts, Heading, Page, Paragraph, Span, Table, counted


def describe(result: object) -> Page:
    match result:
        case Restored():
            return _restored(result)
        case Saved():
            return _saved(result)
        case Forgotten():
            return _forgotten(result)
        case MemoryLog():
            return _log(result)
        case Pruned(deleted, kept):
            return [Heading(f"Cache pruned: {len(deleted):,} deleted, {kept:,} kept", "good")]
    return []  # the plan for the action's cache steps is of no interest to people


def _restored(result: Restored) -> Page:
    title = f"Restored {counted(len(result.files), 'file')} from the memory {result.id}"
    if not result.files and not result.left_out:
        title = f"The memory {result.id} is empty so far"
    rows = [(each.level, each.files, _link(each.commit, each.url)) for each in result.sources]
    return [
        Heading(title, "good"),
        Facts([("Level", f"{result.level} ({result.level_reason})"), ("Path", result.path)]),
        Table(("Level", "Files", "Read at"), [row for row in rows if row[1] or row[2]]),
        *_left_out(result.left_out),
    ]


def _saved(result: Saved) -> Page:
    title = {
        "saved": f"The memory {result.id} is ready to be cached"
        if result.cache_key
        else f"Saved the memory {result.id}",
        "passed": f"The memory {result.id} can be saved",
        "replayed": f"This change to the memory {result.id} was saved before",
        "unchanged": f"The memory {result.id} is unchanged",
    }[result.outcome]
    notes = {path: Span("written") for path in result.changed} | {
        path: Span("deleted") for path in result.deleted
    }
    for each in result.conflicts:
        note = f"kept as {each.copy}" if each.copy else "not deleted: another run changed it"
        notes[each.path] = Span(note, tone="warning")
    return [
        Heading(title, "warning" if result.conflicts or result.left_out else "good"),
        Facts([("Level", result.level), ("Stored at", _link(result.commit, result.url))]),
        Table(("File", "Change"), sorted(notes.items())),
        *_left_out(result.left_out),
    ]


def _forgotten(result: Forgotten) -> Page:
    rows = [
        (each.path, each.level, Span("still read there", tone="warning")) for each in result.higher_copies
    ]
    rows += [(each.path, each.level, Span("retracted")) for each in result.retracted]
    return [
        Heading(f"Recorded a retraction for {result.file}", "good" if result.retracted else "warning"),
        Facts([("Level", f"{result.level} and below"), ("Stored at", _link(result.commit, result.url))]),
        Table(("File", "Level", "State"), rows),
    ]


def _log(result: MemoryLog) -> Page:
    rows = [
        (
            Span(each.path, each.url),
            each.level,
            Span(f"{each.action} from {each.source}" if each.source else each.action, each.run_url),
            each.actor,
            each.at,
            each.digest
            or " ".join(filter(None, [each.match and f'lines with "{each.match}":', each.reason])),
        )
        for each in result.entries
    ]
    columns = ("File", "Level", "What", "Who", "When", "Digest or reason")
    listing = (
        Table(columns, rows, optional=("Who", "When")) if rows else Paragraph("Nothing has been written.")
    )
    return [Heading(f"The memory {result.id}"), listing, *_left_out(result.left_out)]


def _left_out(files: Sequence[LeftOut]) -> Page:
    return [
        Table(("Left out", "Level", "Because it"), [(each.path, each.level, each.reason) for each in files])
    ]


def _link(commit: str | None, url: str | None) -> Span | None:
    return Span(commit or "the comment", url) if commit or url else None
