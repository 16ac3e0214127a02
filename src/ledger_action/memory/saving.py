"""Save what a run has made of its directory, or only check that it could be saved."""

import logging
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ledger_action.errors import Problem, Refused, quoted
from ledger_action.memory import disk
from ledger_action.memory.bases import Base, Files, Token, fingerprint, place_of, token_after
from ledger_action.memory.book import file_fault
from ledger_action.memory.checks import Changes, Checks
from ledger_action.memory.edits import Applied, Edit, FileChange
from ledger_action.memory.layers import LeftOut
from ledger_action.memory.levels import readable_from
from ledger_action.memory.merging import lines_of
from ledger_action.memory.notes import Attempt, Note, Notebook
from ledger_action.memory.occupants import FOREIGN
from ledger_action.memory.results import Saved
from ledger_action.memory.rules import Rules
from ledger_action.memory.screening import screen
from ledger_action.memory.session import Session
from ledger_action.memory.stores.carrier import Outcome, Plan
from ledger_action.memory.view import view_of
from ledger_action.memory.writing import planned, saved, up_to_date, write_id

log = logging.getLogger("ledger_action")


class Save:
    """Its base is a `token` from another job, or else the note that this job's restore left."""

    def __init__(self, session: Session, directory: Path, token: str | None) -> None:
        self._session, self._directory = session, directory
        self._notebook = Notebook(session.scratch, directory)
        self._origin: Token | Note
        self._note = note = self._notebook.read(session.carrier) if token is None else self._note_of(token)
        if token is not None and (note is None or note.token == token):
            self._origin = Token(token)
        elif note:  # a save has overtaken any token, which would add that save's lines again
            self._origin = note
        else:
            raise Refused(
                "not_restored",
                f"Nothing was restored into {quoted(directory, 200)}, so what has changed is not known."
                " Restore first, with the same path, or pass the base that a restore in another job gave.",
            )
        if self._origin.base.place != place_of(session.carrier):
            raise Refused(
                "memory_mismatch",
                "These files were restored from another memory. Give the same id, store, repository,"
                " branch-prefix and issue as the restore had.",
            )
        self.policy = self._origin.base.policy
        self.level = session.standing(self._origin.base.level).level

    def run(self, options: Mapping[str, Any], *, write: bool) -> Saved:
        session, level, options = self._session, self.level, dict(options)
        command, schema, format_json = (
            options.pop(name, None) for name in ("screen", "schema", "format_json")
        )
        # The limits that the agent was told hold unless they are set again. A token is not trusted with them.
        rules = self._origin.rules if isinstance(self._origin, Note) else Rules()
        checks = Checks(rules.changed_by(options), schema, format_json=bool(format_json))

        ours, problems = self._read_directory()
        base = self._base(ours)
        foreign = list(filter(base.is_foreign, ours))
        problems += [
            Problem("file_not_allowed", f"{FOREIGN}, so it cannot be saved; write to another name", path)
            for path in foreign
            if fingerprint(path, ours[path]) != base.foreign[fingerprint(path)]
        ]
        changes = {
            path: FileChange(base.files.get(path), ours.get(path), base.expired.get(path))
            for path in sorted({*base.files, *ours}.difference(foreign))
            if base.files.get(path) != ours.get(path)
        }
        judged = checks.admitted(self._provable(changes), problems)
        if command and any(change.before != change.after for change in judged.values()):
            screen(command, judged, level, session.context.env)

        stamp = session.stamp(write_id(base.nonce, changes), "save")
        edit = Edit(stamp, {p: replace(c, after=judged[p].after) for p, c in changes.items()}, base.seen)
        plan = planned(edit, level, checks, base.expired, self._serials if write else {})
        token = self._origin.token if isinstance(self._origin, Note) else self._origin.text
        if not changes:
            outcome = Outcome(Applied(edit, None))
        elif write:
            attempt = Attempt(stamp.id, level, {path: change.after for path, change in changes.items()})
            outcome, token = self._write(plan, checks, attempt), token_after(token, attempt.id, attempt.files)
        else:
            outcome = Outcome(plan(session.carrier.read(readable_from(level))))
            session.carrier.check(outcome.applied)
        result = saved(session, level, outcome, checks, base.expired, self.policy)
        if not write and result.outcome == "saved":
            result = replace(result, outcome="passed", cache_key=None)
        left_out = result.left_out + [LeftOut(path, level, FOREIGN) for path in foreign]
        return replace(result, path=str(self._directory), base=token, left_out=left_out)

    def _note_of(self, token: str) -> Note | None:
        """The note of the restore that gave this token, if that filled this very directory."""
        with suppress(Refused):  # a token needs no note, so a damaged one is no obstacle
            if (note := self._notebook.read()) and token in (note.first_token, note.token):
                return note.settled(self._session.carrier)
        return None

    @property
    def _serials(self) -> Mapping[str, int]:
        return self._origin.base.serials if self._session.carrier.lags else {}

    @cached_property
    def _stored(self) -> Files:
        """What a restore like the base's would be offered now."""
        carrier, level = self._session.carrier, self._origin.base.level
        stack = up_to_date(level, self._serials)
        return view_of(
            self._session.patience().call(lambda: stack(carrier.read(readable_from(level))))
        ).contents

    def _provable(self, changes: Changes) -> Changes:
        """A token could pass new text off as restored, to get it past `screen` and `max-patch-size`."""
        if isinstance(self._origin, Note) or self._origin.is_proven_by(self._session.carrier):
            return changes
        provable = dict(changes)
        for path, change in changes.items():
            stored = self._stored.get(path)
            if Counter(lines_of(change.before or b"")) - Counter(lines_of(stored or b"")):
                provable[path] = replace(change, before=stored)
        return provable

    def _read_directory(self) -> tuple[dict[str, bytes], list[Problem]]:
        files, problems = {}, []
        for path, item in sorted(disk.read(self._directory).items()):
            if fault := file_fault(path, item):
                message = f"{fault}, which no memory can hold; remove or replace it"
                problems.append(Problem("file_not_allowed", message, path))
            else:
                files[path] = item.content or b""
        return files, problems

    def _base(self, ours: Files) -> Base:
        if isinstance(self._origin, Note):
            self._origin = self._note = self._origin.settled(self._session.carrier)
            base = self._origin.base
        else:
            base = self._origin.resolve(self._session.carrier, ours, lambda: self._stored)
            base = _without_lost_dotfiles(base, ours)
        if not self._directory.exists():
            missing = f"There is no directory {quoted(self._directory, 200)}"
            advice = "check the path and, between jobs, that the directory was uploaded and downloaded."
            if base.files:
                raise Refused("path_unusable", f"{missing}. Saving that would delete every file, so {advice}")
            log.warning("%s. If the run wrote any files, %s", missing, advice)
        return base

    def _write(self, plan: Plan, checks: Checks, attempt: Attempt) -> Outcome:
        carrier, note = self._session.carrier, self._note
        if note is None:
            return carrier.update(self.level, readable_from(self.level), plan, checks.accepts)
        self._notebook.write(replace(note, attempt=attempt))
        try:
            outcome = carrier.update(self.level, readable_from(self.level), plan, checks.accepts)
        except Refused:
            self._notebook.write(note)
            raise
        layer = outcome.applied.layer
        # What goes to a cache has landed only once a later read shows it.
        if not (layer and carrier.name == "cache"):
            self._notebook.write(
                replace(note.after(attempt, layer.serial if layer else None), memo=carrier.memo())
            )
        return outcome


def _without_lost_dotfiles(base: Base, ours: Files) -> Base:
    """An artifact leaves hidden files out unless it is told not to, and that must not delete them."""
    hidden = [path for path in base.files if "/." in f"/{path}"]
    if not hidden or any("/." in f"/{path}" for path in ours):
        return base
    log.warning(
        "No hidden file arrived, so %s is not deleted. Upload with `include-hidden-files: true`.",
        quoted(", ".join(hidden), 200),
    )
    return replace(base, files={path: content for path, content in base.files.items() if path not in hidden})
