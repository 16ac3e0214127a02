"""Where a run's status comment belongs. That is kept in the run, so a fresh runner can repair it.

A record has no field for it. Like a note it goes among the routing's reasons, outside their digest, as
`comment: <owner>/<repo>#<number>`, in the first record that a call with `comment` writes.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ledger_action.records.schema import Record

_MARK = re.compile(r"comment: ([A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+)#([1-9][0-9]{0,9})")
_MAX_REASONS = 64
MAX_NUMBER = 2**31 - 1  # GraphQL's Int


@dataclass(frozen=True)
class Issue:
    """An issue or a pull request."""

    repository: str
    number: int

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


def is_mark(reason: str) -> bool:
    return _MARK.fullmatch(reason) is not None


def issues_of(records: Iterable[Record]) -> list[Issue]:
    reasons = (reason for record in records for reason in record["routing"]["selection_reason"])
    marks = filter(None, map(_MARK.fullmatch, reasons))
    return list(dict.fromkeys(Issue(mark[1], int(mark[2])) for mark in marks if int(mark[2]) <= MAX_NUMBER))


def mark(record: Record, issue: Issue | None, earlier: Iterable[Record]) -> None:
    """A record with no room goes without, since a comment must never cost a write."""
    reasons = record["routing"]["selection_reason"]
    if issue and len(reasons) < _MAX_REASONS and issue not in issues_of(earlier):
        reasons.append(f"comment: {issue}")
