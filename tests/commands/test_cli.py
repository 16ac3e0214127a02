"""The command line's front end: JSON, exit statuses, pipes, terminals and completion."""

import contextlib
import csv
import hashlib
import io
import json
import os
import pty
import re
import subprocess
import sys

import pytest

from ledger_action import Ledger
from ledger_action.commands.declaration import to_json
from tests.standin import faults
from tests.support import CLI, cli

DOCUMENT = {"text": "日本 \x9b31m", "score": 1.0}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "ledger"
    Ledger(local=path).append(key="=日本", attach={"candidate_reference": DOCUMENT})
    return ["--local", str(path)]


def on_terminal(*arguments, **env):
    """All that a terminal gets, from both streams."""
    ours, theirs = pty.openpty()
    kept = {name: value for name, value in os.environ.items() if "COLOR" not in name and "TTY_" not in name}
    env = kept | {"TERM": "xterm", "COLUMNS": "100"} | env
    with subprocess.Popen([*CLI, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        seen = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                seen += chunk
    os.close(ours)
    return seen.decode()


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["once", "--key", "k", "--run", "echo noise"], 0, None),
        (["once", "--key", "k", "--run", "echo noise; exit 1"], 3, "submission_unknown"),
        (["append", "--key", "k-"], 1, "invalid_key"),
        (["append", "--kye", "k"], 2, "unknown_option"),
        (["confirm", "--key", "k"], 2, "missing_option"),
        (["list", "--csv"], 2, "invalid_option"),
        (["recover", "--settle", "999999999w"], 2, "invalid_option"),
        (["append", "--key", "k", "--branch", "not-utf-8-\udcff"], 2, "invalid_option"),
        (["apend"], 2, "invalid_option"),
        (["list", "--help"], 0, None),
    ],
)
def test_json_is_one_object_however_the_call_ends(tmp_path, arguments, status, code):
    ran = cli(*arguments, "--local", tmp_path / "ledger", "--json")
    assert (ran.status, ran.json.get("error", {}).get("code"), ran.stdout.count("\n")) == (status, code, 1)
    assert (f"[{code}]" in ran.stderr) == bool(code)


def test_json_when_github_is_down(github, repo):
    github.inject(faults.fail("502"), on="api", times=None)
    ran = cli("status", "--key", "k", "--timeout", "0.2", "--json", env=github.env(repo))
    assert (ran.status, list(ran.json)) == (4, ["error"])


@pytest.mark.parametrize(
    ("patch", "options", "status"),
    [("api.Ledger.list = None", ["--json"], 1), ("views.listings.listing = None", [], 0)],
)
def test_a_fault_of_ours_is_reported_without_a_traceback(store, patch, options, status):
    code = f"import ledger_action.api, ledger_action.views.listings; ledger_action.{patch}; {CLI[-1]}"
    ran = subprocess.run([*CLI[:-1], code, "list", *store, *options], capture_output=True, text=True)
    assert (ran.returncode, "please report it" in ran.stderr, "Traceback" in ran.stderr) == (
        status,
        True,
        False,
    )
    assert not options or json.loads(ran.stdout)["error"]["code"] == "internal_error"


def test_a_value_that_reads_json_is_not_the_option(tmp_path):
    ran = cli("append", "--key", "k", "--note", "--json", "--local", tmp_path / "ledger")
    assert ran.stdout.startswith("1 record appended")


def test_json_stays_json_around_a_credential():
    text = to_json({"after an escape": "\nsk-ant-" + "a" * 40, "made by one": "\npm_" + "b" * 36})
    assert json.loads(text) == {"after an escape": "\n***", "made by one": "\npm_" + "b" * 36}


@pytest.mark.parametrize("arguments", [[], ["memory"]])
def test_no_command_gives_help(arguments):
    ran = cli(*arguments)
    assert (ran.status, ran.stderr, "\nCommands:\n" in ran.stdout) == (0, "", True)


def test_evidence_in_a_pipe_is_the_bytes_that_were_hashed(store):
    arguments = ["evidence", "--key", "=日本", "--kind", "candidate_reference", *store]
    printed = cli(*arguments, env={"PYTHONIOENCODING": "ascii"}).stdout
    digest = "sha256:" + hashlib.sha256(printed.removesuffix("\n").encode()).hexdigest()
    assert (json.loads(printed), cli(*arguments, "--json").json["digest"]) == (DOCUMENT, digest)
    assert "\x9b" not in on_terminal(*arguments)


def test_csv(store):
    (row,) = csv.DictReader(io.StringIO(cli("list", "--csv", *store).stdout))
    assert (row["key"], row["state"], row["open"], row["attempt"]) == ("'=日本", "proposed", "true", "")


@pytest.mark.parametrize(
    ("arguments", "status"), [(["list"], 0), (["list", "--help"], 0), (["once", "--key=k", "--run=false"], 3)]
)
def test_a_closed_pipe_changes_nothing(tmp_path, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*CLI, *arguments, "--local", tmp_path / "ledger"]
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (ran.returncode, "Pipe" in ran.stderr) == (status, False)


def test_colour_is_for_terminals_that_want_it(store):
    arguments, colour = (
        ["once", "--key=lost", "--run=false", "--local", f"{store[1]}2"],
        r"\x1b\[(?:\d+;)*3\d",
    )
    assert re.search(colour, on_terminal(*arguments))
    assert not re.search(colour, on_terminal(*arguments, NO_COLOR="1"))
    piped = cli(*arguments)
    assert "\x1b" not in piped.stdout + piped.stderr


def test_a_console_without_utf8(store):
    arguments = ["status", "--key", "=日本", *store]
    for text in (
        on_terminal(*arguments, PYTHONIOENCODING="ascii"),
        cli(*arguments, env={"PYTHONIOENCODING": "ascii"}).stdout,
    ):
        assert "=\\u65e5\\u672c: proposed" in text
        assert "\\u25" not in text  # our own signs have plain stand-ins


def test_a_large_ledger_gets_a_progress_bar_on_a_terminal_only(tmp_path):
    Ledger(local=tmp_path / "ledger").append(*({"key": f"k{number}"} for number in range(230)))
    for command in ("list", "recover"):
        assert "Reading the ledger" in on_terminal(command, "--local", tmp_path / "ledger")
    assert cli("list", "--local", tmp_path / "ledger").stderr == ""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("res", ["plain,resolve"]),
        ("once --max", ["plain,--max-attempts"]),
        ("list --state decided,canc", ["plain,decided,cancelled"]),
        ("list --local led", ["file,led"]),
        ("report --out si", ["file,si"]),
        ("verify --checkpoint ke", ["file,ke"]),
        ("append --if-state admitted,ne", ["plain,admitted,new"]),
        ("append --allowed-states disp", ["plain,dispatched"]),
        ("append --submission amb", ["plain,ambiguous"]),
        ("append --failure-classification ti", ["plain,timeout"]),
        ("retention --require no", ["plain,none"]),
    ],
)
def test_completion(typed, offered):
    words = {"COMP_WORDS": f"ledger-action {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert cli(env=words | {"_LEDGER_ACTION_COMPLETE": "bash_complete"}).stdout.split() == offered


def test_the_completion_script():
    assert "compdef" in cli(env={"_LEDGER_ACTION_COMPLETE": "zsh_source"}).stdout


def test_a_repeated_list_flag_keeps_every_value(tmp_path):
    def run(line):
        return cli(*line.split(), "--local", tmp_path / "ledger", "--json").json

    states = "--state proposed --state previewed --if-state new --if-state admitted"
    appended = run(f"append --key k {states} --allowed-states proposed --allowed-states previewed")
    assert [record["state"] for record in appended["records"]] == ["proposed", "previewed"]
    assert run("list --state previewed --state decided --plan admit --plan none")["count"] == 1


def test_json_holds_no_workflow_command_and_means_the_same():
    value = {"key": "\n::error::a ##[error]b"}
    text = to_json(value)
    assert ("##[" in text, "\n" in text, json.loads(text)) == (False, False, value)


def test_a_first_record_imports_nothing_that_only_other_commands_need(tmp_path):
    script = (
        "import sys, ledger_action.commands.records; from ledger_action import Ledger;"
        "Ledger(local=sys.argv[1]).append(key='a'); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "l"], capture_output=True, check=True)
    ours = ("ledger.audit", "ledger.listing", "ledger.recovering", "memory")
    unused = {"github", "jinja2", "rich", "yaml", *(f"ledger_action.{name}" for name in ours)}
    assert not unused & set(done.stdout.decode().split())
