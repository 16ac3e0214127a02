"""How a command is declared and run. Its callback returns a dataclass, whose fields are its outputs."""

import dataclasses
import json
import os
import signal
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import click

from ledger_action.credentials import redact
from ledger_action.errors import Interrupted, LedgerError, UsageError
from ledger_action.views.page import Page


@dataclass
class Invocation:
    """What the front end knows, for a callback to find as `context.obj`."""

    token: str | None = None
    in_action: bool = False
    as_json: bool = False
    command: "Command | None" = None


class Command(click.Command):
    """`view` names the function, as `module:name` below `views`, that describes the command's results."""

    def __init__(self, *args: Any, view: str = "results:describe", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.view = view
        self.params.append(
            TerminalOption(["--json"], is_flag=True, expose_value=False, help="Print one JSON object.")
        )

    def invoke(self, ctx: click.Context) -> Any:
        ctx.obj.command = self
        return super().invoke(ctx)

    def describe(self, result: Any) -> Page:
        module, _, name = self.view.partition(":")
        page: Page = getattr(import_module(f"ledger_action.views.{module}"), name)(result)
        return page


class TerminalOption(click.Option):
    """An option that the action does not offer as an input."""


class Cancelled(LedgerError):
    exit_status = 130


@dataclass(frozen=True)
class Answer:
    command: Command | None
    result: Any
    error: LedgerError | None

    @property
    def exit_status(self) -> int:
        return self.error.exit_status if self.error else 0

    def page(self) -> Page:
        return self.command.describe(self.result) if self.command and self.result is not None else []

    def fields(self) -> dict[str, Any]:
        fields = _fields(self.result) if self.result is not None else {}
        if error := self.error:
            fields["error"] = {"code": error.code, "message": error.message, "problems": error.problems}
        return fields


def to_json(value: Any) -> str:
    return redact(json.dumps(value, default=_fields, separators=(",", ":")))


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def answer(invocation: Invocation, call: Callable[[], Any]) -> Answer:
    """Run a command to its end, however that comes."""
    _stop_in_good_order()
    try:
        result = call()
    except (KeyboardInterrupt, click.ClickException, LedgerError) as stopped:
        error = _as_ledger_error(stopped)
    except (click.exceptions.Exit, BrokenPipeError):
        raise
    except Exception as bug:
        debug = os.environ.get("LEDGER_DEBUG") or os.environ.get("RUNNER_DEBUG")
        detail = traceback.format_exc() if debug else f"{bug!r}. Set LEDGER_DEBUG=1 for a traceback."
        error = LedgerError("internal_error", f"This is a fault in ledger-action; please report it. {detail}")
    else:
        return Answer(invocation.command, result, None)
    return Answer(invocation.command, error.result, error)


def _as_ledger_error(stopped: KeyboardInterrupt | click.ClickException | LedgerError) -> LedgerError:
    if isinstance(stopped, Interrupted):
        return stopped.error
    if isinstance(stopped, KeyboardInterrupt):
        return Cancelled("cancelled", "Cancelled. A write that was under way may have landed.")
    if isinstance(stopped, click.MissingParameter):
        return UsageError("missing_option", stopped.format_message())
    if isinstance(stopped, click.NoSuchOption):
        return UsageError("unknown_option", stopped.format_message())
    if isinstance(stopped, click.ClickException):
        return UsageError("invalid_option", stopped.format_message())
    return stopped


def _stop_in_good_order() -> None:
    """The first signal starts an orderly stop. A runner's second would only cut that short."""
    ends = [getattr(signal, name) for name in ("SIGTERM", "SIGBREAK") if hasattr(signal, name)]

    def stop(number: int, frame: object) -> None:
        for each in ends:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for each in (signal.SIGINT, *ends):
        signal.signal(each, stop)
