"""verify, retention and doctor. The library returns their findings; a command fails on them."""

from typing import Any

import click

from ledger_action.commands import options
from ledger_action.commands.declaration import Command
from ledger_action.errors import Refused
from ledger_action.ledger.audit.findings import Finding
from ledger_action.ledger.audit.verifying import Verification


@click.command(cls=Command, view="audit:verification")
@click.option("--since", metavar="COMMIT", help="An earlier head, which must still be an ancestor.")
@click.option("--checkpoint", metavar="FILE", help="A file that keeps the last head that passed, as since.")
@options.ledger
def verify(**named: Any) -> Verification:
    """Audit the whole ledger and its history."""
    result = options.open_ledger(named).verify(**options.given(named))
    if not result.ok:
        raise Refused(
            "verify_failed", f"The ledger does not verify. {_first(result.problems)}", result=result
        )
    return result


def _first(problems: list[Finding]) -> str:
    more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
    return f"{problems[0]}{more}"
