"""The command line. With `--json`, standard output is one object and all else is on standard error."""

import contextlib
import logging
import sys
from typing import Any

import click

from ledger_action.commands.catalog import root
from ledger_action.commands.declaration import Answer, Invocation, answer, to_json
from ledger_action.views import plain
from ledger_action.views.text import for_log


class _LogFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return for_log(record.getMessage())


def main() -> None:
    arguments = sys.argv[1:] or ["--help"]
    invocation = Invocation(as_json="--json" in arguments)
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormat())
    logging.getLogger("ledger_action").addHandler(handler)
    logging.getLogger("ledger_action").setLevel(logging.INFO)

    def call() -> Any:
        with (
            root.make_context("ledger-action", arguments, obj=invocation) as context,
            contextlib.redirect_stdout(sys.stderr if invocation.as_json else sys.stdout),
        ):
            return root.invoke(context)

    try:
        answered = answer(invocation, call)
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    _show(answered, as_json=invocation.as_json)
    sys.exit(answered.exit_status)


def _show(answered: Answer, *, as_json: bool) -> None:
    sys.stdout.write(to_json(answered.fields()) + "\n" if as_json else plain.render(answered.page()))
    if error := answered.error:
        for code, message in [(p.code, str(p)) for p in error.problems] or [(error.code, error.message)]:
            print(for_log(f"error: {message} [{code}]"), file=sys.stderr)
