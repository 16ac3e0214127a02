"""How a command is declared and run. Its callback returns a dataclass, whose fields are its outputs."""

import dataclasses
import json
import logging
import os
import re
import signal
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import click

from ledger_action.credentials import find, redact
from ledger_action.errors import Interrupted, LedgerError, UsageError
from ledger_action.views.page import Page

log = logging.getLogger("ledger_action")

_ESCAPE = re.compile(r"\\(?:u....|.)")
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')


@dataclass
class Invocation:
    """What the front end knows, for a callback to find as `context.obj`."""

    token: str | None = None
    in_action: bool = False
    as_json: bool = False
    command: "Command | None" = None
    # A callback may set these two.
    as_data: Callable[[Any], str] | None = None  # what the command line prints in place of a page
    described: Any = None  # what the view is given in place of the result


class Command(click.Command):
    """`view` names the function, as `module:name` below `views`, that describes the command's results."""

    def __init__(self, *args: Any, view: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.view = view
        self.params.append(
            TerminalOption(
                ["--json"],
                is_flag=True,
                is_eager=True,
                expose_value=False,
                callback=_note_json,
                help="Print one JSON object.",
            )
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


def _note_json(context: click.Context, _: click.Parameter, given: bool) -> None:
    context.obj.as_json = given


class Cancelled(LedgerError):
    exit_status = 130


@dataclass(frozen=True)
class Answer:
    invocation: Invocation
    result: Any
    error: LedgerError | None

    @property
    def exit_status(self) -> int:
        return self.error.exit_status if self.error else 0

    def page(self) -> Page:
        """The work is done by now, so a fault in describing it must not change the exit status."""
        command = self.invocation.command
        try:
            return (
                command.describe(self.invocation.described or self.result)
                if command and self.result is not None
                else []
            )
        except Exception as bug:
            log.warning("The result cannot be shown. %s", _fault(bug))
            return []

    def fields(self) -> dict[str, Any]:
        fields = _fields(self.result) if self.result is not None else {}
        if error := self.error:
            fields["error"] = {"code": error.code, "message": error.message, "problems": error.problems}
        return fields


def to_json(value: Any) -> str:
    text = json.dumps(value, default=_fields, separators=(",", ":"))
    # An escape can hide the start of a credential, or be cut in two with one, so redact decoded strings.
    if find(text) or ("\\" in text and find(_ESCAPE.sub(" ", text))):
        text = _STRING.sub(lambda found: json.dumps(redact(json.loads(found[0]))), text)
    return text.replace("##[", r"##\u005b")  # a runner obeys `##[error]` anywhere in a line


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def answer(invocation: Invocation, call: Callable[[], Any]) -> Answer:
    """Run a command to its end, however that comes."""
    _stop_in_good_order()
    try:
        result = call()
    except (KeyboardInterrupt, click.ClickException, LedgerError) as stopped:
        error = _as_ledger_error(stopped)
    except Exception as bug:
        if isinstance(bug, click.exceptions.Exit | BrokenPipeError) and invocation.command is None:
            raise  # help was printed, perhaps to a reader that has left
        error = LedgerError("internal_error", _fault(bug))
    else:
        return Answer(invocation, result, None)
    return Answer(invocation, error.result, error)


def _fault(bug: Exception) -> str:
    if os.environ.get("LEDGER_DEBUG") or os.environ.get("RUNNER_DEBUG"):
        for line in redact(traceback.format_exc()).splitlines():
            log.info("%s", line)
    return f"This is a fault in ledger-action; please report it: {bug!r}. LEDGER_DEBUG=1 gives a traceback."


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
