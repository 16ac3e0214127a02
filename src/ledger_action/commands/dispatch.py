"""claim, confirm and once."""

from typing import Any

import click

from ledger_action.api.dispatch import STEP_OUTCOMES
from ledger_action.commands import options
from ledger_action.commands.declaration import Command
from ledger_action.ledger.dispatching import Claim
from ledger_action.runs.status import Status

claiming = options.together(
    click.option("--key", required=True, help=options.KEY_HELP),
    options.lookup,
    click.option("--final", is_flag=True, help="The run is complete once the effect has happened."),
    click.option("--retry", is_flag=True, help="Try again even if the provider accepted the failed attempt."),
    options.limits,
    options.opening_fields,
    options.comment,
    options.writable_ledger,
)


@click.command(cls=Command, view="results:claimed")
@claiming
def claim(**named: Any) -> Claim:
    """Record the intent to dispatch, and pick one caller to act."""
    return options.open_ledger(named).claim(**options.given(named))


@click.command(cls=Command, view="runs:describe")
@options.run_address
@click.option("--attempt", required=True, type=options.COUNT, help="The attempt that claim gave.")
@click.option(
    "--outcome",
    required=True,
    shell_complete=options.completing(STEP_OUTCOMES),
    help="The step's outcome: success, failure, cancelled or skipped.",
)
@options.external_ids
@options.comment
@options.ledger
def confirm(**named: Any) -> Status:
    """Say how a claimed effect went."""
    return options.open_ledger(named).confirm(**options.given(named))


@click.command(cls=Command, view="results:claimed")
@click.option("--run", required=True, metavar="COMMAND", help="The shell command that must happen once.")
@click.option("--wait", type=options.DURATION, help="How long to wait for another caller. Default: 5m.")
@claiming
def once(**named: Any) -> Claim:
    """Run a command unless it has been run for this key."""
    return options.open_ledger(named).once(**options.given(named))
