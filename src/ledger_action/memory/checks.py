"""Judge a change before it is merged, and its result after, whichever command it comes from."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ledger_action import credentials
from ledger_action.errors import Problem, Refused, quoted
from ledger_action.memory import json_text
from ledger_action.memory.edits import Applied, FileChange
from ledger_action.memory.merging import is_binary, lines_of
from ledger_action.memory.names import suffix_of
from ledger_action.memory.rules import Rules, size_text

if TYPE_CHECKING:
    from ledger_action.memory.schemas import GivenSchemas, Schemas

Changes = Mapping[str, FileChange]

NEARLY = 0.8
_MAX_PROBLEMS = 50


class Checks:
    def __init__(
        self, rules: Rules, schema: "GivenSchemas | None" = None, *, format_json: bool = False
    ) -> None:
        self.rules = rules
        self._format_json = format_json
        self._schemas: Schemas | None = None
        if schema:
            from ledger_action.memory import schemas  # jsonschema is slow to import

            self._schemas = schemas.Schemas(schema)

    def admitted(self, changes: Changes, problems: Collection[Problem] = ()) -> dict[str, FileChange]:
        """The changes as they are to be stored, unless they or `problems` are a reason to refuse."""
        found, admitted = list(problems), dict(changes)
        for path, change in changes.items():
            if change.after is None:
                continue
            if fault := self.rules.fault(path):
                found.append(Problem("file_not_allowed", f"{fault}; remove it, or change that option", path))
                continue
            if self._format_json and suffix_of(path) == ".json":
                try:
                    json.loads(change.after)
                    change = admitted[path] = replace(change, after=json_text.formatted(path, change.after))
                except (ValueError, RecursionError) as error:
                    message = f"is not valid JSON, which format-json needs: {quoted(error, 120)}"
                    found.append(Problem("invalid_json", message, path))
            found += self._content_problems(path, change.after or b"")
        sizes = {path: added_bytes(change) for path, change in admitted.items()}
        if (size := sum(sizes.values())) > self.rules.max_patch_size:
            message = (
                f"adds most to a change of {size_text(size)}, and max-patch-size is"
                f" {size_text(self.rules.max_patch_size)}; raise that, or save in several steps"
            )
            found.append(Problem("patch_too_large", message, max(sizes, key=sizes.__getitem__)))
        refuse(found)
        return admitted

    def check_merged(self, applied: Applied, expired: Collection[str] = ()) -> None:
        found, changes = [], applied.edit.changes
        for path, content in applied.written.items():
            if content is not None and (path not in changes or content != changes[path].after):
                for problem in self._content_problems(path, content):
                    found.append(replace(problem, message=f"once merged with the store, {problem.message}"))
        new = [
            p
            for p, c in applied.written.items()
            if c is not None and p in changes and changes[p].before is None
        ]
        if new and (count := self._count(applied, expired)) > self.rules.max_file_count:
            message = (
                f"would make it {count:,} files, and max-file-count is {self.rules.max_file_count:,};"
                " raise that, or delete some"
            )
            found.append(Problem("too_many_files", message, new[-1]))
        refuse(found)

    def accepts(self, path: str, content: bytes) -> bool:
        return not any(self._content_problems(path, content))

    def warnings(self, applied: Applied, expired: Collection[str] = ()) -> Iterator[str]:
        rules = self.rules
        for path, content in applied.written.items():
            if len(content or b"") > NEARLY * rules.max_file_size:
                size, limit = size_text(len(content or b"")), size_text(rules.max_file_size)
                yield f"{quoted(path)} has {size}, which is close to max-file-size ({limit})."
        if (count := self._count(applied, expired)) > NEARLY * rules.max_file_count:
            yield f"There are {count:,} files, which is close to max-file-count ({rules.max_file_count:,})."
        if (patch := sum(map(added_bytes, applied.edit.changes.values()))) > NEARLY * rules.max_patch_size:
            limit = size_text(rules.max_patch_size)
            yield f"The change adds {size_text(patch)}, which is close to max-patch-size ({limit})."

    def _count(self, applied: Applied, expired: Collection[str]) -> int:
        current = (path for path in applied.paths if path in applied.written or path not in expired)
        return sum(not self.rules.fault(path) for path in current)

    def _content_problems(self, path: str, content: bytes) -> Iterator[Problem]:
        if len(content) > self.rules.max_file_size:
            message = (
                f"has {size_text(len(content))}, and max-file-size is {size_text(self.rules.max_file_size)};"
                " raise that, or split the file"
            )
            yield Problem("file_too_large", message, path)
        # Credentials are ASCII, which this shows in UTF-8, UTF-16 and binary files alike.
        elif kind := credentials.find(content.replace(b"\0", b"").decode("latin-1")):
            yield Problem(
                "secret_detected", f"holds {kind}; remove it, and revoke it if it has been shown", path
            )
        elif self._schemas:
            yield from self._schemas.problems(path, content)


def added_bytes(change: FileChange) -> int:
    """The lines that a change puts in, or a binary file whole. Taking out is free."""
    if change.after is None or change.before is None or is_binary(change.after):
        return len(change.after or b"")
    added = Counter(lines_of(change.after)) - Counter(lines_of(change.before))
    return sum(len(line) * times for line, times in added.items())


def refuse(problems: list[Problem]) -> None:
    if problems:
        raise Refused.because(*problems[:_MAX_PROBLEMS])
