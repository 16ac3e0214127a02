"""Where each command is declared. A module is imported only when one of its commands is asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

LEDGER_COMMANDS = {
    "append": "records",
    "validate": "records",
    "claim": "dispatch",
    "confirm": "dispatch",
    "once": "dispatch",
    "status": "runs",
    "log": "runs",
    "list": "runs",
    "evidence": "runs",
    "recover": "recovery",
    "resolve": "recovery",
    "verify": "audit",
    "retention": "audit",
    "doctor": "audit",
    "report": "report",
    "widen": "records",
    "memory": "memory",
}


class Catalog(click.Group):
    def __init__(self, *args: Any, homes: Mapping[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._homes = homes

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._homes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._homes:
            return None
        module = import_module(f"ledger_action.commands.{self._homes[cmd_name]}")
        declared = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next((command for command in declared if command.name == cmd_name), None)


@click.group("ledger-action", cls=Catalog, homes=LEDGER_COMMANDS, no_args_is_help=True)
@click.version_option(package_name="ledger-action")
def root() -> None:
    """Durable state for GitHub Actions: a run ledger, dispatch that happens once, and memory."""


def commands_of(action: str) -> dict[str, click.Command | None]:
    """The commands of the `ledger` action or of the `memory` action."""
    context = click.Context(root)
    group = group_of(action)
    return {
        name: group.get_command(context, name) for name in group.list_commands(context) if name != "memory"
    }


def group_of(action: str) -> click.Group:
    group = root.get_command(click.Context(root), "memory") if action == "memory" else root
    assert isinstance(group, click.Group)
    return group
