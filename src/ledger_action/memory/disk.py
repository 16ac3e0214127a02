"""A directory as a tree of files. No symbolic link is ever followed, and no file is made executable."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from ledger_action.errors import Refused, quoted
from ledger_action.memory.names import folders_of
from ledger_action.storage.store import MAX_TREE_DEPTH, Item, Tree, check_tree_size, has_content


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"Could not use {quoted(error.filename, 200)}: {error.strerror}."
        raise Refused("path_unusable", message) from None


def located(path: str | PathLike[str]) -> Path:
    """As a user names a directory, which need not exist yet."""
    directory = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - pathlib's raise RuntimeError
    with explained(), suppress(FileNotFoundError):
        directory.stat()
    return directory


def read(root: Path) -> Tree:
    """Empty if there is no such directory. `.git` is listed, and not entered."""
    tree, folders, count, size = {}, [""] if root.exists() else [], 0, 0
    with explained():
        while folders:
            folder = folders.pop()
            with os.scandir(root / folder) as entries:
                for entry in entries:
                    path, found = folder + entry.name, entry.stat(follow_symlinks=False)
                    # Windows calls a junction a directory, though it leads elsewhere as a link does.
                    mode = stat.S_IFLNK if _is_junction(found) else found.st_mode
                    count, size = count + 1, size + found.st_size * has_content(mode, found.st_size)
                    check_tree_size(count, size)
                    if stat.S_ISDIR(mode) and entry.name != ".git" and path.count("/") + 1 < MAX_TREE_DEPTH:
                        folders.append(f"{path}/")
                    else:
                        content = Path(entry).read_bytes() if has_content(mode, found.st_size) else None
                        tree[path] = Item(mode, content)
    return tree


def write(root: Path, files: Mapping[str, bytes | None]) -> None:
    """None deletes. The caller has made sure that no path leads through a link."""
    with explained():
        root.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            if content is None:
                _remove(root, path)
            else:
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(content)


def fill(root: Path, files: Mapping[str, bytes]) -> list[str]:
    """Create the files, and overwrite none. Returns those that this file system cannot name."""
    unnamed = []
    spellings: dict[int, str] = {}
    with explained():
        root.mkdir(parents=True, exist_ok=True)
        for folder, _, _ in os.walk(root, topdown=False):  # an empty one could have a file's name
            name = Path(folder).relative_to(root).as_posix()
            if not files.keys().isdisjoint([name, *folders_of(name)]):
                Path(folder).rmdir()
        for path, content in files.items():
            try:
                _create(root, path, content, spellings)
            except (FileExistsError, NotADirectoryError):
                unnamed.append(path)
    return unnamed


def _create(root: Path, path: str, content: bytes, spellings: dict[int, str]) -> None:
    """On macOS and Windows `Notes` is `notes`. The second comer would seem renamed to the next save."""
    if os.name == "nt" and any(_windows_refuses(name) for name in path.split("/")):
        raise FileExistsError
    for folder in folders_of(path):
        (root / folder).mkdir(exist_ok=True)
        if (inode := (root / folder).stat().st_ino) and spellings.setdefault(inode, folder) != folder:
            raise FileExistsError
    with (root / path).open("xb") as file:
        file.write(content)


def _windows_refuses(name: str) -> bool:
    devices = {"CON", "PRN", "AUX", "NUL", *(f"{port}{n}" for port in ("COM", "LPT") for n in range(1, 10))}
    return bool(set(name) & set('<>:"|?*')) or name[-1] in ". " or name.split(".")[0].upper() in devices


def _is_junction(found: os.stat_result) -> bool:
    return stat.S_ISDIR(found.st_mode) and bool(getattr(found, "st_reparse_tag", 0))


def _remove(root: Path, path: str) -> None:
    (root / path).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in reversed(folders_of(path)):
            (root / folder).rmdir()
