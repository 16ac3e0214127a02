"""The command line. With `--json`, standard output is one object and all else is on standard error."""

import contextlib
import io
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO

import click

from ledger_action.commands.catalog import root
from ledger_action.commands.declaration import Answer, Invocation, answer, to_json
from ledger_action.commands.process import spare_the_collector
from ledger_action.errors import LedgerError
from ledger_action.views import plain
from ledger_action.views.text import for_log, one_line

_NAME = "ledger-action"
_COMPLETION_VARIABLE = "_LEDGER_ACTION_COMPLETE"


class _LogFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        return label + for_log(record.getMessage())


def main() -> None:
    spare_the_collector()
    if instruction := os.environ.get(_COMPLETION_VARIABLE):
        from click.shell_completion import shell_complete

        sys.exit(shell_complete(root, {"obj": Invocation()}, _NAME, _COMPLETION_VARIABLE, instruction))

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a console that lacks some character
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormat())
    logging.getLogger("ledger_action").addHandler(handler)
    logging.getLogger("ledger_action").setLevel(logging.INFO)

    arguments = sys.argv[1:] or ["--help"]
    # A guess, for a line that cannot be parsed. Parsing corrects it.
    invocation = Invocation(as_json="--json" in arguments)
    answered = Answer(invocation, None, None)
    with _until_closed(sys.stdout):
        with contextlib.suppress(click.exceptions.Exit):  # after --help or --version
            answered = answer(invocation, lambda: _run(arguments, invocation))
        _show(answered, invocation)
    if error := answered.error:
        with _until_closed(sys.stderr):
            _show_error(error)
    sys.exit(answered.exit_status)


def _run(arguments: list[str], invocation: Invocation) -> Any:
    with (
        contextlib.redirect_stdout(sys.stderr if invocation.as_json else sys.stdout),
        root.make_context(_NAME, arguments, obj=invocation) as context,
    ):
        try:
            return root.invoke(context)
        except click.exceptions.NoArgsIsHelpError as bare:
            click.echo(bare.format_message())
            return None


def _show(answered: Answer, invocation: Invocation) -> None:
    if invocation.as_json:
        print(to_json(answered.fields()))
    elif invocation.as_data and answered.result is not None:
        data = invocation.as_data(answered.result)
        if sys.stdout.isatty():
            print("\n".join(map(one_line, data.replace("\r\n", "\n").split("\n"))), end="")
        else:
            sys.stdout.buffer.write(data.encode())
    elif (page := answered.page()) and sys.stdout.isatty():
        from ledger_action.views import terminal

        terminal.show(page)
    else:
        sys.stdout.write(plain.render(page))


def _show_error(error: LedgerError) -> None:
    messages = [f"{each} [{each.code}]" for each in error.problems] or [f"{error.message} [{error.code}]"]
    if sys.stderr.isatty():
        from ledger_action.views import terminal

        terminal.show_errors(messages, after_a_page=error.result is not None)
    else:
        sys.stderr.writelines(for_log(f"error: {message}") + "\n" for message in messages)


@contextlib.contextmanager
def _until_closed(stream: TextIO) -> Iterator[None]:
    """A reader that has seen enough, such as `head`, is no fault, and does not change the exit status."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes it once more at exit
