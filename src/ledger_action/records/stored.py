"""Read a record back from the bytes on a branch. Anyone may have written them, so trust nothing."""

from typing import Any

import orjson

from ledger_action.errors import Problem, Refused
from ledger_action.records.rules import content_problems, field_problems
from ledger_action.records.schema import Record, fast_check, schema_problems


def parse_stored(content: bytes) -> Any:
    """Parse a file of the ledger branch, which must be canonical JSON plus one LF.

    For ASCII keys and safe integers, which is all that the format allows, orjson writes the same
    bytes as RFC 8785. So one comparison also finds repeated keys and other spellings.
    """
    try:
        document = orjson.loads(content)
        again = orjson.dumps(document, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        raise Refused.because(Problem("invalid_json", "is not a regular file of JSON")) from None
    if again != content:
        raise Refused.because(Problem("not_canonical", "is not canonical JSON followed by one LF"))
    return document


def load_record(content: bytes) -> Record:
    record: Record = parse_stored(content)
    if not fast_check()(record):
        too_deep = [problem for problem in content_problems(record) if problem.code == "too_deep"]
        raise Refused.because(*(too_deep or schema_problems(record)))
    for problem in field_problems(record):
        raise Refused.because(problem)
    return record
