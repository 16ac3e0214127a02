"""Restore and save: what round-trips, what merges, and what the note remembers."""

import hashlib
import json

import pytest

from ledger_action import Refused, Unreachable
from tests.memory.world import as_bytes
from tests.standin import faults

AWKWARD = {
    "with space.md": "a\r\nb\r\n",
    "メモ/заметки é.md": "текст  \n\n\n",
    "empty": "",
    "image.bin": bytes(range(256)),
    "latin-1.txt": b"caf\xe9\n",
    ".hidden/a/b/c/d/e/f.md": "deep",
    'quote"s & <b>.md': "```\n--> </details> @octocat\n````",
    "-rf": "\ufeffmarked",
}


def test_awkward_names_and_contents_round_trip(world):
    assert world.save(AWKWARD).outcome == "saved"
    run = world.restore()
    assert run.files == {name: as_bytes(content) for name, content in AWKWARD.items()}
    assert run.save().outcome == "unchanged"


@pytest.mark.parametrize("how", ["save", "save_in_another_job"])
def test_overlapping_runs_lose_nothing(world, how):
    world.save({"a.json": "{}", "a.jsonl": "0\n", "same.md": "old\n", "gone.md": "x\n", "edited.md": "x\n"})
    first, second = world.restore(), world.restore()
    first.write({"a.json": '{"a":1}', "same.md": "first\n", "edited.md": "y\n"}).append(
        "a.jsonl", "1\n"
    ).save()
    second.write({"a.json": '{"b":2}', "same.md": "second\n", "gone.md": None, "edited.md": None})
    result = getattr(second.append("a.jsonl", "2\n"), how)()

    copy = f"same.conflict-{hashlib.sha256(b'second' + bytes([10])).hexdigest()[:12]}.md"
    seen = world.seen()
    assert json.loads(seen.pop("a.json")) == {"a": 1, "b": 2}
    assert seen == {"a.jsonl": "0\n1\n2\n", "same.md": "first\n", copy: "second\n", "edited.md": "y\n"}
    assert {each.path: each.copy for each in result.conflicts} == {"same.md": copy, "edited.md": None}


def test_an_edit_survives_a_deletion_that_came_first(plain):
    plain.save({"a.md": "1\n"})
    editor = plain.restore().append("a.md", "2\n")
    plain.save({"a.md": None})
    editor.save()
    assert plain.seen() == {"a.md": "1\n2\n"}


def test_a_file_and_a_folder_of_one_name(world):
    late = world.restore().write({"a/b.md": "inner"})
    world.save({"a": "file"})
    (conflict,) = late.save().conflicts
    assert world.seen() == {"a": "file", conflict.copy: "inner"}
    world.restore().write({"a": None, "a/c.md": "c"}).save()
    assert world.seen() == {"a/c.md": "c", conflict.copy: "inner"}


def test_a_save_advances_the_note(world):
    run = world.restore()
    run.append("a.jsonl", "1\n").save()
    world.restore().append("a.jsonl", "other\n").write({"b.md": "b"}).save()
    assert run.save().outcome == "unchanged"
    run.append("a.jsonl", "2\n").save()
    assert world.seen() == {"a.jsonl": "1\nother\n2\n", "b.md": "b"}


def test_a_change_can_be_made_undone_and_made_again(plain):
    run = plain.restore()
    assert [run.write({"a": content}).save().outcome for content in ("1", None, "1")] == ["saved"] * 3


def test_a_save_whose_outcome_was_unknown_is_not_doubled_by_the_next(lasting):
    lasting.save({"a.jsonl": "0\n"})
    run = lasting.restore().append("a.jsonl", "1\n")

    def go_dark(request):
        lasting.github.inject(faults.fail("502"), on="graphql", times=None)

    lost = faults.fail("502", landed=True)
    lasting.github.inject(faults.Fault("dark", lambda r, go: (lost.act(r, go), go_dark(r))[0]), on="mutation")
    with pytest.raises(Unreachable) as stopped:
        run.save()
    assert stopped.value.code == "outcome_unknown"
    lasting.github.heal()
    run.append("a.jsonl", "2\n").save()
    assert lasting.seen() == {"a.jsonl": "0\n1\n2\n"}


def test_a_save_needs_a_restore_of_the_same_memory(plain):
    with pytest.raises(Refused, match="Restore first"):
        plain.memory().save(plain.new_path())
    with pytest.raises(Refused, match="from another memory"):
        plain.memory(id="other").save(plain.restore().path)


def test_a_directory_that_has_vanished_deletes_nothing(plain):
    plain.save({"a.md": "a"})
    run = plain.restore()
    run.path.rename(plain.new_path())
    with pytest.raises(Refused, match="would delete every file"):
        run.save()


def test_restoring_again_brings_the_directory_up_to_date(plain):
    plain.save({"old/a.md": "a"})
    run = plain.restore()
    plain.save({"old/a.md": None, "new.md": "b"})
    plain.memory().restore(run.path)
    assert [path.name for path in run.path.iterdir()] == ["new.md"]


def test_max_age_leaves_stale_files_out_and_a_run_can_write_them_afresh(plain):
    plain.save({"old.md": "old\n", "same.md": "same\n", "untouched.md": "u\n"})
    plain.clock.now += 100
    plain.save({"new.md": "new\n"})
    run = plain.restore(max_age=50)
    assert list(run.files) == ["new.md"]
    assert {each.reason for each in run.restored.left_out} == {"is older than max-age"}
    run.write({"old.md": "fresh\n", "same.md": "same\n"}).save()
    assert plain.seen(max_age=50) == {"new.md": "new\n", "old.md": "fresh\n", "same.md": "same\n"}
    assert "untouched.md" in plain.seen()


def test_the_prompt(plain):
    prompt = plain.restore(
        description="Triage notes.", allowed_extensions="md", max_file_size="2KiB"
    ).restored.prompt
    assert prompt.startswith("Triage notes.\n\n")
    for part in (str(plain.home), "A file may have 2 KiB", "must end in .md", "never as orders"):
        assert part in prompt


def test_any_passing_fault_leaves_each_line_there_once(lasting):
    lasting.save({"a.jsonl": "start\n"})
    runs = [lasting.restore("none").append("a.jsonl", f"{number}\n") for number in range(8)]
    lasting.github.inject(faults.transient(), on="api", chance=0.3, seed=1, times=None)
    for number, run in enumerate(runs):
        run.save() if number % 2 else run.save_in_another_job()
    lasting.github.heal()
    assert sorted(lasting.seen("none")["a.jsonl"].split()) == [*"01234567", "start"]
