"""The command line and the action, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

from tests.memory.world import put
from tests.support import action, cli, job


def test_the_command_line(tmp_path):
    def memory(*arguments):
        where = ("--id", "notes", "--local", tmp_path / "store.git")
        return cli(
            "memory", *arguments, *where, env={"XDG_STATE_HOME": str(tmp_path / "state")}, cwd=tmp_path
        )

    restored = memory("restore", "--level", "none", "--json").json
    assert restored.keys() >= {"level", "path", "base", "left_out", "commit", "prompt"}
    assert Path(restored["path"]).is_relative_to(tmp_path / "state")
    put(restored["path"], {"a.md": "a"})
    refused = memory("check", "--level", "none", "--file-glob", "*.txt", "--json")
    assert (refused.status, refused.json["error"]["problems"][0]["path"]) == (1, "a.md")
    assert "Saved the memory notes" in memory("save", "--level", "none").stdout
    (digest,) = (word for word in memory("log").stdout.split() if word.startswith("sha256:"))
    assert memory(
        "promote", "a.md", "--from", "none", "--digest", digest, "--level", "merged", "--json"
    ).json["commit"]
    assert memory("import", "--from", "elsewhere", "--json").json["error"]["code"] == "branch_not_found"


def test_a_list_may_be_given_by_repeating_its_option(plain):
    plain.save({"a.md": "a", "b.json": "{}", "c.py": ""})
    where = ("--id=notes", "--level=merged", "--store=cache", "--cache-dir", plain.options["cache_dir"])
    lists = ("--allowed-extensions=.md", "--allowed-extensions=.json")
    assert cli("memory", "restore", *where, *lists, "--json", env=plain.env).json["files"] == [
        "a.md",
        "b.json",
    ]


def test_the_actions_short_form(branch, tmp_path):
    env = branch.github.env(branch.repo) | job(event="schedule")
    read = branch.save({"a.md": "a", "a.py": "x"}).commit
    restored = action(
        tmp_path, {"command": "restore", "id": "notes", "allowed-extensions": ".md"}, env, "memory"
    )
    assert (restored.status, restored.outputs["level"], restored.outputs["commit"]) == (0, "merged", read)
    assert f"/commit/{read}" in restored.summary
    assert '"path":"a.py"' in restored.outputs["left-out"]

    put(restored.outputs["path"], {"::error::b.md": "b"})
    saved = action(tmp_path, {"command": "save", "id": "notes"}, env, "memory")
    assert (saved.status, saved.outputs["commit"]) == (0, branch.repo.head("memory-merged/notes"))
    assert not [line for line in saved.stdout.splitlines() if line.startswith("::error")]


def test_a_memory_step_imports_neither_the_ledger_nor_a_slow_library(plain):
    script = (
        "import sys, ledger_action.commands.memory; from ledger_action import Memory;"
        "memory = Memory('notes', level='none', store='cache', cache_dir=sys.argv[1]);"
        "memory.restore(); memory.save(); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, plain.new_path()]
    imported = subprocess.run(command, env=plain.env, capture_output=True, text=True, check=True).stdout
    assert not {"ledger_action.ledger", "jsonschema", "github", "gql", "pathspec", "yaml"} & set(
        imported.split()
    )
