"""The parts of the docs that are derived from the code."""

import click

from ledger_action.commands.catalog import commands_of
from ledger_action.commands.inputs import inputs_of
from ledger_action.runs.claims import CLAIM_TABLE
from ledger_action.runs.lifecycle import LIFECYCLE
from scripts.action_files import help_of, outputs_of


def table(columns, rows):
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def code(names):
    return ", ".join(f"`{name}`" for name in names)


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


def commands(action):
    return "\n\n".join(_command(name, command) for name, command in commands_of(action).items())


def _command(name, command):
    rows = []
    for input_name, parameter in inputs_of(command).items():
        if input_name not in SHARED_INPUTS:
            required = "**Required.** " if parameter.required else ""
            kind = " `true` or `false`." if isinstance(parameter, click.Option) and parameter.is_flag else ""
            rows.append([f"`{input_name}`", required + help_of(input_name, parameter) + kind])
    parts = [
        f"### {name}",
        command.help.partition("\n")[0],
        table(["Input", "Meaning"], rows) if rows else "",
    ]
    return "\n\n".join(filter(None, [*parts, f"Outputs: {code(dict.fromkeys(outputs_of(command)))}."]))


SHARED_INPUTS = ("repository", "local", "branch", "timeout")
SECTIONS = {
    "claim-table": claim_table,
    "lifecycle": lifecycle,
    "ledger-commands": lambda: commands("ledger"),
    "memory-commands": lambda: commands("memory"),
}
