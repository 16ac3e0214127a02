"""Every snippet and link in the README and the docs is checked, and those that can run are run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ledger_action.commands.catalog import commands_of, root
from ledger_action.commands.declaration import Invocation
from ledger_action.commands.inputs import to_arguments
from tests.act.tools import ROOT
from tests.packaging import workflow_rules as rules

PAGES = [path.relative_to(ROOT).as_posix() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]
EXAMPLES = [path.relative_to(ROOT).as_posix() for path in sorted(ROOT.glob("examples/**/*.yml"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def snippets(page, language):
    return [code for found, code in FENCE.findall((ROOT / page).read_text("utf-8")) if found == language]


def pages_with(language):
    return [page for page in PAGES if snippets(page, language)]


def as_workflow(document):
    """A snippet may be a workflow, a job, its steps, or a few inputs."""
    if isinstance(document, list):
        document = {"steps": document}
    return document if "jobs" in document else {"jobs": {"job": document}}


def check_inputs_suit_commands(workflow):
    for step in rules.steps(workflow):
        if ours := rules.OURS.fullmatch(step.get("uses", "")):
            inputs = {name: "true" for name in step.get("with", {}) if name not in ("command", "token")}
            name = step.get("with", {}).get("command", "append")
            if "${{" not in name:
                to_arguments(commands_of(ours["path"] or "ledger")[name], inputs)


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_yaml_names_inputs_and_outputs_that_exist(page):
    for snippet in snippets(page, "yaml"):
        # `./` is the reader's own action here, not ours.
        workflow = as_workflow(rules.parse(snippet.replace("uses: ./", "uses: reader/own@")))
        assert [*rules.our_inputs_exist(workflow), *rules.no_expression_in_a_script(workflow)] == []
        assert [fault for fault in rules.our_outputs_exist(workflow) if "has no output" in fault] == []
        check_inputs_suit_commands(workflow)


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_gives_each_command_only_its_own_inputs(example):
    workflow = rules.parse((ROOT / example).read_text("utf-8"))
    assert workflow["jobs"]
    check_inputs_suit_commands(workflow)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_runs_in_an_empty_directory(page, tmp_path):
    program = "\n".join(snippets(page, "python"))
    env = os.environ | {"HOME": str(tmp_path)}
    ran = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("page", pages_with("sh"))
def test_command_lines_parse(page):
    for line in "\n".join(snippets(page, "sh")).replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:\./run )?ledger-action ([^|>]*)", line):
            command, arguments = root, shlex.split(found[1], comments=True)
            while isinstance(command, click.Group):
                command = command.get_command(click.Context(root), arguments.pop(0))
            assert command.make_context("page", arguments, obj=Invocation()).params


def test_the_readme_commands_run(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    lines = [line.removeprefix("./run ") for line in "".join(snippets("README.md", "sh")).splitlines()]
    script = "\n".join(line for line in lines if line.startswith("ledger-action"))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    ran = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.splitlines().count("sent") == 1
    assert (tmp_path / "site/index.html").is_file()


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", (ROOT / page).read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page for page in PAGES if page.startswith("docs/") and f"({page}" not in readme] == []
