"""Read the whole ledger: one `git fetch`, which costs no API quota, then one run at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import groupby

from ledger_action.errors import Refused, quoted
from ledger_action.ledger.session import Session
from ledger_action.ledger.state import want_for
from ledger_action.records.canonical import text_hash
from ledger_action.runs import layout
from ledger_action.runs.chain import Run, load_run
from ledger_action.runs.status import Links
from ledger_action.storage.git import REGULAR_FILE, Entry, GitRepository
from ledger_action.storage.store import UNREADABLE

Progress = Callable[[float], None]  # the share that is done, from 0 to 1
Files = Iterable[tuple[Entry, bytes | None]]


@dataclass(frozen=True)
class Scan:
    links: Links
    wide: bool
    runs: Iterator[Run]


@contextmanager
def scan(session: Session, progress: Progress | None = None) -> Iterator[Scan]:
    """Every run, in no useful order. A ledger that was never created has none."""
    seen = session.transact(want_for([], []), lambda state, _: state.wide, fresh=True)
    links = seen.links
    if links.commit is None:
        if session.branch.patiently(lambda: session.store.was_deleted(session.branch_name)):
            message = f"The branch {quoted(session.branch_name)} was deleted, and its runs with it."
            raise Refused("branch_deleted", f"{message} Restore it from its last commit.")
        yield Scan(links, seen.value, iter(()))
        return
    with mirror(session, [session.branch_name], history=False) as git:
        head = git.head(session.branch_name) or links.commit
        yield Scan(replace(links, commit=head), seen.value, runs_in(files_at(git, head), progress))


@contextmanager
def mirror(session: Session, branches: list[str], *, history: bool) -> Iterator[GitRepository]:
    with ExitStack() as stack:
        yield session.branch.patiently(
            lambda: stack.enter_context(session.store.mirror(branches, history=history))
        )


def files_at(git: GitRepository, commit: str) -> Files:
    return git.contents(git.leaves(commit))


def runs_in(files: Files, progress: Progress | None = None) -> Iterator[Run]:
    """Fold a branch's files, given in order of path. Files that belong to no run are passed over."""
    admissions: dict[str, layout.Admission] = {}
    seen: set[str] = set()
    for folder, group in by_folder(files):
        if layout.RUN_FOLDER.fullmatch(folder):
            run = load_run(
                folder,
                ((entry.path[len(folder) + 1 :], _regular(entry, content)) for entry, content in group),
            )
            hashed = layout.hash_in(folder)
            seen.add(hashed)
            if admission := admissions.pop(hashed, None):
                run.admission, run.run_id = admission, admission.run_id
            if progress:
                progress(share_done(folder))
            yield run
            continue
        for entry, content in group:
            if layout.ADMISSION_PATH.fullmatch(entry.path):
                try:
                    admission = layout.read_admission(entry.path, _regular(entry, content))
                except Refused:
                    continue  # it names no run; `verify` reports it
                admissions[text_hash(admission.run_id)] = admission
    for hashed, admission in admissions.items():
        if hashed not in seen:
            yield Run(admission.run_id, layout.run_folder(admission.run_id, wide=False), admission)


def by_folder(files: Files) -> Iterator[tuple[str, Files]]:
    return groupby(files, key=lambda file: file[0].path.rpartition("/")[0])


def share_done(run_folder: str) -> float:
    """Hashes are spread evenly, and come in order."""
    return int(layout.hash_in(run_folder)[:4], 16) / 0xFFFF


def _regular(entry: Entry, content: bytes | None) -> bytes:
    return content if content is not None and entry.mode == REGULAR_FILE else UNREADABLE
