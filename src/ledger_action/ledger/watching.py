"""The open runs of a ledger. Given a checkpoint, only what changed since the last scan is read.

A checkpoint is a cache, never a truth: if it is missing, damaged or out of reach, everything is read.
"""

import json
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from ledger_action.errors import Refused, quoted
from ledger_action.ledger.scanning import Progress, scan
from ledger_action.ledger.session import Session
from ledger_action.ledger.state import LedgerState
from ledger_action.records.canonical import parse_time
from ledger_action.runs import layout
from ledger_action.runs.chain import Run, load_run
from ledger_action.runs.claims import Policy, Situation
from ledger_action.runs.plans import attention_for, is_open
from ledger_action.runs.status import Links
from ledger_action.runs.threads import issues_of
from ledger_action.storage.store import Want

log = logging.getLogger("ledger_action")

Observer = Callable[[Run, Links], None]  # is shown every run that is read, finished ones too

_CHECKPOINT_KIND = "ledger-action-recover-checkpoint/1"
_MAX_REREAD = 1000  # past this many runs, one fetch is cheaper than the queries
_END_OF_TIME = datetime.max.replace(tzinfo=timezone.utc)


@dataclass(frozen=True)
class OpenRuns:
    runs: list[Run]
    links: Links
    width: int  # how many runs share the one directory of IDKMesh's layout
    wide: bool
    unread: dict[str, float] = field(default_factory=dict)  # as in a checkpoint's `resting`

    @property
    def advice(self) -> str | None:
        return None if self.wide else layout.width_advice(self.width)


@dataclass(frozen=True)
class _Checkpoint:
    kind: str
    commit: str
    width: int
    folders: list[str]  # to read every time
    resting: dict[str, float]  # folders to read once they have been idle too long, and since when they are
    admissions: list[str]  # of runs with no record to name their key


def open_runs(
    session: Session, watch: Path | None, policy: Policy, progress: Progress | None, observe: Observer | None
) -> OpenRuns:
    """Given `watch`, an open run that is known to need nothing may be left out."""
    checkpoint = _load(watch) if watch else None
    found = (checkpoint and _since(session, checkpoint, policy, observe)) or _all(session, progress, observe)
    if watch and found.links.commit:
        _save(watch, found.links.commit, found)
    return found


def _all(session: Session, progress: Progress | None, observe: Observer | None) -> OpenRuns:
    runs, width = [], 0
    with scan(session, progress) as ledger:
        for run in ledger.runs:
            width += bool(run.records or run.problem) and not layout.is_wide(run.folder)
            if observe:
                observe(run, ledger.links)
            if is_open(run):
                runs.append(run)
        return OpenRuns(runs, ledger.links, width, ledger.wide)


def _since(
    session: Session, checkpoint: _Checkpoint, policy: Policy, observe: Observer | None
) -> OpenRuns | None:
    changed = session.branch.patiently(
        lambda: session.store.added_since(session.branch_name, checkpoint.commit)
    )
    if changed is None:
        log.info("The checkpoint is too far behind, or not of this branch; reading the whole ledger.")
        return None
    head, paths = changed
    records = [path for path in paths if layout.RUN_FOLDER.fullmatch(path.rpartition("/")[0])]
    limit = session.runtime.wall_clock() - policy.stalled_after
    stalled = (folder for folder, since in checkpoint.resting.items() if since < limit)
    folders = {*checkpoint.folders, *stalled, *(path.rpartition("/")[0] for path in records)}
    admissions = {*checkpoint.admissions, *filter(layout.ADMISSION_PATH.fullmatch, paths)}
    if len(folders) > _MAX_REREAD:
        return None

    # Pinned, because the next checkpoint vouches for everything up to this very commit.
    want = Want(frozenset(admissions), frozenset({layout.META, *folders}), at=head)
    seen = session.transact(
        want, lambda state, _: (list(_runs(state, folders, admissions)), state.wide), fresh=True
    )
    runs, wide = seen.value
    if observe:
        for run in runs:
            observe(run, seen.links)
    opened = sum(path.endswith(layout.record_name(1)) and not layout.is_wide(path) for path in records)
    read = {run.folder for run in runs}
    unread = {folder: since for folder, since in checkpoint.resting.items() if folder not in read}
    return OpenRuns(list(filter(is_open, runs)), seen.links, checkpoint.width + opened, wide, unread)


def _runs(state: LedgerState, folders: set[str], admission_paths: set[str]) -> Iterator[Run]:
    read = {folder: sorted(state.snapshot.folder(folder).items()) for folder in sorted(folders)}
    runs = {folder: load_run(folder, files) for folder, files in read.items() if files}
    for path in sorted(admission_paths):
        try:
            admission = layout.read_admission(path, state.snapshot.file(path) or b"")
        except Refused:
            continue
        known = next(
            (runs[folder] for folder in layout.run_folders(admission.run_id) if folder in runs), None
        )
        run = known or state.run(admission.run_id)
        run.admission, run.run_id = admission, admission.run_id
        runs[run.folder] = run
    yield from runs.values()


def _load(path: Path) -> _Checkpoint | None:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refused("bad_checkpoint", f"Cannot read {quoted(path, 200)}: {error.strerror}.") from None
    if content.strip() and _CHECKPOINT_KIND.rpartition("/")[0].encode() not in content:
        raise Refused("bad_checkpoint", f"{quoted(path, 200)} is some other file, and would be overwritten.")
    try:
        saved = _Checkpoint(**json.loads(content))
        usable = (
            saved.kind == _CHECKPOINT_KIND
            and re.fullmatch(r"[0-9a-f]{40,64}", saved.commit)
            and isinstance(saved.width, int)
            and all(map(layout.RUN_FOLDER.fullmatch, [*saved.folders, *saved.resting]))
            and all(isinstance(since, float) for since in dict.values(saved.resting))
            and all(map(layout.ADMISSION_PATH.fullmatch, saved.admissions))
        )
    except (ValueError, TypeError, RecursionError):
        return None
    return saved if usable else None


def _resting_since(run: Run) -> datetime | None:
    """The time of its last record, if the run needs nothing until it gets another or stalls.

    An unsettled attempt can lose its owner, and a status comment can be deleted, with no record of it.
    """
    if not run.records or any(attempt.unsettled for attempt in run.attempts) or issues_of(run.records):
        return None
    since = parse_time(run.records[-1]["event"]["occurred_at"])
    return None if attention_for(Situation(run, since, Policy())) else since


def _save(path: Path, commit: str, found: OpenRuns) -> None:
    keys = (run.admission.key for run in found.runs if run.admission and not run.records)
    admissions = [each for key in keys for each in layout.admission_paths(key)]
    folders, resting = [], dict(found.unread)
    for run in found.runs:
        if (since := _resting_since(run)) is None:
            folders.append(run.folder)
        elif attention_for(Situation(run, _END_OF_TIME, Policy())):  # one that awaits a person never stalls
            resting[run.folder] = since.timestamp()
    saved = _Checkpoint(_CHECKPOINT_KIND, commit, found.width, folders, resting, admissions)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(saved)) + "\n", "utf-8")
    except OSError as error:
        raise Refused("bad_checkpoint", f"Cannot write {quoted(path, 200)}: {error.strerror}.") from None
