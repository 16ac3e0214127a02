"""forget, promote, log and import."""

import json

import pytest

from ledger_action import Refused, UsageError
from ledger_action.memory.retractions import Retraction, Stamp
from tests.standin import SYMLINK
from tests.support import job


def test_forget_holds_at_its_level_and_below_and_reports_higher_copies(lasting):
    lasting.save({"a.md": "wrong\n"})
    lasting.restore("none").append("a.md", "also\n").save()
    result = lasting.memory("approved").forget("a.md", reason="It was a guess.")
    assert [[copy.level for copy in copies] for copies in (result.higher_copies, result.retracted)] == [
        ["merged"],
        ["none"],
    ]
    assert lasting.seen() == {"a.md": "wrong\n"}
    run = lasting.restore("none")
    assert run.files == {}
    assert '"a.md". Reason: "It was a guess."' in run.restored.prompt

    run.write({"a.md": "right\n"}).save()
    assert lasting.seen("none") == {"a.md": "right\n"}


@pytest.mark.parametrize("how", ["save", "save_in_another_job"])
def test_forget_beats_a_save_that_had_not_seen_it_and_the_rest_is_saved(lasting, how):
    lasting.save({"a.md": "wrong\n", "b.md": "good\nbad 1\n"})
    run = (
        lasting.restore("none").append("a.md", "more\n").append("b.md", "bad 2\nfine\n").write({"c.md": "c"})
    )
    lasting.memory().forget("a.md", reason="Wrong.")
    lasting.memory().forget("b.md", match="bad", reason="Wrong.")
    result = getattr(run, how)()
    assert [each.path for each in result.left_out] == ["a.md", "b.md"]
    assert len(result.warnings) == 2
    assert lasting.seen("none") == {"b.md": "good\nfine\n", "c.md": "c"}


def test_forget_beats_conflict_copies_imports_and_a_revert_by_hand(branch):
    late = branch.restore().write({"a.txt": "two"})
    branch.save({"a.txt": "one"})
    late.save()
    assert len(branch.memory().forget("./a.txt", reason="Wrong.").retracted) == 2
    branch.repo.commit("memory/notes", {"a.txt": "three", "b.txt": "b"})
    assert [each.path for each in branch.memory(None).import_().left_out] == ["a.txt"]
    branch.repo.commit("memory-merged/notes", {"a.txt": "one"})
    assert branch.seen("none") == {"b.txt": "b"}


def test_match_keeps_json_valid_and_sees_through_escapes(branch):
    document = {"keep": 1, "tags": ["ok", "café bad"], "owner": "cafe\u0301 bad"}
    branch.save({"a.json": json.dumps(document, indent=1), "a.jsonl": f"{json.dumps(document)}\n{{}}\n"})
    for name in ("a.json", "a.jsonl"):
        branch.memory().forget(name, match="café bad", reason="Wrong.")
    assert {name: json.loads(text) for name, text in branch.seen().items()} == {
        "a.json": {"keep": 1, "tags": ["ok"]},
        "a.jsonl": {},
    }


def test_forget_refuses_what_it_cannot_keep(plain, open_world, caplog):
    with pytest.raises(Refused, match="cannot keep a retraction"):
        plain.memory().forget("a.md", reason="Wrong.")
    memory = open_world("local").memory()
    for file, options in (
        ("../a", {}),
        ("a", {"reason": " "}),
        ("a", {"match": ""}),
        ("a", {"match": "a\nb"}),
    ):
        with pytest.raises(UsageError):
            memory.forget(file, **{"reason": "Wrong.", **options})
    with pytest.raises(Refused, match="holds a GitHub token"):
        memory.forget("a", match="ghp_" + "a" * 36, reason="Leaked.")
    memory.forget("typo.md", reason="Wrong.")
    assert "Is it spelled so?" in caplog.text


def test_promote_lifts_exactly_what_was_reviewed(world):
    world.save({"a.md": "reviewed\n"}, "none")
    digest = world.digest("a.md", "none")
    world.save({"a.md": "swapped\n"}, "none")
    with pytest.raises(Refused, match="not the content that was reviewed"):
        world.memory().promote("a.md", from_="none", digest=digest)
    assert world.seen() == {}

    world.save({"a.md": "reviewed\n"}, "none")
    world.memory().promote("a.md", from_="none", digest=digest)
    assert world.seen() == {"a.md": "reviewed\n"}
    world.save({"a.md": "polished\n"})
    assert world.seen("none") == {"a.md": "polished\n"}


def test_promote_keeps_what_the_higher_level_said_meanwhile(plain):
    plain.save({"a.md": "1\n"})
    plain.restore("none").append("a.md", "low\n").save()
    plain.restore().append("a.md", "high\n").save()
    plain.memory().promote("a.md", from_="none", digest=plain.digest("a.md", "none"))
    seen = plain.seen()
    assert (seen.pop("a.md"), *seen.values()) == ("1\nlow\n", "1\nhigh\n")


def test_promote_goes_only_up_and_only_to_the_runs_own_level(plain):
    plain.save({"a.md": "a"}, "none")
    stranger = plain.memory("merged", env=job(event="workflow_run"))
    with pytest.raises(Refused, match="own level, which is none"):
        stranger.promote("a.md", from_="none", digest=plain.digest("a.md", "none"))
    with pytest.raises(Refused, match=r"has no 'b\.md' of its own"):
        plain.memory().promote("b.md", from_="none", digest="0" * 64)


def test_log_says_who_did_what_when_and_in_which_run(branch):
    def run(number, level):
        return branch.memory(level, env=job(run=number, actor=f"user{number}", event="schedule"))

    path = branch.restore("none").write({"a.md": "a"}).path
    run(1, "none").save(path)
    run(2, None).promote("a.md", from_="none", digest=branch.digest("a.md", "none"))
    run(3, None).forget("b.md", reason="Wrong.")
    branch.repo.commit("memory-merged/notes", {"hand é.md": "h"}, author="ann", at=1_700_000_000)
    entries = branch.memory(None).log().entries
    assert [
        (e.path, e.level, e.action, e.actor, e.run_url and e.run_url.split("/")[-3]) for e in entries
    ] == [
        ("a.md", "merged", "promote", "user2", "2"),
        ("b.md", "merged", "forget", "user3", "3"),
        ("hand é.md", "merged", "commit", "ann", None),
        ("a.md", "none", "save", "user1", "1"),
    ]
    assert [entries[0].at, entries[2].at] == ["2027-01-15T08:00:00Z", "2023-11-14T22:13:20Z"]
    assert list(branch.seen(max_age=86_400)) == ["a.md"]


def test_log_keeps_earlier_writers_and_those_of_files_that_are_gone(lasting):
    def save(actor, files):
        path = lasting.restore().write(files).path
        lasting.memory(env=job(actor=actor, event="schedule")).save(path)
        lasting.clock.now += 60

    save("ann", {"a.md": "1", "gone.md": "x", "wrong.md": "x"})
    save("bob", {"a.md": "2", "gone.md": None})
    save("cy", {"a.md": "3"})
    lasting.memory().forget("wrong.md", reason="No.")
    assert [(e.path, e.action, e.actor, bool(e.digest)) for e in lasting.memory(None).log().entries] == [
        ("a.md", "save", "cy", True),
        ("a.md", "save", "bob", False),
        ("a.md", "save", "ann", False),
        ("gone.md", "delete", "bob", False),
        ("gone.md", "save", "ann", False),
        ("wrong.md", "forget", None, False),
        ("wrong.md", "save", "ann", False),
    ]


def test_the_past_that_a_level_keeps_is_bounded(plain):
    for text in "ab":
        plain.save({f"{number}.md": text for number in range(250)})
    assert len(plain.memory(None).log().entries) == 250 + 200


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


@pytest.mark.parametrize(
    ("text", "match", "rest"),
    [
        ('{\n  "12": "spam",\n  "13": "bug"\n}\n', '"12": "spam",', '{\n  "13": "bug"\n}\n'),
        ('{\n  "13": "bug",\n  "12": "spam"\n}\n', '    "12": "spam",', '{\n  "13": "bug"\n}\n'),
        ('{"12":"spam","13":"bug"}', '"12":"spam"', '{"13":"bug"}'),
        ('{"12":"spam","13":"bug"}', '"12": "spam"', '{"13":"bug"}'),
        ('{"12": "spam", "13": "bug"}', '"12":"spam"', '{"13": "bug"}'),
        ('{"a": 1, "b": ["p", "q"], "c": 3}', '"b": ["p"', '{"a": 1, "c": 3}'),
        ('{"a": 1, "b": 2, "c": 3}', '2, "c"', '{"a": 1}'),
        ('{"a": {"n": 1}, "b": {"n": 12}}', '"n": 1,', '{"a": {}, "b": {"n": 12}}'),
        ('[{"n":1,"m":2},{"n":3}]', '{"n":1,', '[{"n":3}]'),
        ('{"a":0.10000000000000000001,"a":NaN,"b":"x\\/y"}', "x/y", '{"a":0.10000000000000000001,"a":NaN}'),
        ('\ufeff["a", "b"]', "a", '\ufeff["b"]'),
        ('{"a": [1]}', "}", '{"a": [1]}'),
        ('// notes\n{"a": 1}\n', "notes", '{"a": 1}\n'),
    ],
)
def test_match_takes_only_the_members_that_it_touches(text, match, rest):
    retraction = Retraction("a.json", match, "Wrong.", Stamp("1", "forget", "2027-01-01T00:00:00Z"))
    assert retraction.remainder(text.encode()) == rest.encode()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_match_takes_lines_out_of_wide_text(open_world, encoding):
    world = open_world("local")
    world.save({"a.md": "\ufeffBAD\r\né\r\n".encode(encoding)})
    world.memory().forget("a.md", match="BAD", reason="Wrong.")
    assert world.restore().files == {"a.md": "\ufeffé\r\n".encode(encoding)}


def test_match_is_refused_where_it_would_take_a_whole_file(open_world):
    world = open_world("local")
    world.save({"a.log": "good\0\nBAD\n"}, "none")
    with pytest.raises(UsageError, match="at none has no lines"):
        world.memory().forget("a.log", match="BAD", reason="Wrong.")
    assert world.seen("none") == {"a.log": "good\0\nBAD\n"}


@pytest.mark.parametrize(("match", "left"), [("BAD", {"a.md": "a\n"}), (None, {})])
def test_forget_beats_a_commit_by_hand_that_follows_a_later_save(branch, match, left):
    branch.save({"a.md": "a\nBAD\n"})
    branch.memory().forget("a.md", match=match, reason="Wrong.")
    branch.restore().append("a.md", "b\n").save()
    branch.repo.commit("memory-merged/notes", {"a.md": "a\nBAD\n"})
    assert branch.seen() == left
    branch.save({"b.md": "b"})
    assert branch.seen() == left | {"b.md": "b"}


def promote(world, name):
    world.memory().promote(name, from_="none", digest=world.digest(name, "none"))


def test_a_promoted_write_is_passed_over_though_a_line_of_it_was_forgotten(lasting):
    lasting.save({"a.md": "use v1\nBAD\nkeep\n"}, "none")
    lasting.memory("none").forget("a.md", match="BAD", reason="Wrong.")
    promote(lasting, "a.md")
    lasting.save({"a.md": "use v2\nkeep\nBAD again\n"})
    assert lasting.seen("none") == {"a.md": "use v2\nkeep\n"}
    lasting.save({"a.md": None})
    assert lasting.seen("none") == {}


@pytest.mark.parametrize(("level", "text"), [("none", "new\n"), ("unapproved", "new\n"), ("none", "old\n")])
def test_a_name_that_was_forgotten_and_used_again_stays_in_use_once_promoted(lasting, level, text):
    lasting.save({"a.md": "old\n"})
    lasting.memory(level).forget("a.md", reason="Wrong.")
    lasting.save({"a.md": text}, "none")
    promote(lasting, "a.md")
    assert lasting.seen("none") == {"a.md": text}
    lasting.save({"a.md": "polished\n"})
    lasting.restore("none").append("a.md", "low\n").save()
    assert lasting.seen("none") == {"a.md": "polished\nlow\n"}


def test_a_name_that_was_used_again_stays_in_use_through_two_promotions(open_world):
    world = open_world("local")
    world.memory("none").forget("a.md", reason="Wrong.")
    world.save({"a.md": "new\n"}, "none")
    for level, source in (("approved", "none"), ("merged", "approved")):
        world.memory(level).promote("a.md", from_=source, digest=world.digest("a.md", source))
    assert world.seen("none") == {"a.md": "new\n"}


def displaced_copy(world, level="none"):
    world.save({"a.md": "use v2\n"})
    (copy,) = set(world.seen(level)) - {"a.md"}
    return copy


@pytest.mark.parametrize(("holder", "level"), [("none", "merged"), ("none", "none"), ("approved", "none")])
def test_a_forgotten_copy_between_levels_never_returns(lasting, caplog, holder, level):
    lasting.save({"a.md": "use v1\n"})
    lasting.save({"a.md": "POISON\nother\n"}, holder)
    result = lasting.memory(level).forget(copy := displaced_copy(lasting), reason="Wrong.")
    assert [(each.path, each.level) for each in result.retracted + result.higher_copies] == [(copy, holder)]
    assert "No level holds" not in caplog.text
    lasting.memory().forget("a.md", match="other", reason="Wrong.")
    assert lasting.seen("none") == {"a.md": "use v2\n"}
    lasting.save({"a.md": "use v1\n"})
    assert lasting.seen("none") == {"a.md": "use v1\n"}
    lasting.save({"a.md": "mine\n"}, "none")
    assert lasting.seen("none") == {"a.md": "mine\n"}


@pytest.mark.parametrize(("match", "left"), [(None, "use v1\n"), ("POISON", "kept\n")])
def test_a_forgotten_copy_of_a_commit_by_hand_never_returns(branch, match, left):
    branch.save({"a.md": "use v1\n"})
    branch.save({"a.md": "low\n"}, "none")
    branch.repo.commit("memory-none/notes", {"a.md": "POISON\nother\nkept\n"})
    branch.memory().forget(displaced_copy(branch), match=match, reason="Wrong.")
    branch.memory("none").forget("a.md", match="other", reason="Wrong.")
    branch.save({"a.md": "use v1\n"})
    assert branch.seen("none") == {"a.md": left}
