"""status, log, list and evidence."""

from typing import Any

import click

from ledger_action.api.runs import Log
from ledger_action.commands import options
from ledger_action.commands.declaration import Command
from ledger_action.ledger.evidence import Fetched
from ledger_action.ledger.listing import Listing
from ledger_action.runs.status import Status

one_run = options.together(click.argument("run_id", required=False), options.key, options.ledger)


@click.command(cls=Command)
@one_run
def status(**named: Any) -> Status:
    """Show one run's state, and the next safe step."""
    return options.open_ledger(named).status(**options.given(named))


@click.command(cls=Command)
@one_run
def log(**named: Any) -> Log:
    """Show one run's records."""
    return options.open_ledger(named).log(**options.given(named))


@click.command("list", cls=Command)
@click.option("--open", is_flag=True, help="Only runs that are not finished.")
@click.option("--state", help="Only runs in one of these states.")
@click.option("--plan", help="Only runs with one of these plans.")
@click.option("--key-prefix", help="Only runs whose key starts so.")
@click.option("--connector", help="Only runs on this connector.")
@click.option("--actor", help="Only runs that this login has a record in.")
@click.option("--older-than", type=options.DURATION, help="Only runs whose last record is at least this old.")
@click.option("--newer-than", type=options.DURATION, help="Only runs whose last record is at most this old.")
@click.option("--candidate", metavar="DIGEST", help="Only runs that had this candidate.")
@options.ledger
def list_runs(**named: Any) -> Listing:
    """List runs, newest first."""
    return options.open_ledger(named).list(**options.given(named))


@click.command(cls=Command)
@click.argument("digest", required=False)
@click.option("--kind", help="The kind of evidence. With a key, the run's latest of this kind.")
@options.run_address
@options.ledger
def evidence(**named: Any) -> Fetched:
    """Fetch a document of evidence, and check its digest."""
    return options.open_ledger(named).evidence(**options.given(named))
