"""Git objects in a bare repository, read and written in this process."""

import hashlib
import os
import re
import struct
import subprocess
import zlib
from bisect import bisect_left, insort
from collections import OrderedDict
from operator import itemgetter
from typing import NamedTuple

import pygit2

from .accounts import email

FILE, EXECUTABLE, SYMLINK, SUBMODULE, DIRECTORY = 0o100644, 0o100755, 0o120000, 0o160000, 0o40000
COMMIT, TREE, BLOB = 1, 2, 3
_TYPE_NAMES = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob"}
_TREE_ENTRY = re.compile(rb"((\d+) ([^\0]+)\0.{20})", re.DOTALL)
_MAX_CACHED_ROWS = 1_000_000
_PACK_FROM = 500  # new objects; from here on, one pack is cheaper than a file each


class PathConflict(ValueError):
    """A path is wanted both as a file and as a directory."""


class Entry(NamedTuple):
    name: str
    mode: int
    oid: str

    @property
    def type(self):
        return {DIRECTORY: "tree", SUBMODULE: "commit"}.get(self.mode, "blob")


class Objects:
    """Trees are kept as sorted rows, so that one edit to a huge directory needs no parse or sort."""

    def __init__(self, path):
        self.path = path
        self.git = pygit2.init_repository(path, bare=True)
        self._trees, self._cached_rows = OrderedDict(), 0

    def run(self, *arguments, stdin=b"", env=None):
        isolated = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": str(self.path)}
        env = {"PATH": os.environ["PATH"], **isolated, **(env or {})}
        return subprocess.run(["git", *arguments], input=stdin, env=env, capture_output=True, check=False)

    def get(self, oid):
        return self.git.get(oid) if re.fullmatch("[0-9a-f]{4,40}", oid) else None

    def size(self, entry):
        return self.git[entry.oid].size if entry.type == "blob" else 0

    def entries(self, tree):
        return [_entry(raw) for _, raw in self._rows(tree)]

    def find(self, tree, path):
        entry = Entry("", DIRECTORY, tree)
        for name in path.removesuffix("/").split("/") if path else []:
            rows = self._rows(entry.oid) if entry.mode == DIRECTORY else []
            if (index := _position(rows, name)) is None:
                return None
            entry = _entry(rows[index][1])
        return entry

    def walk(self, tree, prefix=""):
        for entry in self.entries(tree):
            yield prefix + entry.name, entry
            if entry.mode == DIRECTORY:
                yield from self.walk(entry.oid, f"{prefix}{entry.name}/")

    def tree_of(self, commit):
        return str(self.git[commit].tree_id)

    def history(self, oid):
        """Commits from `oid` back, lazily while history is linear."""
        commit = self.git[oid]
        while len(commit.parent_ids) == 1:
            yield commit
            commit = commit.parents[0]
        yield from self.git.walk(commit.id, pygit2.enums.SortMode.TOPOLOGICAL | pygit2.enums.SortMode.TIME)

    def between(self, excluded, head):
        walker = self.git.walk(head, pygit2.enums.SortMode.TOPOLOGICAL)
        for oid in excluded:
            walker.hide(oid)
        return list(walker)

    def write_tree(self, base, changes):
        """Apply `{path: None or (mode, bytes or oid)}` to the tree `base`, which may be None."""
        pending = {}
        tree = self._edit(base, changes, pending) or _hash(TREE, b"", pending)
        if len(pending) >= _PACK_FROM:
            self.run("index-pack", "--stdin", stdin=_pack(pending.values())).check_returncode()
        else:
            for oid, (kind, data) in pending.items():
                self._write_loose(oid, kind, data)
        return tree

    def write_commit(self, tree, parents, message, login, when, signature):
        """`signature` is the state that GitHub will report, or None for an unsigned commit."""
        author = f"{login} <{email(login)}>"
        committer = "GitHub <noreply@github.com>" if signature == "VALID" else author
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {author} {int(when)} +0000", f"committer {committer} {int(when)} +0000"]
        if signature:
            lines += ["gpgsig -----BEGIN PGP SIGNATURE-----", " ", f" simulated {signature}"]
            lines += [" -----END PGP SIGNATURE-----", " "]
        return str(self.git.odb.write(COMMIT, "\n".join([*lines, "", message]).encode()))

    def _write_loose(self, oid, kind, data):
        # Not through libgit2, which would hash a directory of 100,000 runs twice more and compress it.
        path = self.path / "objects" / oid[:2] / oid[2:]
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            unfinished = self.path / "unfinished-object"
            unfinished.write_bytes(zlib.compress(_framed(kind, data), 1 if len(data) < 100_000 else 0))
            unfinished.replace(path)

    def _edit(self, tree, changes, pending):
        rows = list(self._rows(tree)) if tree else []
        files, folders = {}, {}
        for path, change in changes.items():
            name, slash, rest = path.partition("/")
            if slash:
                folders.setdefault(name, {})[rest] = change
            else:
                files[name] = change
        for name in sorted(files.keys() | folders.keys()):
            index = _position(rows, name)
            old = None if index is None else _entry(rows.pop(index)[1])
            if name in files and files[name] is None:
                old = None
            if name in folders:
                if files.get(name) or (old and old.mode != DIRECTORY):
                    raise PathConflict(name)
                mode, oid = DIRECTORY, self._edit(old and old.oid, folders[name], pending)
            else:
                mode, content = files[name] or (None, None)
                if old and old.mode == DIRECTORY != mode:
                    raise PathConflict(name)
                oid = _hash(BLOB, content, pending) if isinstance(content, bytes) else content
            if oid:
                raw_name = os.fsencode(name)
                raw = b"%o %s\0%s" % (mode, raw_name, bytes.fromhex(oid))
                insort(rows, (raw_name + b"/" if mode == DIRECTORY else raw_name, raw))
        if not rows:
            return None
        oid = _hash(TREE, b"".join(map(itemgetter(1), rows)), pending)
        self._remember(oid, rows)
        return oid

    def _rows(self, tree):
        if (rows := self._trees.get(tree)) is None:
            found = _TREE_ENTRY.findall(self.git.odb.read(tree)[1])
            rows = [(name + b"/" if mode == b"40000" else name, raw) for raw, mode, name in found]
        self._remember(tree, rows)
        return rows

    def _remember(self, tree, rows):
        if tree not in self._trees:
            self._trees[tree] = rows
            self._cached_rows += len(rows)
        self._trees.move_to_end(tree)
        while self._cached_rows > _MAX_CACHED_ROWS:
            self._cached_rows -= len(self._trees.popitem(last=False)[1])


def signature_state(commit):
    signature = commit.gpg_signature[0]
    if not signature:
        return None
    simulated = re.search(rb"simulated (\w+)", signature)
    return simulated[1].decode() if simulated else "UNKNOWN_KEY"


def is_valid_path(path):
    return "\0" not in path and not {"", ".", "..", ".git"} & set(path.lower().split("/"))


def _position(rows, name):
    for key in (os.fsencode(name), os.fsencode(name + "/")):
        index = bisect_left(rows, (key,))
        if index < len(rows) and rows[index][0] == key:
            return index
    return None


def _entry(raw):
    mode, _, name = raw[:-21].partition(b" ")
    return Entry(os.fsdecode(name), int(mode, 8), raw[-20:].hex())


def _framed(kind, data):
    return b"%s %d\0" % (_TYPE_NAMES[kind], len(data)) + data


def _hash(kind, data, pending):
    oid = hashlib.sha1(_framed(kind, data)).hexdigest()
    pending[oid] = kind, data
    return oid


def _pack(objects):
    pack = bytearray(b"PACK" + struct.pack(">II", 2, len(objects)))
    for kind, data in objects:
        byte, size = kind << 4 | len(data) & 15, len(data) >> 4
        while size:
            pack.append(byte | 128)
            byte, size = size & 127, size >> 7
        pack.append(byte)
        pack += zlib.compress(data, 1)
    return pack + hashlib.sha1(pack).digest()
