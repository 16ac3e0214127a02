"""Taking in a branch that another tool wrote."""

import pytest

from ledger_action import Refused
from tests.standin import SYMLINK


def test_import_goes_to_none_unless_a_level_is_named(lasting):
    lasting.repo.commit("memory/notes", {"a.jsonl": "1\n", "link": (SYMLINK, "a.jsonl"), "a.py": "x"})
    result = lasting.memory(None).import_(allowed_extensions=".jsonl")
    assert (result.level, [each.path for each in result.left_out]) == ("none", ["link", "a.py"])
    assert (lasting.seen("unapproved"), lasting.seen("none")) == ({}, {"a.jsonl": "1\n"})

    lasting.repo.commit("memory/notes", {"a.jsonl": "1\n2\n"})
    lasting.memory(None).import_(allowed_extensions=".jsonl")
    assert lasting.seen("none") == {"a.jsonl": "1\n2\n"}
    assert lasting.memory("approved").import_("memory/notes").level == "approved"


def test_import_is_no_way_around_promote(branch):
    branch.save({"a.md": "a"}, "none")
    for source, message in (
        ("memory-none/notes", "use promote"),
        ("nothing", "no branch"),
        ("main", "default"),
    ):
        with pytest.raises(Refused, match=message):
            branch.memory().import_(source)


def test_an_import_tears_no_entry_and_repeats_none(branch):
    branch.save({"a.md": "## 1\n- ok\n"}, "none")
    for count in (1, 2, 3):
        files = {"a.md": "## 2\n- ok\n", "b.md": "## b\n- ok\n" * count}
        branch.repo.commit("memory/notes", files | {"c.jsonl": "".join(f"{n}\n" for n in range(count))})
        branch.memory(None).import_()
        branch.restore("none").append("c.jsonl", f'"own {count}"\n').save()
    seen = branch.seen("none")
    assert seen.pop("c.jsonl") == '0\n"own 1"\n1\n"own 2"\n2\n"own 3"\n'
    assert sorted(seen.values()) == ["## 1\n- ok\n", "## 2\n- ok\n", "## b\n- ok\n" * 3]


def test_records_that_were_imported_at_two_levels_are_there_once(branch):
    branch.repo.commit("memory/notes", {"a.jsonl": "1\n2\n"})
    branch.memory(None).import_()
    branch.restore("none").append("a.jsonl", "9\n").save()
    branch.repo.commit("memory/notes", {"a.jsonl": "1\n2\n3\n"})
    branch.memory().import_()
    assert branch.seen("none") == {"a.jsonl": "1\n2\n3\n9\n"}
