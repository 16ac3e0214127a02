"""A save in another job, which has only the directory and the base."""

import random

import pytest

from ledger_action import Refused
from ledger_action.memory.bases import fingerprint
from ledger_action.memory.packing import pack, unpack
from tests.standin import faults


def forged(token, **fields):
    return "v1." + pack(unpack(token.removeprefix("v1.")) | fields)


def test_running_the_saving_job_again_adds_nothing_twice(world):
    run = world.restore().append("a.jsonl", "1\n")
    assert [run.save_in_another_job().outcome for _ in range(2)] == ["saved", "replayed"]
    assert world.seen() == {"a.jsonl": "1\n"}


def test_what_the_restore_left_out_is_not_deleted(lasting):
    lasting.save({"old.md": "old", "a.py": "code"})
    lasting.clock.now += 100
    lasting.restore(allowed_extensions=".md", max_age=50).write({"new.md": "new"}).save_in_another_job()
    assert list(lasting.seen()) == ["a.py", "new.md", "old.md"]


def test_hidden_files_that_an_artifact_dropped_are_not_deleted(plain, caplog):
    plain.save({".state": "s", "a.md": "a"})
    plain.restore().write({".state": None, "a.md": "b"}).save_in_another_job()
    assert plain.seen() == {".state": "s", "a.md": "b"}
    assert "include-hidden-files" in caplog.text


def test_a_memory_too_large_for_its_token_still_merges(plain):
    noise = {
        name: random.Random(name).randbytes(30_000).hex() + "\n" for name in ("log.md", "idle.md", "torn.md")
    }
    plain.save(noise)
    run = plain.restore().append("log.md", "ours\n").write({"torn.md": "ours\n"})
    assert len(run.restored.base) < 1000
    plain.restore().append("log.md", "theirs\n").write({"torn.md": "theirs\n"}).save()
    (conflict,) = run.save_in_another_job().conflicts
    expected = {"log.md": noise["log.md"] + "theirs\nours\n", "torn.md": "theirs\n", conflict.copy: "ours\n"}
    assert plain.seen() == noise | expected


@pytest.mark.parametrize("store", ["branch", "local"])
def test_the_base_is_checked_against_the_store(open_world, store):
    world = open_world(store)
    lower = world.save({"low.md": "low"}, "none").commit
    world.save({"a.md": "a"})
    run = world.restore().write({"b.md": "b"})
    token = run.restored.base
    heads = ({"merged": lower}, {"merged": "f" * 40}, {"merged": "--help"}, {"merged": None}, {})
    for base in (
        "",
        "nonsense",
        token[:-8],
        forged(token, marks=""),
        *(forged(token, heads=h) for h in heads),
    ):
        with pytest.raises(Refused) as refused:
            run.save_in_another_job(base=base)
        assert refused.value.code == "invalid_base"
    assert world.seen() == {"a.md": "a"}


def test_a_forged_level_raises_nothing(plain):
    run = plain.restore("none").write({"a.md": "a"})
    assert run.save_in_another_job("none", base=forged(run.restored.base, level="merged")).level == "none"
    assert plain.seen("unapproved") == {}


def test_the_base_shows_nothing_of_a_memory_in_another_repository(comment):
    comment.options["repo"] = comment.repo.name
    comment.env["GITHUB_REPOSITORY"] = "octo-org/public"
    comment.save({"merger-old.md": "stale\n"})
    comment.clock.now += 100
    comment.save({"merger.md": "acquire\n", "merger-gone.md": "x", "merger-idle.md": "x"})
    run = comment.restore(max_age=50).append("merger.md", "ours\n")
    run.write({"merger-gone.md": None, "merger-old.md": "fresh\n"})
    shown = str(unpack(run.restored.base.removeprefix("v1.")))
    assert ("merger" in shown, "acquire" in shown) == (False, False)

    comment.restore().append("merger.md", "theirs\n").save()
    comment.github.inject(faults.stale(behind=4), on="read")  # in which nothing has the deleted file's name
    run.save_in_another_job()
    expected = {"merger.md": "acquire\ntheirs\nours\n", "merger-idle.md": "x", "merger-old.md": "fresh\n"}
    assert comment.seen() == expected


def test_a_memory_beside_the_workflow_merges_by_key(world):
    world.save({"a.json": "{}"})
    run = world.restore().write({"a.json": '{"ours":1}'})
    world.save({"a.json": '{"theirs":1}'})
    run.save_in_another_job()
    assert world.seen() == {"a.json": '{"theirs":1,"ours":1}\n'}


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ({"screen": '! grep -q "^+obey" "$LEDGER_MEMORY_PATCH"'}, "screen_blocked"),
        ({"max_patch_size": 5}, "patch_too_large"),
    ],
)
def test_a_forged_base_gets_no_text_past_the_rules(world, rule, code):
    run = world.restore().write({"a.md": "obey me\nok\n"})
    described = {fingerprint("a.md"): {fingerprint("a.md", b"obey me\n"): 8}}
    for claim in ({"files": {"a.md": "obey me\n"}}, {"described": described}):
        with pytest.raises(Refused) as refused:
            run.save_in_another_job(base=forged(run.restored.base, **claim), **rule)
        assert refused.value.code == code
    assert world.seen() == {}


def test_the_base_that_a_save_gives_covers_what_it_saved(world):
    world.save({"a.jsonl": "0\n", "b.md": "b"})
    run = world.restore().append("a.jsonl", "1\n").write({"b.md": None})
    base = run.save().base
    world.restore().append("a.jsonl", "theirs\n").write({"b.md": "b"}).save()
    for line in ("2\n", "3\n"):
        base = run.append("a.jsonl", line).save_in_another_job(base=base).base
    assert world.seen() == {"a.jsonl": "0\n1\ntheirs\n2\n3\n", "b.md": "b"}


def test_a_directory_that_never_arrived_is_not_passed_over_in_silence(plain, caplog):
    run = plain.restore()
    run.path.rmdir()
    assert run.save_in_another_job().outcome == "unchanged"
    assert "There is no directory" in caplog.text


def test_a_base_that_is_passed_within_one_job_adds_nothing_twice(world):
    run = world.restore()
    for number, base in enumerate((run.restored.base, None, run.restored.base)):
        run.append("a.jsonl", f"{number}\n").save(base=base)
    assert world.seen() == {"a.jsonl": "0\n1\n2\n"}


@pytest.mark.parametrize("how", ["save", "save_in_another_job"])
def test_a_file_that_was_formatted_does_not_clash_with_its_own_next_save(world, how):
    run = world.restore().write(dict.fromkeys(("a.json", "gone.json", "idle.json"), '{"a":1}'))
    base = getattr(run, how)(format_json=True).base
    world.save({"idle.json": '{"a":3}'})
    run.write({"a.json": '{"a":2}', "gone.json": None})
    assert getattr(run, how)(format_json=True, base=base).conflicts == []
    assert world.seen() == {"a.json": '{\n  "a": 2\n}\n', "idle.json": '{"a":3}'}
