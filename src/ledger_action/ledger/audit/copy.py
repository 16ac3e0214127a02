"""The ledger and its evidence on disk, whatever state they are in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ledger_action.ledger.scanning import mirror
from ledger_action.ledger.session import Session
from ledger_action.runs import layout
from ledger_action.storage.branch import Tentative
from ledger_action.storage.git import GitRepository
from ledger_action.storage.local import LocalStore
from ledger_action.storage.store import Snapshot, Want


@dataclass(frozen=True)
class Copy:
    git: GitRepository
    head: str
    evidence_head: str | None
    repository: str | None  # its name today, if it is on GitHub


@contextmanager
def copy_of(session: Session, *, history: bool) -> Iterator[Copy | None]:
    """None if there is no ledger. This does not read the marker, since a damaged one is a finding."""
    seen = _look(session)
    if seen.head is None:
        yield None
        return
    evidence = session.evidence_branch.name
    # A pattern may match nothing. And as evidence is written first, it must be looked at last.
    with mirror(session, [session.branch_name, f"{evidence}*"], history=history) as git:
        head = git.head(session.branch_name) or seen.head
        yield Copy(git, head, git.head(evidence), seen.repository)


def _look(session: Session) -> Snapshot:
    if isinstance(store := session.store, LocalStore):
        # In a single-branch clone the ledger is the default branch, which the store's own reads refuse.
        return Snapshot(store.git.head(session.branch_name) if store.exists() else None)

    def exists(snapshot: Snapshot) -> bool | Tentative[bool]:
        return True if snapshot.head else Tentative(False)

    return session.branch.transact(Want(), exists, fresh=True).snapshot


def marker_of(copy: Copy) -> layout.Marker:
    """Refuses a branch that is not a ledger of a version that we know."""
    files = copy.git.contents(copy.git.entries(copy.head, [layout.MARKER, layout.WIDE_MARKER]))
    meta = {e.path.rpartition("/")[2]: content or b"" for e, content in files if e.path != layout.META}
    return layout.read_marker(meta)


def width_of(copy: Copy) -> tuple[int, bool]:
    """The entries of the widest directory in IDKMesh's layout, and whether the ledger was widened."""
    paths = [
        entry.path for entry in copy.git.entries(copy.head, ["admissions/", "runs/", layout.WIDE_MARKER])
    ]
    width = max(sum(path.startswith(folder) for path in paths) for folder in ("admissions/", "runs/"))
    return width, layout.WIDE_MARKER in paths
