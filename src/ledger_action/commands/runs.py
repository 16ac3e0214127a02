"""status, log, list and evidence."""

from typing import Any

import click

from ledger_action.api.arguments import SHOWN_STATES
from ledger_action.api.runs import Log
from ledger_action.commands import options
from ledger_action.commands.declaration import Command, TerminalOption
from ledger_action.errors import UsageError
from ledger_action.ledger.evidence import KINDS, Fetched
from ledger_action.ledger.listing import Listing
from ledger_action.runs.plans import PLANS
from ledger_action.runs.status import Status
from ledger_action.views import listings, results

one_run = options.together(
    click.argument("run_id", required=False), options.key, options.comment, options.ledger
)


@click.command(cls=Command, view="runs:in_full")
@one_run
def status(**named: Any) -> Status:
    """Show one run's state, and the next safe step."""
    found = options.open_ledger(named).log(**options.given(named))  # the same request, and has the timeline
    options.invocation().described = found
    return found.status


@click.command(cls=Command, view="runs:history")
@one_run
def log(**named: Any) -> Log:
    """Show one run's records."""
    return options.open_ledger(named).log(**options.given(named))


@click.command("list", cls=Command, view="listings:listing")
@click.option("--open", is_flag=True, help="Only runs that are not finished.")
@click.option(
    "--state",
    multiple=True,
    shell_complete=options.completing(SHOWN_STATES),
    help="Only runs in one of these states.",
)
@click.option(
    "--plan",
    multiple=True,
    shell_complete=options.completing(PLANS),
    help="Only runs with one of these plans.",
)
@click.option("--key-prefix", help="Only runs whose key starts so.")
@click.option("--connector", help="Only runs on this connector.")
@click.option("--actor", help="Only runs that this login has a record in.")
@click.option("--older-than", type=options.DURATION, help="Only runs whose last record is at least this old.")
@click.option("--newer-than", type=options.DURATION, help="Only runs whose last record is at most this old.")
@click.option("--candidate", metavar="DIGEST", help="Only runs that had this candidate.")
@options.ledger
@click.option("--csv", cls=TerminalOption, is_flag=True, help="Print CSV, for a spreadsheet.")
def list_runs(csv: bool, **named: Any) -> Listing:
    """List runs, newest first."""
    if csv and options.invocation().as_json:
        raise UsageError("invalid_option", "Choose --csv or --json, not both.")
    if csv:
        options.invocation().as_data = listings.as_csv
    return options.open_ledger(named).list(**options.given(named), progress=options.progress())


@click.command(cls=Command, view="results:fetched")
@click.argument("digest", required=False)
@click.option(
    "--kind",
    shell_complete=options.completing(KINDS),
    help="The kind of evidence. With a key, the run's latest of this kind.",
)
@options.run_address
@options.ledger
def evidence(**named: Any) -> Fetched:
    """Fetch a document of evidence, and check its digest."""
    options.invocation().as_data = results.document
    return options.open_ledger(named).evidence(**options.given(named))
