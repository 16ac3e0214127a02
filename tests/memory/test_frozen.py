"""Memories as released versions wrote them. Every later version must open these; never write them again.

Each is JSON of path to content. A path is `BRANCH:FILE`, a file below the cache's directory, or a comment's
number. Bytes that are not UTF-8 are escaped as lone surrogates.
"""

import itertools
import json
from pathlib import Path

import pytest

from ledger_action.memory.stores import cache
from tests.memory.world import put
from tests.standin import ACTIONS_BOT

FROZEN = sorted(Path(__file__).with_name("frozen").glob("*.json"))

MERGED = {
    "image.bin": b"\0\xff",
    "notes.md": b"one\r\nTWO\r\nthree\r\n",
    "old.md": b"old\n",
    "tips/é.md": b"polished\n",
}
NONE = {
    "image.bin": b"\0\xff",
    "notes.md": b"one\r\nTWO\r\nthree\r\nlow\r\n",
    "runs.jsonl": b"1\n2\n",
    "tips/é.md": b"polished\n",
}


def thaw(world, stored):
    for path, text in stored.items():
        content = text.encode(errors="surrogateescape")
        if world.store == "branch":
            branch, _, name = path.partition(":")
            world.repo.commit(branch, {name: content})
        elif world.store == "comment":
            world.github.ids = itertools.count(int(path) - 2**32)  # later comments name it by its id
            assert world.issue.comment(text, ACTIONS_BOT).id == int(path)
        else:
            put(world.home / "cache", {path: content})


@pytest.mark.parametrize("fixture", FROZEN, ids=lambda path: path.stem)
def test_it_opens_and_can_be_written_to(open_world, fixture):
    world = open_world(fixture.stem.partition("-")[0])
    thaw(world, json.loads(fixture.read_text("utf-8")))
    assert world.restore().files == MERGED
    run = world.restore("none")
    assert run.files == NONE
    assert ('the lines with "wrong"' in run.restored.prompt) == (world.store != "cache")
    run.append("runs.jsonl", "3\n").save()
    assert world.restore("none").files == NONE | {"runs.jsonl": b"1\n2\n3\n"}


def test_each_store_has_a_fixture():
    assert {path.stem for path in FROZEN} >= {"branch-v1", "comment-v1", "cache-v1"}


def test_the_prefix_of_a_cache_key(plain):
    policy = plain.save({"a.md": "a"}).cache_key.split(".")[3]
    assert cache.key_prefix("notes", "none", policy) == "ledger-memory-v1.notes.none.a6830960."
