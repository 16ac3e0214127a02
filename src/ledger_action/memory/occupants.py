"""What a restore finds in its directory: an earlier restore's files, and foreign ones, which it leaves be.

A foreign file is never saved: it may be private or a lower run's, and would be in the next restore's way.
"""

from dataclasses import dataclass
from pathlib import Path

from ledger_action.errors import Refused, quoted
from ledger_action.memory import disk
from ledger_action.memory.bases import Files
from ledger_action.memory.book import file_fault
from ledger_action.memory.layers import Layers
from ledger_action.memory.names import Namespace
from ledger_action.memory.notes import Notebook
from ledger_action.memory.retractions import Retractions
from ledger_action.memory.stores.carrier import Carrier

FOREIGN = "was in the directory before the restore"

_MAX_FOREIGN = 1000  # each takes room in the token
_WAY_OUT = "Move it away, or name another directory"


@dataclass(frozen=True)
class Occupants:
    directory: Path
    replaceable: list[str]
    foreign: Files

    def staying_beside(self, files: Files, retractions: Retractions, layers: Layers) -> Files:
        """The foreign files, but for those that are the same as one of the memory's `files`."""
        staying = {path: content for path, content in self.foreign.items() if files.get(path) != content}
        names = Namespace(files if staying else ())
        for path, content in staying.items():
            if path in files or not names.fits(path):
                raise _refusal(self.directory, path, f"is in the way of the memory's own. {_WAY_OUT}")
            if retractions.remainder(path, content) != content:
                raise _refusal(self.directory, path, f"was retracted from the memory. {_WAY_OUT}")
            for layer in layers.values():  # on a runner that keeps its disk, a job outlives its note
                if path in layer.versions and layer.versions[path].content == content:
                    raise _refusal(self.directory, path, f"is left from a run at {layer.level}. {_WAY_OUT}")
        return staying


def occupants_of(directory: Path, notebook: Notebook, carrier: Carrier) -> Occupants:
    found = disk.read(directory)
    note = notebook.read() if found else None
    base = note.settled(carrier).base if note else None
    replaceable, foreign = [], dict[str, bytes]()
    for path, item in sorted(found.items()):
        content = item.content or b""
        if fault := file_fault(path, item):  # a link could lead a write outside, and `.git` marks a checkout
            raise _refusal(directory, path, f"{fault}. {_WAY_OUT}")
        if base and base.files.get(path) == content:
            replaceable.append(path)
        elif base and not base.is_foreign(path):  # it is the work of a run, perhaps at a lower level
            raise _refusal(directory, path, "has not been saved. Save it, or move it away")
        elif len(foreign) < _MAX_FOREIGN:
            foreign[path] = content
        else:
            why = f"is one of over {_MAX_FOREIGN:,} files that no restore put there. Name another directory"
            raise _refusal(directory, path, why)
    return Occupants(directory, replaceable, foreign)


def _refusal(directory: Path, path: str, why: str) -> Refused:
    return Refused("directory_not_empty", f"{quoted(directory, 200)} holds {quoted(path)}, which {why}.")
