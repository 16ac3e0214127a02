"""Derive `action.yml` and `memory/action.yml` from the commands, so that they cannot drift apart."""

import dataclasses
import functools
import json
import typing

import click

from ledger_action.commands.action import DEFAULT_COMMANDS
from ledger_action.commands.catalog import commands_of
from ledger_action.commands.inputs import ALL_INPUTS, VARIABLE_PREFIX, inputs_of
from scripts import memory_steps
from scripts.outputs import EVERY_COMMAND, MEANINGS

ACTIONS = {
    "ledger": ("action.yml", "Ledger Action", "Keep a tamper-evident run ledger, and dispatch work once."),
    "memory": ("memory/action.yml", "Ledger Action memory", "Keep files for an agent, with trust levels."),
}
ARGUMENTS = {
    "files": "Files, directories or globs, one a line.",
    "run-id": "The run's id, in place of its key.",
    "digest": "The digest of the document.",
    "file": "The file's path in the memory.",
}


def help_of(name, parameter):
    return parameter.help if isinstance(parameter, click.Option) else ARGUMENTS[name]


def outputs_of(command):
    returned = typing.get_type_hints(command.callback)["return"]
    kinds = typing.get_args(returned) or (returned,)
    return [field.name.replace("_", "-") for kind in kinds for field in dataclasses.fields(kind)]


def described_inputs(action):
    """For each input, what it means to which commands."""
    meanings = {}
    for command_name, command in commands_of(action).items():
        for name, parameter in inputs_of(command).items():
            meanings.setdefault(name, {}).setdefault(help_of(name, parameter), []).append(command_name)
    return meanings


def outputs_by_name(action):
    setters = {}
    for command_name, command in commands_of(action).items():
        for name in dict.fromkeys(outputs_of(command)):
            setters.setdefault(name, []).append(command_name)
    return setters | {name: ["every command"] for name in EVERY_COMMAND}


def action_file(action):
    _, title, description = ACTIONS[action]
    names = list(commands_of(action))
    default = f" Default: {DEFAULT_COMMANDS[action]}." if action in DEFAULT_COMMANDS else ""
    inputs = {"command": f"One of {', '.join(names)}.{default}", "token": "The token for GitHub's API."}
    for name, meanings in described_inputs(action).items():
        inputs[name] = " ".join(f"{text} ({', '.join(users)})" for text, users in meanings.items())

    lines = ["# Written by `./run python -m scripts.generate`, from the commands.", f"name: {title}"]
    lines += [f"description: {description}", "branding: {icon: book, color: gray-dark}", "", "inputs:"]
    for name, text in inputs.items():
        lines += [f"  {name}:", f"    description: {json.dumps(text)}"]
        lines += ["    default: ${{ github.token }}"] if name == "token" else []
    lines += ["", "outputs:"]
    for name, setters in outputs_by_name(action).items():
        text = f"{MEANINGS[action][name]} ({', '.join(setters)})"
        lines += [f"  {name}:", f"    description: {json.dumps(text)}"]
        setting = memory_steps.OUR_STEPS if action == "memory" and name.startswith("error") else (action,)
        value = " || ".join(f"steps.{step}.outputs.{name}" for step in setting)
        lines += [f"    value: ${{{{ {value} }}}}"]
    lines += ["", "runs:", "  using: composite", "  steps:"]
    our_step = functools.partial(step_lines, action, inputs)
    lines += memory_steps.steps(our_step) if action == "memory" else our_step(action, None, {})
    return "\n".join(lines) + "\n"


def step_lines(action, inputs, id, condition, variables):
    up = "../" * ACTIONS[action][0].count("/")
    lines = [f"    - id: {id}", *([f"      if: {condition}"] if condition else []), "      shell: bash"]
    lines += [f'      run: exec bash "$GITHUB_ACTION_PATH/{up}entrypoint/run.sh" {action}', "      env:"]
    lines += ["        LEDGER_JOB_INDEX: ${{ strategy.job-index }}"]
    lines += [f"        {name}: {value}" for name, value in variables.items()]
    lines += [f"        {ALL_INPUTS}: ${{{{ toJSON(inputs) }}}}"]
    for name in inputs:
        lines += [f"        {VARIABLE_PREFIX}{name.upper().replace('-', '_')}: ${{{{ inputs.{name} }}}}"]
    return lines
