"""Everything that the product raises on purpose, split by who can put it right.

Codes are stable, and `docs/errors.md` lists them. A message says what to do next. Both messages
and paths can quote input, so credentials are removed from them here, once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ledger_action.credentials import redact


@dataclass(frozen=True)
class Problem:
    """One broken rule. `path` is a JSON Pointer into a document, or a path on a branch."""

    code: str
    message: str
    path: str = ""
    file: str | None = None
    line: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", redact(self.message))
        object.__setattr__(self, "path", redact(self.path))
        object.__setattr__(self, "file", self.file and redact(self.file))

    def at(self, file: str | None, line: int | None) -> "Problem":
        return replace(self, file=file, line=line)

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return ": ".join(part for part in (place, self.path, self.message) if part)


class LedgerError(Exception):
    """The base of every documented error. `result` is what was achieved or learnt before it."""

    exit_status: ClassVar[int] = 1

    def __init__(
        self, code: str, message: str, *, problems: Sequence[Problem] = (), result: Any = None
    ) -> None:
        self.code = code
        self.message = redact(message)
        self.problems = list(problems)
        self.result = result
        super().__init__(code, self.message)

    def __str__(self) -> str:
        return self.message


class Refused(LedgerError):
    """The input, the ledger or GitHub's settings do not allow this. Trying again will not help."""

    @classmethod
    def because(cls, *problems: Problem) -> "Refused":
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        return cls(problems[0].code, f"{problems[0]}{more}", problems=problems)


class NotYet(Refused):
    """A refusal for want of something. Reads lag writes, so it is raised only after a second look."""


class UsageError(LedgerError):
    """The call itself is wrong: an option is missing, unknown or malformed."""

    exit_status = 2


class NeedsRecovery(LedgerError):
    """An effect may have happened, or a run cannot go on without a person."""

    exit_status = 3


class Unreachable(LedgerError):
    """GitHub did not answer in time. A write may or may not have landed."""

    exit_status = 4


class Interrupted(KeyboardInterrupt):
    """The caller was stopped during an effect. That has been recorded, and `error` says what follows."""

    def __init__(self, error: LedgerError) -> None:
        super().__init__(error.message)
        self.error = error


def quoted(text: object, limit: int = 80) -> str:
    """Show somebody's text in a message: on one line, short, and with no credential."""
    shown = redact(str(text))
    return repr(shown if len(shown) <= limit else shown[:limit] + "…")
