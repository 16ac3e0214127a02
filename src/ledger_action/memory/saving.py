"""Save what a run has made of its directory, or only check that it could be saved."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ledger_action.errors import Problem, Refused, quoted
from ledger_action.memory import disk
from ledger_action.memory.bases import Base, Token, place_of
from ledger_action.memory.book import item_fault
from ledger_action.memory.checks import Checks
from ledger_action.memory.edits import Applied, Edit, FileChange
from ledger_action.memory.levels import readable_from
from ledger_action.memory.names import name_fault
from ledger_action.memory.notes import Attempt, Note, Notebook
from ledger_action.memory.results import Saved
from ledger_action.memory.rules import Rules
from ledger_action.memory.screening import screen
from ledger_action.memory.session import Session
from ledger_action.memory.stores.carrier import Outcome, Plan
from ledger_action.memory.writing import planned, saved, write_id

log = logging.getLogger("ledger_action")


class Save:
    """Its base is a `token` from another job, or else the note that this job's restore left."""

    def __init__(self, session: Session, directory: Path, token: str | None) -> None:
        self._session, self._directory = session, directory
        self._notebook = Notebook(session.scratch, directory)
        self._origin: Token | Note
        if token is not None:
            self._origin, self._token = Token(token), token.strip()
        elif note := self._notebook.read(session.carrier):
            self._origin, self._token = note, note.token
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
        changes = {
            path: FileChange(base.files.get(path), ours.get(path), base.expired.get(path))
            for path in sorted(base.files.keys() | ours.keys())
            if base.files.get(path) != ours.get(path)
        }
        stamp = session.stamp(write_id(base.nonce, changes), "save")
        edit = Edit(stamp, checks.admitted(changes, problems), base.seen)
        outcome = Outcome(Applied(edit, None))
        if changes:
            if command and any(change.before != change.after for change in edit.changes.values()):
                screen(command, edit.changes, level, session.context.env)
            plan = planned(
                edit, level, checks, base.expired, base.serials if write and session.carrier.lags else {}
            )
            if write:
                outcome = self._write(
                    plan, Attempt(stamp.id, level, {p: c.after for p, c in changes.items()})
                )
            else:
                outcome = Outcome(plan(session.carrier.read(readable_from(level))))
                session.carrier.check(outcome.applied)
        result = saved(session, level, outcome, checks, base.expired, self.policy)
        if not write and result.outcome == "saved":
            result = replace(result, outcome="passed", cache_key=None)
        return replace(result, path=str(self._directory), base=self._token)

    def _read_directory(self) -> tuple[dict[str, bytes], list[Problem]]:
        files, problems = {}, []
        for path, item in sorted(disk.read(self._directory).items()):
            if fault := name_fault(path) or item_fault(item):
                message = f"{fault}, which no memory can hold; remove or replace it"
                problems.append(Problem("file_not_allowed", message, path))
            else:
                files[path] = item.content or b""
        return files, problems

    def _base(self, ours: Mapping[str, bytes]) -> Base:
        if isinstance(self._origin, Note):
            self._origin = self._origin.settled(self._session.carrier)
            base = self._origin.base
        else:
            base = _without_lost_dotfiles(self._origin.resolve(self._session.carrier, ours), ours)
        if base.files and not self._directory.exists():
            raise Refused(
                "path_unusable",
                f"There is no directory {quoted(self._directory, 200)}. Saving that would delete every file,"
                " so check the path and, between jobs, that the directory was uploaded and downloaded.",
            )
        return base

    def _write(self, plan: Plan, attempt: Attempt) -> Outcome:
        carrier, note = self._session.carrier, self._origin
        if not isinstance(note, Note):
            return carrier.update(self.level, readable_from(self.level), plan)
        self._notebook.write(replace(note, attempt=attempt))
        try:
            outcome = carrier.update(self.level, readable_from(self.level), plan)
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


def _without_lost_dotfiles(base: Base, ours: Mapping[str, bytes]) -> Base:
    """An artifact leaves hidden files out unless it is told not to, and that must not delete them."""
    hidden = [path for path in base.files if "/." in f"/{path}"]
    if not hidden or any("/." in f"/{path}" for path in ours):
        return base
    log.warning(
        "No hidden file arrived, so %s is not deleted. Upload with `include-hidden-files: true`.",
        quoted(", ".join(hidden), 200),
    )
    return replace(base, files={path: content for path, content in base.files.items() if path not in hidden})
