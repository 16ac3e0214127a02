"""report."""

from typing import Any

import click

from ledger_action.commands import options
from ledger_action.commands.audit import since
from ledger_action.commands.declaration import Command
from ledger_action.views.report.result import Report


@click.command(cls=Command, view="report.result:describe")
@click.option(
    "--out", required=True, type=options.PATH, metavar="DIR", help="The directory to build the report in."
)
@since
@options.ledger
def report(**named: Any) -> Report:
    """Build a static site that shows the ledger."""
    return options.open_ledger(named).report(**options.given(named), progress=options.progress())
