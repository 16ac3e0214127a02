"""Turn an action's inputs into the arguments of a command."""

from collections.abc import Mapping

import click

from ledger_action.commands.declaration import TerminalOption
from ledger_action.errors import UsageError, quoted
from ledger_action.records.spelling import BOOLEANS

VARIABLE_PREFIX = "LEDGER_INPUT_"
# All inputs as one JSON object. Only here does a misspelt name show, of which the runner merely warns.
ALL_INPUTS = f"{VARIABLE_PREFIX}_ALL"


def input_name(parameter: click.Parameter) -> str:
    name = parameter.opts[0].removeprefix("--").replace("_", "-")
    return "repository" if name == "repo" else name


def inputs_of(command: click.Command) -> dict[str, click.Parameter]:
    return {input_name(each): each for each in command.params if not isinstance(each, TerminalOption)}


def to_arguments(command: click.Command, inputs: Mapping[str, str]) -> list[str]:
    """A list is given one item a line."""
    parameters = inputs_of(command)
    if unknown := sorted(inputs.keys() - parameters.keys()):
        raise _not_taken(command, unknown)
    named, positional = [], []
    for name, text in inputs.items():
        parameter = parameters[name]
        is_list = parameter.multiple or parameter.nargs == -1
        values = [line.strip() for line in text.splitlines() if line.strip()] if is_list else [text]
        if not isinstance(parameter, click.Option):
            positional += values
        elif not parameter.is_flag:
            named += [f"{parameter.opts[0]}={value}" for value in values]
        elif text.lower() not in BOOLEANS:
            raise UsageError("invalid_option", f"The input {name} must be true or false, not {quoted(text)}.")
        elif BOOLEANS[text.lower()]:
            named.append(parameter.opts[0])
    return [*named, "--", *positional]


def _not_taken(command: click.Command, names: list[str]) -> UsageError:
    from difflib import get_close_matches

    near = get_close_matches(names[0], ["command", "token", *inputs_of(command)], n=1, cutoff=0.75)
    advice = f"Did you mean {near[0]}?" if near else "Is `command` the one that you meant?"
    message = f"The command {command.name} does not take the input {', '.join(names)}."
    return UsageError("unknown_option", f"{message} {advice}")


def as_input_error(command: click.Command, wrong: click.BadParameter) -> UsageError:
    """Click would speak of `--options`, which a workflow's author never typed."""
    name = input_name(wrong.param) if wrong.param else "?"
    if isinstance(wrong, click.MissingParameter):
        message = f"The command {command.name} needs the input {name}. Did an expression come out empty?"
        return UsageError("missing_option", message)
    return UsageError("invalid_option", f"The input {name} is not valid: {wrong.message}")
