"""append, validate and widen."""

from collections.abc import Iterator
from typing import Any

import click

from ledger_action.api import Ledger
from ledger_action.commands import options
from ledger_action.commands.declaration import Command
from ledger_action.errors import Refused, UsageError
from ledger_action.ledger.appending import Appended
from ledger_action.ledger.batch import Validation
from ledger_action.ledger.widening import Widened
from ledger_action.records.drafts import NEW
from ledger_action.records.schema import record_schema
from ledger_action.runs.lifecycle import LIFECYCLE

documents = options.together(
    click.argument("files", nargs=-1, type=click.Path(readable=False, allow_dash=True)),
    click.option("--records", metavar="TEXT", help="Records or drafts, written out as JSON or YAML."),
)


def _values_of(section: str, name: str) -> Iterator[str]:
    """A generator, so that the schema is read only to complete."""
    yield from record_schema()["properties"][section]["properties"][name]["enum"]


@click.command(cls=Command, view="results:appended")
@documents
@options.run_address
@click.option(
    "--state",
    multiple=True,
    shell_complete=options.completing(LIFECYCLE),
    help="The run's new state. Several, with commas, make several records.",
)
@click.option(
    "--if-state",
    multiple=True,
    shell_complete=options.completing([*LIFECYCLE, NEW]),
    help="Do nothing unless the run is in one of these states, or `new`.",
)
@click.option("--attempt", type=options.COUNT, help="The number of the attempt that this is about.")
@click.option(
    "--submission",
    shell_complete=options.completing(_values_of("provider", "submission_state")),
    help="submitted, not_submitted, ambiguous or definite_failure.",
)
@options.external_ids
@click.option("--failure-code", help="A short name for what went wrong, such as provider.timeout.")
@click.option(
    "--failure-classification",
    shell_complete=options.completing(_values_of("failure", "classification")),
    help="The kind of failure. Default: by the state.",
)
@click.option("--retryable", type=click.BOOL, help="Whether another attempt could succeed. Default: false.")
@click.option("--event-id", help="Your own id for the event, which makes the call safe to repeat.")
@click.option("--event-type", help="A short name for the event. Default: by the state.")
@click.option("--occurred-at", metavar="TIME", help="When it happened, with a zone. Default: now.")
@options.opening_fields
@click.option("--attach", multiple=True, metavar="KIND=FILE", help="JSON evidence to keep, as KIND=FILE.")
@click.option("--key-prefix", help="Treat the documents as untrusted drafts, whose keys must start so.")
@click.option(
    "--allowed-states",
    multiple=True,
    shell_complete=options.completing(LIFECYCLE),
    help="Treat the documents as untrusted drafts, in only these states.",
)
@options.comment
@options.writable_ledger
def append(files: tuple[str, ...], **named: Any) -> Appended:
    """Add records or drafts to the ledger.

    FILES are files, directories, globs, or - for standard input.
    """
    return options.open_ledger(named).append(*files, **options.given(named))


@click.command(cls=Command, view="results:validated")
@documents
def validate(files: tuple[str, ...], records: str | None) -> Validation:
    """Check each document as a complete record, offline."""
    if not files and records is None:
        raise UsageError("missing_option", "There is nothing to validate. Give files or records.")
    validation = Ledger.validate(*files, records=records)
    if not validation.valid:
        refusal = Refused.because(
            *(problem for verdict in validation.records for problem in verdict.problems)
        )
        refusal.result = validation
        raise refusal
    return validation


@click.command(cls=Command, view="results:widened")
@click.option("--yes", is_flag=True, help="Confirm a change that cannot be undone.")
@options.writable_ledger
def widen(yes: bool, **named: Any) -> Widened:
    """Switch to a layout that takes any number of runs."""
    return options.open_ledger(named).widen(yes=yes)
