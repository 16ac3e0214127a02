"""recover and resolve."""

from typing import Any

import click

from ledger_action.commands import options
from ledger_action.commands.declaration import Command
from ledger_action.ledger.recovering import Recovery
from ledger_action.ledger.resolving import VERDICTS
from ledger_action.runs.status import Status


@click.command(cls=Command, view="listings:recovery")
@options.lookup
@click.option("--key", help="Only the run with this key.")
@click.option("--key-prefix", help="Only runs whose key starts so.")
@click.option("--connector", help="Only runs on this connector.")
@click.option("--dry-run", is_flag=True, help="Say what needs attention; run no lookup and write nothing.")
@options.owner_gone
@click.option(
    "--checkpoint",
    type=options.PATH,
    metavar="FILE",
    help="A file that lets the next scan read only what changed.",
)
@click.option("--stalled-after", type=options.DURATION, help="When an idle run is stalled. Default: 24h.")
@options.limits
@click.option(
    "--comment",
    type=click.INT,
    metavar="NUMBER",
    help="An issue on which to show the runs that need attention.",
)
@options.ledger
def recover(**named: Any) -> Recovery:
    """Find runs that need attention, and settle what safely can be."""
    return options.open_ledger(named).recover(**options.given(named), progress=options.progress())


@click.command(cls=Command, view="runs:describe")
@options.run_address
@click.option("--attempt", type=options.COUNT, help="The run's last attempt, if it has one.")
@click.option(
    "--as",
    "as_",
    required=True,
    shell_complete=options.completing(VERDICTS),
    help="The verdict: submitted, not-submitted, retry or cancel.",
)
@click.option("--reason", required=True, help="Why. It is recorded with your name.")
@options.external_ids
@options.owner_gone
@options.settle
@options.comment
@options.ledger
def resolve(**named: Any) -> Status:
    """Record an operator's verdict on a run."""
    return options.open_ledger(named).resolve(**options.given(named))
