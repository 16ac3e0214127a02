"""Put what a level sees into a directory."""

from collections.abc import Mapping
from pathlib import Path

from ledger_action.errors import Refused, quoted
from ledger_action.memory import disk
from ledger_action.memory.bases import Base, place_of, token_of
from ledger_action.memory.layers import Layers, LeftOut, stack_of
from ledger_action.memory.levels import readable_from
from ledger_action.memory.notes import Note, Notebook
from ledger_action.memory.prompt import prompt
from ledger_action.memory.results import Restored, Source
from ledger_action.memory.rules import Rules
from ledger_action.memory.session import Session
from ledger_action.memory.view import Visible, view_of
from ledger_action.records.canonical import digest, parse_time


def restore(
    session: Session, directory: Path, rules: Rules, max_age: float | None, description: str | None
) -> Restored:
    carrier, standing = session.carrier, session.standing()
    notebook, level = Notebook(session.scratch, directory), standing.level
    replaceable = _ours_to_replace(session, directory, notebook)

    layers = carrier.read(readable_from(level))
    stack = stack_of(layers, level)
    view = view_of(stack)
    reasons = {path: fault for path in view.files if (fault := rules.fault(path))}
    allowed = {path: file for path, file in view.files.items() if path not in reasons}
    expired = _expired(session, layers, allowed, max_age) if max_age is not None else {}
    reasons |= dict.fromkeys(expired, "is older than max-age")

    notebook.erase()  # beside a directory that is half written, it would make a save delete the rest
    disk.write(directory, dict.fromkeys(replaceable))
    files = {path: file.content for path, file in sorted(view.files.items()) if path not in reasons}
    for path in disk.fill(directory, files):
        reasons[path] = "has a name that this file system lacks, or takes for another's"
        del files[path]

    serials = {layer.level: layer.serial for layer in stack}
    base = Base(
        place_of(carrier), level, session.runtime.nonce(), rules.policy, serials, files, expired, view.seen
    )
    token = token_of(base, carrier, layers, view.contents)
    notebook.write(Note(base, token, rules, carrier.memo()))
    return Restored(
        id=session.id,
        level=level,
        level_reason=standing.why,
        path=str(directory),
        base=token,
        commit=stack[-1].head,
        files=list(files),
        left_out=[*view.left_out, *(LeftOut(p, view.files[p].level, why) for p, why in reasons.items())],
        sources=[
            Source(each.level, sum(view.files[p].level == each.level for p in files), each.head, each.url)
            for each in stack
        ],
        prompt=prompt(description, directory, list(files), rules, view.retractions.all),
    )


def _ours_to_replace(session: Session, directory: Path, notebook: Notebook) -> list[str]:
    """Anything else in the directory would be saved as this run's work, at this run's level."""
    if not (found := disk.read(directory)):
        return []
    note = notebook.read()
    known = note.settled(session.carrier).base.files if note else {}
    if others := sorted(
        path for path, item in found.items() if path not in known or item.content != known[path]
    ):
        what = (
            "has not been saved. Save it" if note else "no restore put there. Name an empty or new directory"
        )
        message = f"{quoted(directory, 200)} holds {quoted(others[0])}, which {what}, or move it away."
        raise Refused("directory_not_empty", message)
    return list(found)


def _expired(
    session: Session, layers: Layers, files: Mapping[str, Visible], max_age: float
) -> dict[str, str]:
    by_hand = {
        level: session.carrier.hand_edits(
            layer, [p for p, v in layer.versions.items() if not v.stamp and p in files]
        )
        for level, layer in layers.items()
    }
    now, expired = session.runtime.now(), {}
    for path, file in files.items():
        stamps = [stamp or by_hand[level].get(path) for level, stamp in file.writers]
        if all(stamp and (now - parse_time(stamp.at)).total_seconds() > max_age for stamp in stamps):
            expired[path] = digest(file.content)
    return expired
