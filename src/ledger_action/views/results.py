"""A page for the result of each ledger command."""

from typing import Any

from ledger_action.errors import LedgerError
from ledger_action.views.page import Facts, Heading, Page, Paragraph


def describe(result: Any) -> Page:
    names = ("outcome", "run_id", "state", "commit", "count", "next_step")
    return [Facts([(name, getattr(result, name, None)) for name in names])]


def describe_error(error: LedgerError) -> Page:
    return [Heading(error.code, "bad"), Paragraph(error.message)]
