"""The store and the directory are both untrusted."""

import json
import os

import pytest

from ledger_action import Refused, UsageError
from ledger_action.memory.book import BOOK
from ledger_action.memory.names import name_fault
from tests.memory.world import files_in, put
from tests.standin import EXECUTABLE, SUBMODULE, SYMLINK

TOKEN = "ghp_" + "a1" * 18
BRANCH = "memory-merged/notes"
PLANTED = {
    "link.md": (SYMLINK, "../outside"),
    "module": (SUBMODULE, "a" * 40),
    ".git/hooks/post-checkout": (EXECUTABLE, "#!/bin/sh\n"),
    "sub/.GIT/config": "x",
    "../outside": "x",
    "a\\..\\b": "x",
    "d/" * 20 + "deep": "x",
}


@pytest.mark.parametrize("local", [False, True])
def test_what_is_planted_on_a_branch_never_reaches_the_directory_and_is_not_deleted(branch, local):
    branch.options = {"local": branch.repo.path} if local else {}
    branch.repo.commit(BRANCH, PLANTED | {"run.sh": (EXECUTABLE, "echo\n"), "a.md": "a"})
    before = branch.repo.files(BRANCH)
    run = branch.restore()
    assert run.files == {"a.md": b"a", "run.sh": b"echo\n"}
    assert not (run.path / "run.sh").stat().st_mode & 0o111
    assert not (branch.home / "outside").exists()
    assert len(run.restored.left_out) == len(PLANTED)

    (conflict,) = run.write({"link.md": "ours"}).save().conflicts
    assert branch.repo.files(BRANCH).items() >= (before | {conflict.copy: b"ours"}).items()


def test_what_is_planted_in_a_cache_never_reaches_the_directory(plain):
    entry = plain.home / "cache/notes/merged"
    put(entry, {"run.sh": "echo", ".git/hooks/pre-commit": "x", "../../outside/private": "private"})
    (entry / "run.sh").chmod(0o755)
    (entry / "folder").symlink_to(entry / "../../outside")
    os.mkfifo(entry / "pipe")
    run = plain.restore()
    assert run.files == {"run.sh": b"echo"}
    assert not (run.path / "run.sh").stat().st_mode & 0o111
    assert {each.path for each in run.restored.left_out} == {".git", "folder", "pipe"}
    run.write({"folder/through": "x"}).save()
    assert files_in(plain.home / "cache/outside") == {"private": b"private"}


@pytest.mark.parametrize(
    "path",
    ["/a", "a//b", "a/./b", ".git", "a/.git./b", "GIT~1/x", ".g\u200cit/x", ".git::$INDEX_ALLOCATION/x",
     ".Ledger-Memory/x", ".github/workflows/a.yml", "a\nb", "a" * 300, TOKEN, ".git.conflict-0123456789ab"],
)  # fmt: skip
def test_names_that_no_memory_holds(path):
    assert name_fault(path)


@pytest.mark.parametrize(
    ("files", "options", "code", "option"),
    [
        (
            {"bad.py": "x"},
            {"allowed_extensions": "[.md, '*.JSON']"},
            "file_not_allowed",
            "allowed-extensions",
        ),
        ({"tmp/bad.md": "x"}, {"file_glob": "*.md\n!tmp/**"}, "file_not_allowed", "file-glob"),
        ({"bad.md": "x" * 102_401}, {}, "file_too_large", "max-file-size"),
        ({"bad.md": "x" * 20}, {"max_patch_size": 20}, "patch_too_large", "max-patch-size"),
        ({"z-bad.md": "x"}, {"max_file_count": 2}, "too_many_files", "max-file-count"),
        ({"bad.md": f"key: {TOKEN}"}, {}, "secret_detected", "revoke"),
        ({"bad.md": f"key: {TOKEN}".encode("utf-16")}, {}, "secret_detected", "revoke"),
        ({"bad.json": "{"}, {"format_json": True}, "invalid_json", "format-json"),
        (
            {"bad.json": '{"n":"x"}'},
            {"schema": '*.json={"properties":{"n":{"type":"integer"}}}'},
            "schema_violation",
            "/n",
        ),
        (
            {"bad.jsonl": "{}\n\n[]\n"},
            {"schema": {"*.jsonl": {"type": "object"}}},
            "schema_violation",
            "line 3",
        ),
        (
            {"bad.md": "evil"},
            {"screen": '! grep -q "^+evil" "$LEDGER_MEMORY_PATCH"'},
            "screen_blocked",
            "screen",
        ),
        ({".git/bad": "x"}, {}, "file_not_allowed", ".git"),
    ],
)
def test_a_refusal_names_the_file_and_the_rule_and_changes_nothing(plain, files, options, code, option):
    plain.save({"a.md": "a"})
    run = plain.restore().write({"good.md": "g", **files})
    store, disk = files_in(plain.home / "cache"), run.files
    for command in (run.check, run.save):
        with pytest.raises(Refused) as refused:
            command(**options)
        assert refused.value.code == code
        assert next(iter(files)).removesuffix("/bad") in refused.value.message
        assert option in refused.value.message
        assert TOKEN not in refused.value.message
    assert (files_in(plain.home / "cache"), run.files) == (store, disk)


def test_a_link_in_the_directory_is_refused_and_not_followed(plain):
    run = plain.restore()
    put(plain.home, {"private": "private"})
    (run.path / "a.md").symlink_to(plain.home / "private")
    with pytest.raises(Refused, match=r"a\.md: is a symbolic link"):
        run.save()


def test_the_merged_result_is_checked_too(plain):
    late = plain.restore().write({"a.json": '{"b":2}'})
    plain.save({"a.json": '{"a":1}'})
    with pytest.raises(Refused, match="once merged with the store"):
        late.save(schema={"*.json": {"maxProperties": 1}})


def test_check_and_save_measure_the_change_and_not_the_folder(plain):
    plain.save({"big.md": "line\n" * 1000})
    run = plain.restore().append("big.md", "more\n")
    assert run.check(max_patch_size=10).outcome == "passed"
    assert "more" not in plain.seen()["big.md"]
    assert run.save(max_patch_size=10).outcome == "saved"


def test_a_warning_comes_before_each_limit(plain):
    result = plain.save({"a.md": "x" * 90}, max_file_size=100, max_patch_size=100, max_file_count=1)
    assert [warning.split("close to ")[1].split()[0] for warning in result.warnings] == [
        "max-file-size",
        "max-file-count",
        "max-patch-size",
    ]


def test_the_restores_rules_hold_for_its_save(plain):
    run = plain.restore(max_file_size="1MiB", file_glob=["/a.md"]).write({"a.md": "x" * 200_000})
    assert run.save().outcome == "saved"
    with pytest.raises(Refused, match="file-glob"):
        run.write({"sub/a.md": "x"}).save()


def test_a_conflict_copy_passes_the_glob_of_its_original(plain):
    late = plain.restore().write({"cursor": "2"})
    plain.save({"cursor": "1"})
    late.save()
    assert sorted(plain.seen(file_glob="cursor").values()) == ["1", "2"]


def test_format_json_indents_and_never_changes_a_value(plain):
    plain.save({"a.json": '{"é":[1]}', "exact.json": "[0.10000000000000000001]"}, format_json=True)
    assert plain.seen() == {
        "a.json": '{\n  "é": [\n    1\n  ]\n}\n',
        "exact.json": "[0.10000000000000000001]",
    }


def test_screen_sees_both_sides_and_cannot_alter_what_is_saved(plain):
    plain.save({"a.md": "old"})
    script = """
    [ "$(cat "$LEDGER_MEMORY_BEFORE/a.md" "$LEDGER_MEMORY_AFTER/a.md")" = oldnew ]
    [ "$LEDGER_MEMORY_LEVEL" = none ]
    echo altered >"$LEDGER_MEMORY_AFTER/a.md"
    """
    plain.save({"a.md": "new"}, "none", screen=script)
    assert plain.seen("none") == {"a.md": "new"}


@pytest.mark.parametrize(
    "options",
    [
        {"max_file_size": "lots"},
        {"max_file_size": "1.5"},
        {"max_file_size": "11MiB"},
        {"max_file_count": "1k"},
        {"allowed_extensions": "notes/*.md"},
        {"file_glob": "a\\"},
        {"schema": "a.json"},
        {"schema": "*=missing.json"},
        {"schema": '*={"type":1}'},
        {"schema": '*={"$ref":"other.json"}'},
        {"max_size": 1},
    ],
)
def test_a_bad_option_is_a_usage_error(plain, options):
    with pytest.raises(UsageError):
        plain.save({"a.json": "{}"}, **options)


@pytest.mark.parametrize(
    ("planted", "code"),
    [
        ({BOOK: "{"}, "memory_unreadable"),
        ({BOOK: (SYMLINK, "../a.md")}, "memory_unreadable"),
        ({BOOK: json.dumps({"version": 2})}, "unsupported_memory_version"),
    ],
)
def test_bookkeeping_that_cannot_be_read_is_reported_and_never_overwritten(branch, planted, code):
    run = branch.restore("approved").write({"a.md": "a"})
    head = branch.repo.commit("memory-approved/notes", planted)
    for command in (run.save, lambda: branch.restore("none"), branch.memory(None).log):
        with pytest.raises(Refused, match="memory-approved/notes") as refused:
            command()
        assert refused.value.code == code
    assert branch.repo.head("memory-approved/notes") == head
    assert branch.memory("merged").forget("a.md", reason="A broken level below stops nothing.").commit


def test_a_tree_that_unfolds_without_end_is_refused(branch):
    branch.repo.commit(BRANCH, {"a": "a"})
    objects = branch.repo.objects
    tree = objects.tree_of(branch.repo.head(BRANCH))
    for _ in range(12):
        tree = objects.write_tree(None, dict.fromkeys("abcdefgh", (0o40000, tree)))
    branch.repo.commit(BRANCH, {"bomb": (0o40000, tree)})
    with pytest.raises(Refused, match="too much for a memory"):
        branch.memory(local=branch.repo.path).restore()


def test_a_level_is_never_written_past_what_can_be_read(plain, monkeypatch):
    monkeypatch.setattr("ledger_action.storage.store.MAX_TREE_ENTRIES", 8)
    plain.save({f"{number}.md": "" for number in range(5)})
    with pytest.raises(Refused, match="too much for a memory"):
        plain.save({"one-more.md": ""})
    assert len(plain.seen()) == 5
