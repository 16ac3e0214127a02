"""Trust flows down only, in every store."""

import pytest

from ledger_action import Refused, UsageError
from tests.memory.world import LEVELS


def test_for_every_pair_of_levels_the_higher_reaches_the_lower_and_never_the_reverse(world):
    for level in LEVELS:
        world.restore(level).write({f"{level}.md": level}).append("shared.md", f"{level}\n").save()
    for number, level in enumerate(LEVELS):
        readable = LEVELS[: number + 1]
        expected = {f"{name}.md": name for name in readable} | {
            "shared.md": "".join(f"{n}\n" for n in readable)
        }
        assert world.seen(level) == expected


def test_a_deletion_stays_at_its_level(world):
    world.save({"a.md": "a\n", "b.md": "b\n"})
    world.save({"a.md": None}, "unapproved")
    assert [list(world.seen(level)) for level in ("approved", "none")] == [["a.md", "b.md"], ["b.md"]]


def test_a_save_uses_the_lower_of_its_own_level_and_its_restores(plain):
    run = plain.restore("none").write({"a.md": "a"})
    assert plain.memory("merged").save(run.path).level == "none"
    assert plain.restore("none").write({"b.md": "b"}).save_in_another_job("merged").level == "none"
    assert (
        plain.restore("merged").write({"c.md": "c"}).save_in_another_job("unapproved").level == "unapproved"
    )
    assert plain.seen("approved") == {}


def test_an_inherited_file_is_not_copied_down(branch):
    branch.save({"a.md": "one\n"})
    branch.save({"b.md": "b\n"}, "none")
    assert "a.md" not in branch.repo.files("memory-none/notes")
    branch.save({"a.md": "two\n"})
    assert branch.seen("none")["a.md"] == "two\n"


def test_a_higher_change_to_other_lines_merges_with_a_lower_edit(plain):
    plain.save({"a.md": "1\n2\n3\n"})
    plain.save({"a.md": "1\n2\nlow\nmore\n"}, "none")
    plain.save({"a.md": "1\nhigh\n3\n"})
    assert plain.seen("none") == {"a.md": "1\nhigh\nlow\nmore\n"}


@pytest.mark.parametrize("higher", ["high\n", None])
def test_on_the_same_lines_the_higher_text_wins_and_the_lower_is_a_conflict_copy(plain, higher):
    plain.save({"a.md": "old\n"})
    plain.save({"a.md": "low\n"}, "none")
    plain.save({"a.md": higher})
    seen = plain.seen("none")
    assert seen.pop("a.md", None) == higher
    ((copy, text),) = seen.items()
    assert (copy[:11], text) == ("a.conflict-", "low\n")

    plain.save({"other.md": "x"}, "none")
    assert plain.seen("none")[copy] == "low\n"
    plain.save({copy: None, "a.md": "both\n"}, "none")
    assert plain.seen("none") == {"a.md": "both\n", "other.md": "x"}


def test_a_file_deleted_below_returns_when_the_higher_level_changes_it(plain):
    plain.save({"a.md": "1\n"})
    plain.save({"a.md": None}, "none")
    plain.save({"a.md": "2\n"})
    assert plain.seen("none") == {"a.md": "2\n"}


def test_a_file_above_and_a_folder_below_can_share_a_name(plain):
    plain.save({"a/b.md": "low"}, "none")
    plain.save({"a": "high"})
    plain.save({"c": "c"}, "none")
    assert sorted(plain.seen("none").values()) == ["c", "high", "low"]


def test_a_lower_directory_cannot_be_laundered_by_restoring_over_it(plain):
    run = plain.restore("none").write({"planted.md": "x"})
    with pytest.raises(Refused, match=r"planted\.md.*has not been saved"):
        plain.memory("merged").restore(run.path)
    run.save()
    plain.memory("merged").restore(run.path)
    assert run.files == {}


def test_a_terminal_has_to_name_the_level(plain):
    with pytest.raises(UsageError, match="--level"):
        plain.memory(None).restore()


@pytest.mark.parametrize(
    ("name", "entry"),
    [("a.md", "\n## Issue {}\n- duplicate\n```sh\nmake\n```\n"), ("a.yaml", "- kind: bug\n  id: {}\n")],
)
def test_like_entries_at_two_levels_are_both_whole(plain, name, entry):
    plain.save({name: "# Notes\n"})
    plain.restore("none").append(name, entry.format(2)).save()
    plain.restore().append(name, entry.format(1)).save()
    assert plain.seen("none") == {name: "# Notes\n" + entry.format(1) + entry.format(2)}
