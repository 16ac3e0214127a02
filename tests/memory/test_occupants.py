"""A restore into a directory that already has files."""

import pytest

from ledger_action import Refused
from tests.memory.world import Run, files_in, put


def beside(world, files):
    put(path := world.new_path(), files)
    return Run(world, "merged", path)


@pytest.mark.parametrize("save", [Run.save, Run.save_in_another_job])
def test_foreign_files_are_left_alone_and_never_saved(world, save):
    world.save({"docs/a.md": "a"})
    run = beside(world, {".gitkeep": "", "docs/mine.md": "mine"})
    assert run.files == {".gitkeep": b"", "docs/a.md": b"a", "docs/mine.md": b"mine"}
    saved = save(run.write({"b.md": "b"}))
    for result in (run.restored, saved):
        assert [each.path for each in result.left_out] == [".gitkeep", "docs/mine.md"]
    with pytest.raises(Refused, match=r"mine\.md.*before the restore"):
        save(run.append("docs/mine.md", "more"))
    assert world.seen() == {"b.md": "b", "docs/a.md": "a"}


def test_a_second_restore_replaces_only_the_memorys_files(plain):
    plain.save({"a.md": "a", "same.md": "s"})
    run = beside(plain, {"mine.md": "mine", "same.md": "s"})
    (run.path / "empty").mkdir()
    plain.save({"a.md": None, "same.md": "newer"})
    plain.memory().restore(run.path)
    assert (run.files, (run.path / "empty").is_dir()) == ({"mine.md": b"mine", "same.md": b"newer"}, True)


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("a.md", "in the way"),
        ("a.md/b.md", "in the way"),
        ("folder", "in the way"),
        ("wrong.md", "retracted"),
        ("low.md", "left from a run at none"),
        (".git/config", r"\.git path"),
    ],
)
def test_a_file_that_cannot_stay_stops_the_restore_and_nothing_is_touched(branch, name, why):
    branch.save({"a.md": "stored", "folder/b.md": "b"})
    branch.save({"low.md": "mine"}, "none")
    branch.memory().forget("wrong.md", reason="No.")
    put(path := branch.new_path(), {name: "mine"})
    with pytest.raises(Refused, match=why) as refused:
        branch.memory().restore(path)
    assert (refused.value.code, files_in(path)) == ("directory_not_empty", {name: b"mine"})


def test_nothing_is_written_through_a_link(plain):
    plain.save({"folder/a.md": "a"})
    path, outside = plain.new_path(), plain.new_path()
    path.mkdir()
    outside.mkdir()
    (path / "folder").symlink_to(outside)
    with pytest.raises(Refused, match="symbolic link"):
        plain.memory().restore(path)
    assert files_in(outside) == {}


def test_a_directory_with_a_great_many_files_is_refused(plain):
    with pytest.raises(Refused, match="over 1,000 files"):
        beside(plain, {str(number): "" for number in range(1001)})


@pytest.mark.parametrize("name", ["loop", "n" * 300])
def test_a_path_that_leads_nowhere_is_refused(plain, tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    for memory, path in ((plain.memory(), tmp_path / name), (plain.memory(cache_dir=tmp_path / name), None)):
        with pytest.raises(Refused) as refused:
            memory.restore(path)
        assert refused.value.code == "path_unusable"
