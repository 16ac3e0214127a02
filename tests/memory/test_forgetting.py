"""What `forget` takes back, and from whom."""

import json

import pytest

from ledger_action import Refused, UsageError
from ledger_action.memory.retractions import Retraction, Stamp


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
        world.memory("none").forget("a.log", match="BAD", reason="Wrong.")
    assert world.seen("none") == {"a.log": "good\0\nBAD\n"}


def test_a_lower_level_cannot_keep_a_match_from_being_forgotten(open_world, caplog):
    world = open_world("local")
    world.save({"a.md": "good\nBAD\n"})
    world.restore("none").append("a.md", "\0").save()
    world.memory().forget("a.md", match="BAD", reason="Wrong.")
    assert world.seen() == world.seen("none") == {"a.md": "good\n"}
    assert "at none has no lines" in caplog.text


@pytest.mark.parametrize(("match", "left"), [("BAD", {"a.md": "a\n"}), (None, {})])
def test_forget_beats_a_commit_by_hand_that_follows_a_later_save(branch, match, left):
    branch.save({"a.md": "a\nBAD\n"})
    branch.memory().forget("a.md", match=match, reason="Wrong.")
    branch.restore().append("a.md", "b\n").save()
    branch.repo.commit("memory-merged/notes", {"a.md": "a\nBAD\n"})
    assert branch.seen() == left
    branch.save({"b.md": "b"})
    assert branch.seen() == left | {"b.md": "b"}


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


@pytest.mark.parametrize("renamed", [False, True])
def test_lines_forgotten_in_a_copy_stay_forgotten_once_the_higher_level_stores_it(lasting, caplog, renamed):
    lasting.save({"a.md": "use v1\n"})
    lasting.save({"a.md": "kept\nBAD 1\nBAD 2\nother\n"}, "approved")
    for match in ("BAD 1", "BAD 2"):
        lasting.memory("none").forget(displaced_copy(lasting), match=match, reason="Wrong.")
    assert "No level holds" not in caplog.text
    if renamed:  # a copy is named after its content
        lasting.memory("approved").forget("a.md", match="other", reason="Wrong.")
    lasting.save({"b.md": "b"}, "approved")
    assert set(lasting.seen("none").values()) == {"use v2\n", "b", "kept\n" if renamed else "kept\nother\n"}
