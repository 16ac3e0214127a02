"""The JSON Schemas that a user sets for some of a memory's files."""

import json
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from ledger_action.errors import Problem, UsageError, quoted
from ledger_action.memory.names import original_of, suffix_of
from ledger_action.memory.rules import Words, lines, matcher
from ledger_action.records.schema import pointer

GivenSchemas = Words | Mapping[str, "str | PathLike[str] | Mapping[str, Any]"]


class Schemas:
    def __init__(self, given: GivenSchemas) -> None:
        """By glob, a schema or its file; or lines of `GLOB=FILE` and `GLOB={JSON}`."""
        pairs = (
            given.items()
            if isinstance(given, Mapping)
            else (line.partition("=")[::2] for line in lines(given))
        )
        self._rules = [
            (glob, matcher([glob.strip()], "schema"), _validator(glob, source)) for glob, source in pairs
        ]

    def problems(self, path: str, content: bytes) -> Iterator[Problem]:
        """The first for each schema. It names the keyword and not the value, which may be private."""
        for glob, matches, validator in self._rules:
            if not matches(original_of(path)):
                continue
            try:
                for line, document in _documents(path, content):
                    if error := next(validator.iter_errors(document), None):
                        place = pointer(tuple(error.absolute_path)) or "the top"
                        where = f"line {line}, {place}" if line else place
                        rule = f"{error.validator}: {quoted(json.dumps(error.validator_value))}"
                        yield Problem(
                            "schema_violation", f"breaks the schema for {glob} at {where} ({rule})", path
                        )
                        break
            except (ValueError, RecursionError) as error:
                message = f"has a schema ({glob}), but is not valid JSON: {quoted(error, 120)}"
                yield Problem("invalid_json", message, path)
            except Unresolvable as error:
                message = f"The schema for {glob} refers to {quoted(error.ref)}, which is not inside it."
                raise UsageError("invalid_option", message) from None


def _documents(path: str, content: bytes) -> Iterator[tuple[int | None, Any]]:
    text = content.decode(json.detect_encoding(content))
    if suffix_of(path) not in (".jsonl", ".ndjson"):
        yield None, json.loads(text, parse_constant=_not_json)
        return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield number, json.loads(line, parse_constant=_not_json)
        except json.JSONDecodeError as error:
            raise ValueError(f"{error.msg} on line {number}") from None


def _not_json(constant: str) -> None:
    raise ValueError(f"JSON has no {constant}")


def _validator(glob: str, source: Any) -> Any:
    if not glob.strip() or source == "":
        raise UsageError("invalid_option", f"Write schema as GLOB=FILE, not {quoted(glob)}.")
    try:
        schema = source
        if not isinstance(source, Mapping):
            text = str(source).strip()
            schema = json.loads(text if text.startswith("{") else Path(text).read_bytes())
        if not isinstance(schema, Mapping) or not isinstance(schema.get("$schema", ""), str):
            raise ValueError("it is not a schema")
        kind = validators.validator_for(schema, default=Draft202012Validator)
        kind.check_schema(dict(schema))
    except (OSError, ValueError, RecursionError, SchemaError) as error:
        cause = error.message if isinstance(error, SchemaError) else error
        message = f"The schema for {quoted(glob)} must be a JSON Schema, in JSON: {quoted(cause, 200)}."
        raise UsageError("invalid_option", message) from None
    return kind(schema, registry=Registry())  # an empty registry fetches nothing
