"""Whatever a reader is given, it reads it or raises the one documented error."""

import base64
import copy
import json
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_action import LedgerError
from ledger_action.memory import book
from ledger_action.memory.edits import Edit, FileChange, apply
from ledger_action.memory.layers import Layer
from ledger_action.memory.names import name_fault
from ledger_action.memory.packing import as_bytes, pack, unpack
from ledger_action.memory.retractions import Stamp
from ledger_action.memory.stores.comment import converged
from ledger_action.memory.stores.comment_text import Posting, parse, render
from ledger_action.memory.view import view_of
from ledger_action.storage.store import Item

FROZEN = Path(__file__).with_name("frozen")
ODD = (
    None,
    True,
    -1,
    1.5,
    "",
    "../x",
    "\ud800",
    "0000-99-99T00:00:00Z",
    [],
    [[]],
    ["x"],
    {},
    {"../x": "x"},
    {"a": {}},
)
STAMP = Stamp("new", "save", "2027-01-01T00:00:00Z")


def mutations(document):
    """The document with each of its parts in turn replaced by each odd value."""
    yield from ODD
    members = (
        document.items()
        if isinstance(document, dict)
        else enumerate(document)
        if isinstance(document, list)
        else ()
    )
    for key, member in members:
        for odd in mutations(member):
            changed = copy.copy(document)
            changed[key] = odd
            yield changed


def use(layer):
    """What was read can be shown, written to and read again."""
    assert not any(map(name_fault, view_of([layer]).files))
    written = apply([layer], Edit(STAMP, {"notes.md": FileChange(None, b"new\n")})).layer
    assert parse(render("m", Posting(written, frozenset(), None)), "m", "none").layer.serial == written.serial


def test_the_book():
    stored = json.loads((FROZEN / "branch-v1.json").read_text("utf-8"))
    tree = {
        p.partition(":")[2]: Item(0o100644, as_bytes(c))
        for p, c in stored.items()
        if p.startswith("memory-none")
    }
    outcomes = set()
    for document in mutations(json.loads(tree[book.BOOK].content)):
        layer = book.read_layer(
            "none", tree | {book.BOOK: Item(0o100644, json.dumps(document).encode())}, "here"
        )
        outcomes.add(layer.unreadable and layer.unreadable.code)
        use(layer)
    assert outcomes == {None, "memory_unreadable", "unsupported_memory_version"}


def test_a_comment():
    *_, body = json.loads((FROZEN / "comment-v1.json").read_text("utf-8")).values()
    marker, read = "<!-- ledger-memory none notes ", 0
    for document in mutations(unpack(body.removeprefix(marker).partition(" ")[0])):
        try:
            posting = parse(f"{marker}{pack(document)} -->", "notes", "none")
        except ValueError:
            continue
        use(converged([], [Posting(Layer("none", serial=99), frozenset(), None), posting]))
        read += 1
    assert read


@pytest.mark.parametrize("store", ["cache", "branch"])
def test_a_base_and_a_note(open_world, store):
    world = open_world(store)
    world.save({"a.md": "a\n"})
    run = world.restore().write({".git": "This stops each save before its first request."})
    (note,) = (each for each in world.home.glob("temp/*/notes/*") if run.restored.base in each.read_text())
    for document in mutations(json.loads(note.read_text())):
        note.write_text(json.dumps(document))
        with pytest.raises(LedgerError):
            run.save()
    world.options |= {"local": world.home / "nowhere"} if store == "branch" else {}
    for document in mutations(
        unpack(run.restored.base.removeprefix("v1.")) | {"described": {"b.md": [1, "x"]}}
    ):
        with pytest.raises(LedgerError):
            run.save_in_another_job(base=f"v1.{pack(document)}")


@settings(max_examples=100)
@given(st.text() | st.binary().map(lambda content: pack(content.hex())[:-2]))
def test_any_text(text):
    with suppress(ValueError):
        assert isinstance(unpack(text), dict)
    if not name_fault(text):
        assert Path("/memory", text).resolve().is_relative_to("/memory")


def test_a_packed_bomb_is_refused():
    with pytest.raises(ValueError, match="too large"):
        unpack(base64.b64encode(zlib.compress(b" " * 2**25, 1)).decode())
