"""The record schema, and the two validators that share it.

jsonschema judges all that is written and explains every failure. jsonschema-rs, some hundred times
faster, only says yes to what is read. Each is imported on first use.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ledger_action.errors import Problem, quoted

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError

Record = dict[str, Any]
Schema = dict[str, Any]

SCHEMA_VERSION = "0.1"
RECORD_KIND = "idkmesh-github-ledger-record"

_SOURCE = Path(__file__).with_name("record.schema.json")
_CODES = {"schema_version": "unsupported_schema_version", "kind": "invalid_kind"}
_EXPECTATIONS = {
    "minLength": "must not be empty",
    "minItems": "must not be empty",
    "maxLength": "must have at most {} characters",
    "maxItems": "must have at most {} items",
    "minimum": "must be at least {}",
    "maximum": "must be below 2^53",
}


def _inlined(text: str) -> Schema:
    """Parse the schema with each `$ref` replaced by its target, which doubles jsonschema's speed."""
    shared = json.loads(text)["$defs"]
    schema: Schema = json.loads(
        text, object_hook=lambda node: shared[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    )
    return schema


@cache
def record_schema() -> Schema:
    return _inlined(_SOURCE.read_text("utf-8"))


@cache
def fast_check() -> Callable[[Any], bool]:
    import jsonschema_rs

    # Only Python's `$` lets a final newline through. The guard against that would put Rust on its
    # slow, backtracking engine.
    strict = _inlined(_SOURCE.read_text("utf-8").replace(r"(?!\\n)", ""))
    return jsonschema_rs.Draft202012Validator(strict).is_valid


@cache
def _validator() -> "Draft202012Validator":
    from jsonschema import Draft202012Validator

    return Draft202012Validator(record_schema())


def pointer(path: Iterable[object]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def schema_problems(document: Any) -> list[Problem]:
    """One problem for each place where `document` leaves the schema, up to a list that is too long."""
    by_path: dict[str, Problem] = {}
    for error in _validator().iter_errors(document):
        for problem in _explain(error):
            by_path.setdefault(problem.path, problem)
        if error.validator == "maxItems":  # its items come next, and there may be millions
            break
    # A wrong version or kind explains all the rest, so those come first.
    return sorted(by_path.values(), key=lambda problem: problem.code not in _CODES.values())


def _explain(error: "ValidationError") -> Iterator[Problem]:
    """Say what was expected. jsonschema's own messages would echo the value."""
    path = list(error.absolute_path)
    rule: Any = error.schema
    value: Any = error.instance
    keyword = str(error.validator)
    if keyword == "required":
        for name in rule["required"]:
            if name not in value:
                yield Problem("invalid_record", "is missing", pointer([*path, name]))
    elif keyword == "additionalProperties":
        for name in [name for name in value if name not in rule["properties"]][:10]:
            yield unknown_field(path, name, rule["properties"], "invalid_record")
    elif isinstance(value, float):
        yield Problem("non_canonical_number", "must not be a float", pointer(path))
    elif keyword == "maximum":
        yield Problem("non_canonical_number", _EXPECTATIONS[keyword], pointer(path))
    elif path[:1] == ["authority"] and len(path) == 2:
        yield Problem("authority_forbidden", "must be false: a record grants nothing", pointer(path))
    else:
        code = _CODES.get(str(path[0]), "invalid_record") if path else "invalid_record"
        yield Problem(code, _expectation(keyword, rule), pointer(path))


def _expectation(keyword: str, rule: Schema) -> str:
    wanted = rule[keyword]
    match keyword:
        case "pattern":
            return f"must be {rule['description']}"
        case "enum":
            return f"must be one of {', '.join(wanted)}"
        case "const":
            return f"must be {json.dumps(wanted)}"
        case "type":
            return f"must be of type {wanted if isinstance(wanted, str) else ' or '.join(wanted)}"
    return _EXPECTATIONS[keyword].format(wanted)


def unknown_field(path: Iterable[object], name: str, known: Iterable[str], code: str) -> Problem:
    from difflib import get_close_matches

    close = get_close_matches(name[:80], list(known), n=1)
    hint = f"; did you mean {close[0]}?" if close else ""
    return Problem(code, f"{quoted(name)} is not a known field{hint}", pointer([*path, name[:80]]))
