"""Which paths a memory can hold, and what a conflict copy is called."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from posixpath import splitext

from ledger_action import credentials
from ledger_action.errors import UsageError, quoted
from ledger_action.storage.store import MAX_TREE_DEPTH

BOOKKEEPING = ".ledger-memory"

_MAX_NAME_BYTES = 230  # file systems allow 255, and a conflict copy needs 22 more
_MAX_PATH_BYTES = 800
_COPY_MARK = re.compile(r"\.conflict-[0-9a-f]{12}(?=(?:\.[^./]*)?(?:/|$))")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\\\\\ud800-\udfff\ufffd]")
# macOS ignores these characters in a name, and Windows what trails it, so each can disguise `.git`.
_DISGUISE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]|[. ]*(?::.*)?$")


def name_fault(path: str) -> str | None:
    """Why no memory can hold this path, if none can."""
    names = original_of(path).split("/")
    if _UNPRINTABLE.search(path):
        return "has a backslash, a control character or broken text in its name"
    if any(not name.strip(". ") for name in names):
        return "is not a path inside the directory"
    if (
        max(len(n.encode()) for n in names) > _MAX_NAME_BYTES
        or len("/".join(names).encode()) > _MAX_PATH_BYTES
    ):
        return "has a name that is too long"
    if len(names) > MAX_TREE_DEPTH:
        return f"is more than {MAX_TREE_DEPTH} folders deep"
    plain = [_DISGUISE.sub("", name).lower() for name in names]
    if ".git" in plain or "git~1" in plain:
        return "is a .git path"
    if plain[0] == BOOKKEEPING:
        return f"is in {BOOKKEEPING}, which is reserved"
    if plain[:2] == [".github", "workflows"]:
        return "is in .github/workflows, where GitHub could run it"
    if kind := credentials.find(path):
        return f"has {kind} in its name"
    return None


def memory_path(file: str) -> str:
    if fault := name_fault(path := file.removeprefix("./")):
        raise UsageError("invalid_option", f"Name a file by its path in the memory: {quoted(file)} {fault}.")
    return path


def original_of(path: str) -> str:
    """The path that a conflict copy was made of. Any other path is its own original."""
    return _COPY_MARK.sub("", path)


def suffix_of(path: str) -> str:
    return splitext(original_of(path))[1].lower()


def folders_of(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]


class Namespace:
    """Paths in use. None can be both a file and a folder."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._files = set(paths)
        self._folders = Counter(folder for path in self._files for folder in folders_of(path))

    def add(self, path: str) -> None:
        if path not in self._files:
            self._files.add(path)
            self._folders.update(folders_of(path))

    def remove(self, path: str) -> None:
        if path in self._files:
            self._files.remove(path)
            self._folders.subtract(folders_of(path))

    def fits(self, path: str) -> bool:
        return not self._folders[path] and self._files.isdisjoint(folders_of(path))

    def copy_name(self, path: str, content: bytes, held: dict[str, bytes]) -> str:
        """A name for `content` beside `path` that is free, or at which `held` has that very content."""
        path, digest = original_of(path), hashlib.sha256(content)
        # Below a name that a file has taken, it is the folder that has to give way.
        taken = next((folder for folder in folders_of(path) if folder in self._files), path)
        stem, extension = splitext(taken)
        while True:
            name = f"{stem}.conflict-{digest.hexdigest()[:12]}{extension}{path[len(taken) :]}"
            if held.get(name) == content or (name not in self._files and self.fits(name)):
                return name
            digest.update(b"\0")
