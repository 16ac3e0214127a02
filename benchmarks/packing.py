"""Write a long history straight into a Git pack.

`git fast-import` spends half a millisecond a commit on each thousand entries of a directory. Here, as after
`git gc`, the versions of a wide directory are small deltas against a shared base.
"""

import hashlib
import struct
import zlib
from bisect import bisect_left, bisect_right

_KINDS = {"commit": 1, "tree": 2, "blob": 3}
_REF_DELTA = 7
_WIDE = 64  # entries; a smaller directory is stored whole
_CHANGES_PER_BASE = 30
_MAX_DEPTH = 50
_MAX_COPY = 0xFFFF


class Pack:
    """Commits on one branch, each of which adds files. `finish` makes them part of the repository."""

    def __init__(self, repository):
        self._directory = repository / "objects" / "pack"
        self._body = bytearray()
        self._index = {}  # id: (checksum, offset)
        self._root = _Directory()
        self.head = None

    def commit(self, files, message, when):
        for path, content in files.items():
            self._root.put(path.encode().split(b"/"), self.add("blob", content))
        parent = f"parent {self.head}\n" if self.head else ""
        who = f"ledger-action <ledger-action@localhost> {when} +0000"
        text = f"tree {self._root.write(self).hex()}\n{parent}author {who}\ncommitter {who}\n\n{message}\n"
        self.head = self.add("commit", text.encode()).hex()

    def add(self, kind, content, base=None, delta=None):
        hashed = hashlib.sha1(f"{kind} {len(content)}\0".encode())
        hashed.update(content)
        if (oid := hashed.digest()) not in self._index:
            number, data = (_REF_DELTA, delta) if base else (_KINDS[kind], content)
            rest = len(data) >> 4
            header = bytes([bool(rest) << 7 | number << 4 | len(data) & 15]) + (
                _varint(rest) if rest else b""
            )
            entry = header + (base or b"") + zlib.compress(data, 1)
            self._index[oid] = zlib.crc32(entry), 12 + len(self._body)
            self._body += entry
        return oid

    def finish(self):
        pack = b"PACK" + struct.pack(">II", 2, len(self._index)) + self._body
        name, oids = hashlib.sha1(pack).digest(), sorted(self._index)
        firsts = [oid[0] for oid in oids]
        index = b"\xfftOc" + struct.pack(">257I", 2, *(bisect_right(firsts, byte) for byte in range(256)))
        index += b"".join(oids)
        for column in (0, 1):
            index += struct.pack(f">{len(oids)}I", *(self._index[oid][column] for oid in oids))
        (self._directory / f"pack-{name.hex()}.pack").write_bytes(pack + name)
        (self._directory / f"pack-{name.hex()}.idx").write_bytes(
            index + name + hashlib.sha1(index + name).digest()
        )


class _Directory:
    def __init__(self):
        self.names, self.rows, self.folders = [], [], {}
        self.pending = {}  # name: a blob's id, or None for a folder
        self.base, self.base_names, self.changed, self.depth = None, [], {}, 0

    def put(self, path, blob):
        name, *rest = path
        self.pending[name] = None if rest else blob
        if rest:
            if name not in self.folders:
                self.folders[name] = _Directory()
            self.folders[name].put(rest, blob)

    def write(self, pack):
        # No name here is the start of another, so plain order is Git's.
        for name, blob in sorted(self.pending.items()):
            row = b"%s %s\0%s" % (
                b"100644" if blob else b"40000",
                name,
                blob or self.folders[name].write(pack),
            )
            at = bisect_left(self.names, name)
            end = at + (self.names[at : at + 1] == [name])
            self.names[at:end], self.rows[at:end] = [name], [row]
            self.changed[name] = row
        self.pending = {}
        content = b"".join(self.rows)
        if len(self.rows) < _WIDE:
            return pack.add("tree", content)
        chained = self.base and self.depth < _MAX_DEPTH
        oid = (
            pack.add("tree", content, self.base, self._delta(content))
            if chained
            else pack.add("tree", content)
        )
        if not chained or len(self.changed) >= _CHANGES_PER_BASE:
            self.base, self.base_names, self.changed = oid, list(self.names), {}
            self.depth = self.depth + 1 if chained else 0
        return oid

    def _delta(self, content):
        """The entries of a wide directory are all equally long."""
        width, names, done = len(self.rows[0]), self.base_names, 0
        parts = [_varint(len(names) * width), _varint(len(content))]
        for name, row in sorted(self.changed.items()):
            at = bisect_left(names, name)
            parts += [*_copy(done * width, at * width), bytes([len(row)]), row]
            done = at + (names[at : at + 1] == [name])
        return b"".join([*parts, *_copy(done * width, len(names) * width)])


def _copy(start, end):
    return (struct.pack("<BIH", 0xBF, at, min(_MAX_COPY, end - at)) for at in range(start, end, _MAX_COPY))


def _varint(number):
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])
