"""The parts of the docs that are derived from the code."""

import click

from ledger_action.commands.catalog import commands_of
from ledger_action.commands.inputs import inputs_of
from ledger_action.runs.claims import CLAIM_TABLE
from ledger_action.runs.lifecycle import LIFECYCLE
from scripts.action_files import help_of, outputs_by_name
from scripts.outputs import MEANINGS


def table(columns, rows):
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def claim_table():
    return table(["The run", "Outcome"], [[row.the_run, f"`{row.outcome}`"] for row in CLAIM_TABLE])


def lifecycle():
    moves = [(state, to) for state, stage in LIFECYCLE.items() for to in stage.moves_to if to != "cancelled"]
    firm = [state for state, stage in LIFECYCLE.items() if "cancelled" not in (state, *stage.moves_to)]
    arrows = "\n".join(f"    {state} --> {to}" for state, to in moves)
    return (
        f"```mermaid\nstateDiagram-v2\n{arrows}\n```\n\n"
        f"Any state may repeat, and all but {' and '.join(f'`{s}`' for s in firm)} may move to `cancelled`."
    )


def inputs(action):
    """What every command that has a store takes is listed once, ahead of the commands."""
    commands = commands_of(action)
    rows = {name: _input_rows(command) for name, command in commands.items()}
    with_store = [each for each in rows.values() if "repository" in each]
    shared = {
        name: text for name, text in with_store[0].items() if all(e.get(name) == text for e in with_store)
    }
    parts = [_input_table(shared)]
    for name, command in commands.items():
        own = {input_name: text for input_name, text in rows[name].items() if input_name not in shared}
        parts += [f"### {name}", command.help.partition("\n")[0], _input_table(own)]
    return "\n\n".join(filter(None, parts))


def outputs(action):
    setters = outputs_by_name(action)
    rows = [[f"`{name}`", text, ", ".join(setters[name])] for name, text in MEANINGS[action].items()]
    return table(["Output", "Is", "Set by"], rows)


def _input_rows(command):
    def describe(name, parameter):
        flag = isinstance(parameter, click.Option) and parameter.is_flag
        return ("**Required.** " if parameter.required else "**Flag.** " if flag else "") + help_of(
            name, parameter
        )

    return {name: describe(name, parameter) for name, parameter in inputs_of(command).items()}


def _input_table(rows):
    return rows and table(["Input", "Meaning"], [[f"`{name}`", text] for name, text in rows.items()])


SECTIONS = {
    "claim-table": claim_table,
    "lifecycle": lifecycle,
    "ledger-inputs": lambda: inputs("ledger"),
    "ledger-outputs": lambda: outputs("ledger"),
    "memory-inputs": lambda: inputs("memory"),
    "memory-outputs": lambda: outputs("memory"),
}
