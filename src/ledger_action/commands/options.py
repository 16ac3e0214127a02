"""Options that several commands share."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ledger_action.commands.declaration import Invocation

if TYPE_CHECKING:
    from ledger_action.api import Ledger

F = TypeVar("F", bound=Callable[..., Any])

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LONGEST_DURATION = 36500 * _SECONDS["d"]  # clocks overflow not far beyond it


class Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if found := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw]?)", str(value).strip().lower()):
            if (seconds := float(found[1]) * _SECONDS[found[2]]) > _LONGEST_DURATION:
                raise click.BadParameter("it may be 100 years at most.", ctx, param)
            return seconds
        raise click.BadParameter("write it as 90, 90s, 5m, 6h or 30d.", ctx, param)


DURATION = Duration()
COUNT = click.IntRange(min=1)
PATH = click.Path(readable=False)  # for completion; whoever opens it has the better message


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def completing(words: Iterable[str]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Shell completion for an option that the library checks. It goes on after a comma."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        before, comma, last = typed.rpartition(",")
        return [before + comma + word for word in words if word.startswith(last)]

    return complete


repository = together(
    click.option(
        "--repo", metavar="OWNER/NAME", help="The repository that holds the state. Default: this one."
    ),
    click.option("--local", type=PATH, help="Use a Git repository on disk. The first write creates it."),
    click.option("--timeout", type=DURATION, help="How long to retry each read or write. Default: 10m."),
)
ledger = together(repository, click.option("--branch", help="The ledger's branch. Default: idkmesh-ledger."))
writable_ledger = together(
    ledger, click.option("--recreate", is_flag=True, help="Start afresh although the branch was deleted.")
)

KEY_HELP = "The dispatch key, which names the run."
key = click.option("--key", help=KEY_HELP)
run_address = together(key, click.option("--run-id", help="The run's id, in place of its key."))
external_ids = together(
    click.option("--external-run-id", help="The provider's id for the work."),
    click.option("--external-session-id", help="The provider's id for the session."),
    click.option("--external-job-id", help="The provider's id for the job."),
)
opening_fields = together(
    click.option("--connector", help="The id of the provider connection that was chosen."),
    click.option("--request", help="A payload to bind the key to. The same key with another is refused."),
    click.option(
        "--routing", type=PATH, metavar="FILE", help="A JSON or YAML file with the routing decision."
    ),
    click.option(
        "--work-unit", type=PATH, metavar="FILE", help="A JSON or YAML file that describes the work."
    ),
    click.option("--source-revision", metavar="SHA", help="A new run's commit. Default: the event's head."),
    click.option("--note", help="Free text to keep in the record."),
    click.option("--draft", metavar="YAML", help="Any other fields of the record, as YAML or JSON."),
)
lookup = click.option(
    "--lookup", metavar="COMMAND", help="A command that asks the provider about an attempt."
)
settle = click.option(
    "--settle", type=DURATION, help="How long a provider may take to show work. Default: 60s."
)
limits = together(
    click.option("--max-attempts", type=COUNT, help="How many attempts a run may spend. Default: 3."),
    click.option(
        "--grace", type=DURATION, help="When an unconfirmed attempt counts as unknown. Default: 6h."
    ),
    settle,
)
comment = click.option(
    "--comment",
    type=click.INT,
    metavar="NUMBER",
    help="The issue or pull request to keep a status comment on.",
)
owner_gone = click.option("--owner-gone", is_flag=True, help="Vouch that the attempt's owner has stopped.")


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only what was typed, so that every default lives in the library alone."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def invocation() -> Invocation:
    found: Invocation = click.get_current_context().obj
    return found


def progress() -> Callable[[float], None] | None:
    """A bar for a read of the whole ledger, if a person is watching. It lasts as long as the command."""
    if invocation().in_action or not sys.stderr.isatty():
        return None
    from ledger_action.views.terminal import progress_bar

    return click.get_current_context().with_resource(progress_bar("Reading the ledger"))


def open_ledger(options: dict[str, Any]) -> "Ledger":
    """Takes the store's options out of `options`."""
    from ledger_action.api import Ledger

    store = {name: options.pop(name, None) for name in ("repo", "local", "branch", "timeout", "recreate")}
    return Ledger(token=invocation().token, **given(store))
