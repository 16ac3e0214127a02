"""What an audit collects. A finding never stops it; only a flood of them does."""

from collections import Counter
from dataclasses import dataclass, field

from ledger_action.credentials import redact
from ledger_action.errors import Problem

MAX_PROBLEMS = 10_000
_NOTES_OF_A_KIND = 200
_MAX_PATH = 300


@dataclass(frozen=True, slots=True)
class Finding:
    """`path` is on the ledger or evidence branch, and `commit` the one that did it, or else the head."""

    code: str
    path: str
    message: str
    commit: str | None = None

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class Flooded(Exception):
    """There are more problems than anybody will read."""


@dataclass
class Findings:
    problems: list[Finding] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    _notes: list[Finding] = field(default_factory=list)
    _noted: Counter[str] = field(default_factory=Counter)

    def problem(self, code: str, path: str, message: str, commit: str | None = None) -> None:
        if len(self.problems) >= MAX_PROBLEMS:
            raise Flooded
        self.problems.append(finding(code, path, message, commit))

    def inside(self, path: str, *problems: Problem) -> None:
        """Problems at places in the document at `path`."""
        for each in problems:
            self.problem(each.code, path, f"{each.path[:_MAX_PATH]} {each.message}".strip())

    def note(self, code: str, path: str, message: str, commit: str | None = None) -> None:
        self._noted[code] += 1
        if self._noted[code] <= _NOTES_OF_A_KIND:
            self._notes.append(finding(code, path, message, commit))

    @property
    def notes(self) -> list[Finding]:
        return self._notes + [
            Finding(code, "", f"There are {count - _NOTES_OF_A_KIND:,} more notes like this.")
            for code, count in self._noted.items()
            if count > _NOTES_OF_A_KIND
        ]


def finding(code: str, path: str, message: str, commit: str | None = None) -> Finding:
    """Anybody can name a file, so its path may be endless, not text, or a credential."""
    shown = redact(path).encode(errors="surrogateescape").decode(errors="backslashreplace")
    return Finding(code, shown[:_MAX_PATH], redact(message), commit)
