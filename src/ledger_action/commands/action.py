"""The action: inputs come from the environment; outputs, annotations and a summary go to the runner."""

import io
import json
import logging
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import click
from actions_toolkit import core

from ledger_action import credentials
from ledger_action.commands.catalog import group_of
from ledger_action.commands.declaration import Answer, Invocation, answer, to_json
from ledger_action.commands.inputs import ALL_INPUTS, VARIABLE_PREFIX, as_input_error, to_arguments
from ledger_action.errors import LedgerError, UsageError, quoted
from ledger_action.views import markdown, plain
from ledger_action.views.errors import describe_error
from ledger_action.views.page import Page
from ledger_action.views.text import for_log, one_line

log = logging.getLogger("ledger_action")

DEFAULT_COMMANDS = {"ledger": "append"}

_MAX_OUTPUT_CHARACTERS = 250_000  # a job's outputs may take 1 MB, counted as UTF-16
_MAX_ANNOTATIONS = 50
_MAX_SUMMARY_BYTES = 2**20  # GitHub drops a larger one whole
_CUT = "This summary was cut to fit GitHub's limit. The step's log has all of it."


class _RunnerLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            _annotation("warning", {}, record.getMessage())
        else:
            core.info(for_log(record.getMessage()))
        sys.stdout.flush()


def main() -> None:
    action = sys.argv[1]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # what a runner reads, whatever the system's code page
    inputs = _take_inputs()
    invocation = Invocation(token=inputs.pop("token", None), in_action=True)
    credentials.protect(invocation.token or "")
    log.addHandler(_RunnerLog())
    log.setLevel(logging.INFO)

    answered = answer(invocation, lambda: _run(action, inputs, invocation))
    _set_outputs(answered)
    page = answered.page()
    sys.stdout.write(plain.render(page))
    _write_summary([*describe_error(answered.error), *page] if answered.error else page)
    if answered.error:
        _annotate(answered.error)
    sys.exit(answered.exit_status)


def _take_inputs() -> dict[str, str]:
    """They leave the environment, so that no command that we start inherits the token."""
    inputs = json.loads(os.environ.pop(ALL_INPUTS, "") or "{}")
    for variable in [name for name in os.environ if name.startswith(VARIABLE_PREFIX)]:
        inputs[variable.removeprefix(VARIABLE_PREFIX).replace("_", "-")] = os.environ.pop(variable)
    return {name.lower(): text for name, value in inputs.items() if (text := value.strip())}


def _run(action: str, inputs: dict[str, str], invocation: Invocation) -> Any:
    group = group_of(action)
    parent = click.Context(group, obj=invocation)
    name = inputs.pop("command", DEFAULT_COMMANDS.get(action, "")).lower()
    command = group.get_command(parent, name) if name != "memory" else None
    if command is None:
        names = ", ".join(each for each in group.list_commands(parent) if each != "memory")
        raise UsageError("invalid_option", f"The input command must be one of {names}, not {quoted(name)}.")
    try:
        context = command.make_context(name, to_arguments(command, inputs), parent)
    except click.BadParameter as wrong:
        raise as_input_error(command, wrong) from None
    with context:
        return command.invoke(context)


def _set_outputs(answered: Answer) -> None:
    fields = answered.fields()
    with tempfile.NamedTemporaryFile(
        "w", prefix="ledger-", suffix=".json", dir=os.environ.get("RUNNER_TEMP"), delete=False
    ) as file:
        file.write(to_json(fields))
    fields |= {"json_file": file.name, "error_code": answered.error and answered.error.code}
    for name, value in fields.items():
        # The string "false" is true in `if:`, and GitHub refuses a matrix with no jobs. Both are empty.
        if value is None or value is False or value == {"include": []}:
            continue
        text = credentials.redact(value) if isinstance(value, str) else to_json(value)
        if len(text) > _MAX_OUTPUT_CHARACTERS:
            log.info("The output %s is too large to set. It is in the file that json-file names.", name)
        else:
            core.set_output(name.replace("_", "-"), text.encode(errors="replace").decode())


def _write_summary(page: Page) -> None:
    """A command that `once` ran may have used some of the room."""
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    try:
        with Path(path).open("ab") as file:
            gap = "\n\n" if file.tell() else ""
            text = markdown.render(page, _MAX_SUMMARY_BYTES - file.tell() - len(gap), _CUT)
            file.write((text and gap + text).encode())
    except OSError as error:
        log.warning("The step summary was not written: %s.", error.strerror)


def _annotate(error: LedgerError) -> None:
    if not error.problems:
        _annotation("error", {"title": error.code}, error.message)
    for problem in error.problems[:_MAX_ANNOTATIONS]:
        place = {
            "title": problem.code,
            "file": problem.file and _in_workspace(problem.file),
            "line": problem.line,
        }
        _annotation("error", {name: value for name, value in place.items() if value}, str(problem))


def _annotation(level: str, properties: dict[str, Any], message: str) -> None:
    print()  # it counts only at the start of a line, and a user's command may have left one unfinished
    core.issue_command(level, properties, one_line(message))


def _in_workspace(file: str) -> str:
    """GitHub finds an annotation's file only by its path from the repository's root."""
    path, workspace = Path(os.path.normpath(file)), os.environ.get("GITHUB_WORKSPACE") or Path.cwd()
    return one_line((path.relative_to(workspace) if path.is_relative_to(workspace) else path).as_posix())
