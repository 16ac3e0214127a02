"""The directory that a report goes into, which may hold other people's files too.

A file is ours only if it has one of our names and begins with our mark. No list is kept, so a build
that was killed, or a copy that lost its hidden files, is rebuilt like any other.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger_action.errors import Refused, quoted

INDEX = "index.html"
RUNS = "runs"
RUN_NAME_DIGITS = 20

_RUN_PAGE = re.compile(rf"[0-9a-f]{{{RUN_NAME_DIGITS}}}\.html")
_MARK = "Written by ledger-action report, which replaces or removes this file."
_FIRST_LINES = {".html": f"<!-- {_MARK} -->", ".css": f"/* {_MARK} */", ".js": f"/* {_MARK} */"}


class Folder:
    """Files are gathered aside, so the last report stays whole until the new one is."""

    def __init__(self, out: Path, scratch: Path) -> None:
        self._out = out
        self._scratch = scratch
        self._names: list[str] = []

    def add(self, name: str, text: str) -> None:
        path = self._scratch / name
        path.write_bytes(f"{_FIRST_LINES[path.suffix]}\n{text}".encode())
        self._names.append(name)

    def move_in(self) -> None:
        """In the order given, and then clear away the pages of runs that are no longer there."""
        for name in self._names:
            _refuse_if_foreign(self._out / name)
        (self._out / RUNS).mkdir(exist_ok=True)
        for name in self._names:
            (self._scratch / name).replace(self._out / name)
        current = set(self._names)
        for page in list((self._out / RUNS).iterdir()):
            if f"{RUNS}/{page.name}" not in current and _RUN_PAGE.fullmatch(page.name) and _is_ours(page):
                page.unlink()


@contextmanager
def writing_to(out: Path) -> Iterator[Folder]:
    try:
        _refuse_if_foreign(out / INDEX)  # the likely clash is found before the ledger is read
        if (out / RUNS).is_symlink() or (out / RUNS).is_file():
            raise _in_the_way(out / RUNS)
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".ledger-report-") as scratch:
            Path(scratch, RUNS).mkdir()
            folder = Folder(out, Path(scratch))
            yield folder
            folder.move_in()
    except OSError as error:
        raise Refused(
            "cannot_write",
            f"Cannot write the report to {quoted(out, 200)}: {error.strerror}. Give another directory.",
        ) from error


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    mark = _FIRST_LINES[path.suffix].encode()
    with path.open("rb") as file:
        return file.read(len(mark)) == mark


def _refuse_if_foreign(path: Path) -> None:
    if (path.exists() or path.is_symlink()) and not _is_ours(path):
        raise _in_the_way(path)


def _in_the_way(path: Path) -> Refused:
    return Refused(
        "file_in_the_way",
        f"{quoted(path, 200)} was not written by report, so nothing was changed."
        " Move it, or give another directory as out.",
    )
