"""Put what a level sees into a directory."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger_action.memory import disk
from ledger_action.memory.bases import Base, fingerprint, place_of, token_by_commits, token_by_files
from ledger_action.memory.layers import Layer, LeftOut, stack_of
from ledger_action.memory.levels import LEVELS, readable_from
from ledger_action.memory.notes import Note, Notebook
from ledger_action.memory.occupants import FOREIGN, occupants_of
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
    occupants = occupants_of(directory, notebook, carrier)

    layers = carrier.read(LEVELS if occupants.foreign else readable_from(level))
    stack = stack_of(layers, level)
    view = view_of(stack)
    reasons = {path: fault for path in view.files if (fault := rules.fault(path))}
    allowed = {path: file for path, file in view.files.items() if path not in reasons}
    expired = _expired(session, stack, allowed, max_age) if max_age is not None else {}
    reasons |= dict.fromkeys(expired, "is older than max-age")
    files = {path: file.content for path, file in sorted(view.files.items()) if path not in reasons}
    foreign = occupants.staying_beside(files, view.retractions, layers)

    notebook.erase()  # beside a directory that is half written, it would make a save delete the rest
    disk.write(directory, dict.fromkeys(occupants.replaceable))
    for path in disk.fill(directory, {p: c for p, c in files.items() if p not in occupants.foreign}):
        reasons[path] = "has a name that this file system lacks, or takes for another's"
        del files[path]

    base = Base(
        place=place_of(carrier),
        level=level,
        nonce=session.runtime.nonce(),
        policy=rules.policy,
        serials={layer.level: layer.serial for layer in stack},
        files=files,
        expired=expired,
        seen=view.seen,
        foreign={fingerprint(path): fingerprint(path, content) for path, content in foreign.items()},
    )
    token = (
        token_by_commits(base, layers, view.contents)
        if carrier.has_history
        else token_by_files(base, view.contents, may_show=session.is_open_to_log_readers)
    )
    notebook.write(Note(base, token, token, rules, carrier.memo()))
    return Restored(
        id=session.id,
        level=level,
        level_reason=standing.why,
        path=str(directory),
        base=token,
        commit=stack[-1].head,
        files=list(files),
        left_out=[
            *view.left_out,
            *(LeftOut(p, view.files[p].level, why) for p, why in reasons.items()),
            *(LeftOut(path, level, FOREIGN) for path in foreign),
        ],
        sources=[
            Source(each.level, sum(view.files[p].level == each.level for p in files), each.head, each.url)
            for each in stack
        ],
        prompt=prompt(description, directory, list(files), rules, view.retractions.all),
    )


def _expired(
    session: Session, stack: Sequence[Layer], files: Mapping[str, Visible], max_age: float
) -> dict[str, str]:
    by_hand = {
        layer.level: session.carrier.hand_edits(
            layer, [p for p, v in layer.versions.items() if not v.stamp and p in files]
        )
        for layer in stack
    }
    now, expired = session.runtime.now(), {}
    for path, file in files.items():
        stamps = [stamp or by_hand[level].get(path) for level, stamp in file.writers]
        if all(stamp and (now - parse_time(stamp.at)).total_seconds() > max_age for stamp in stamps):
            expired[path] = digest(file.content)
    return expired
