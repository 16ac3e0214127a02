"""The action, the command line and the library stay one thing, and start quickly."""

import inspect
import re
from importlib import import_module

import pytest

from ledger_action import Ledger
from ledger_action.commands.catalog import commands_of
from ledger_action.commands.inputs import inputs_of
from ledger_action.ledger.options import ClaimFields, DraftFields
from scripts.generate import generated
from tests.support import action, cli

STORE_OPTIONS = {"repo", "local", "branch", "timeout", "recreate"}
FIELDS = {"append": DraftFields, "claim": ClaimFields, "once": ClaimFields}


def test_generated_files_are_current():
    stale = [path.name for path, content in generated().items() if path.read_text("utf-8") != content]
    assert not stale, "run: ./run python -m scripts.generate"


@pytest.mark.parametrize("name", commands_of("ledger"))
def test_options_equal_the_librarys_arguments(name):
    options = {parameter.name for parameter in inputs_of(commands_of("ledger")[name]).values()}
    arguments = set(inspect.signature(getattr(Ledger, name)).parameters) - {"self", "progress", "fields"}
    assert options - STORE_OPTIONS == arguments | set(FIELDS[name].__annotations__ if name in FIELDS else ())
    assert set(inspect.signature(Ledger).parameters) >= STORE_OPTIONS


@pytest.mark.parametrize("which", ["ledger", "memory"])
def test_every_command_has_a_view(which):
    for command in commands_of(which).values():
        module, _, name = command.view.partition(":")
        assert callable(getattr(import_module(f"ledger_action.views.{module}"), name))


def test_a_plain_append_imports_nothing_heavy(github, repo, tmp_path):
    env = github.env(repo)
    assert cli("append", "--key", "first", env=env).status == 0  # only a new branch needs REST
    env["PYTHONPROFILEIMPORTTIME"] = "1"
    for ran in (cli("append", "--key", "a", env=env), action(tmp_path, {"key": "b"}, env)):
        imported = set(re.findall(r"\| +(\w+)", ran.stderr))
        assert (ran.status, "gql" in imported) == (0, True)
        assert not imported & {"rich", "github", "yaml", "jinja2"}
