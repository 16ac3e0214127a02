"""verify, retention and doctor. The library returns their findings; a command fails on them."""

from typing import Any

import click

from ledger_action.commands import options
from ledger_action.commands.declaration import Command
from ledger_action.errors import Refused
from ledger_action.ledger.audit.doctor import Diagnosis
from ledger_action.ledger.audit.findings import Finding
from ledger_action.ledger.audit.retention import Retention
from ledger_action.ledger.audit.verifying import Verification
from ledger_action.ledger.evidence import KINDS

_MIB = click.FloatRange(min=0)

since = click.option("--since", metavar="COMMIT", help="An earlier head, which must still be an ancestor.")


@click.command(cls=Command, view="audit:verification")
@since
@click.option(
    "--checkpoint",
    type=options.PATH,
    metavar="FILE",
    help="A file that keeps the last head that passed, as since.",
)
@click.option("--allow-missing", is_flag=True, help="Pass if the ledger was never written.")
@options.ledger
def verify(**named: Any) -> Verification:
    """Audit the whole ledger and its history."""
    result = options.open_ledger(named).verify(**options.given(named), progress=options.progress())
    if not result.ok:
        raise Refused(
            "verify_failed", f"The ledger does not verify. {_first(result.problems)}", result=result
        )
    return result


@click.command(cls=Command, view="audit:retention")
@click.option(
    "--require",
    metavar="KINDS",
    shell_complete=options.completing([*KINDS, "none"]),
    help="The evidence that runs must carry, or none. Default: all.",
)
@click.option("--warn-size", type=_MIB, metavar="MIB", help="The size in MiB that warns. Default: 100.")
@click.option("--max-size", type=_MIB, metavar="MIB", help="The size in MiB that fails. Default: 500.")
@click.option("--artifact-age", type=options.DURATION, help="When an artifact may expire. Default: 30d.")
@options.ledger
def retention(**named: Any) -> Retention:
    """Check that evidence is kept, and say which artifacts may expire."""
    result = options.open_ledger(named).retention(**options.given(named), progress=options.progress())
    if not result.ok:
        raise Refused("retention_failed", f"Retention falls short. {_first(result.problems)}", result=result)
    return result


@click.command(cls=Command, view="audit:diagnosis")
@options.ledger
def doctor(**named: Any) -> Diagnosis:
    """Check the token, the branch and its rules. It changes nothing."""
    result = options.open_ledger(named).doctor()
    if not result.ok:
        failed = (f"{check.name}: {check.message}" for check in result.checks if check.status == "fail")
        raise Refused("doctor_failed", " ".join(failed), result=result)
    return result


def _first(problems: list[Finding]) -> str:
    more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
    return f"{problems[0]}{more}"
