"""`import`: take in the files of a branch that is not a memory of ours."""

from dataclasses import replace

from ledger_action.errors import Refused, quoted
from ledger_action.memory import book
from ledger_action.memory.checks import Checks
from ledger_action.memory.edits import Edit, FileChange
from ledger_action.memory.layers import LeftOut
from ledger_action.memory.levels import NONE, readable_from
from ledger_action.memory.results import Saved
from ledger_action.memory.session import Session
from ledger_action.memory.writing import planned, saved, write_id
from ledger_action.storage.store import Want, branch_name


def import_branch(session: Session, source: str | None, checks: Checks) -> Saved:
    name = branch_name(f"memory/{session.id}" if source is None else source)
    level = session.standing(default=NONE).level
    snapshot = session.patience().call(lambda: session.git_store.read({name: Want(tree=True)}))[name]
    if snapshot.head is None:
        raise Refused("branch_not_found", f"There is no branch {quoted(name)} to import. Name it with from.")
    if book.BOOK in snapshot.tree:
        message = f"{quoted(name)} is a level of a ledger-action memory. To lift a file from it, use promote."
        raise Refused("not_importable", message)
    files, unusable = book.usable_files(level, snapshot.tree)
    left_out = [*unusable, *(LeftOut(p, level, fault) for p in files if (fault := checks.rules.fault(p)))]
    changes = {
        path: FileChange(None, content) for path, content in files.items() if not checks.rules.fault(path)
    }
    edit = Edit(session.stamp(write_id(name, changes), "import", name), checks.admitted(changes))
    plan = planned(edit, level, checks, (), {})
    outcome = session.carrier.update(level, readable_from(level), plan, checks.accepts)
    result = saved(session, level, outcome, checks, (), checks.rules.policy)
    return replace(result, left_out=left_out + result.left_out)
