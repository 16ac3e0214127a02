"""What is read goes through jsonschema-rs and orjson, and what is written through jsonschema and rfc8785."""

import orjson
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_action.errors import Refused
from ledger_action.records.canonical import canonical, sorted_json
from ledger_action.records.rules import content_problems, record_problems
from ledger_action.records.schema import fast_check, record_schema, schema_problems
from ledger_action.records.stored import load_record
from tests.records.samples import changed, compact, full_record, pointers
from tests.records.strategies import NEAR_MISSES, altered_records

ascii_keys = st.text(st.characters(max_codepoint=127), max_size=6)
storable = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(ascii_keys, inner, max_size=4),
)


@given(storable)
def test_all_three_serialisers_write_the_same_bytes(document):
    assert (
        rfc8785.dumps(document)
        == orjson.dumps(document, option=orjson.OPT_SORT_KEYS)
        == sorted_json(document)
    )


def test_they_do_so_for_every_character():
    text = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)
    assert rfc8785.dumps(text) == orjson.dumps(text) == sorted_json(text)


@settings(max_examples=300)
@given(altered_records)
def test_a_record_is_read_back_exactly_if_it_could_be_written(document):
    if content_problems(document):
        return
    assert fast_check()(document) == (not schema_problems(document))
    try:
        loaded = load_record(compact(document) + b"\n")
    except Refused:
        assert record_problems(document)
    else:
        assert not record_problems(document)
        assert canonical(loaded) == compact(document)


def test_both_validators_agree_on_every_near_miss_in_every_field():
    from jsonschema import Draft202012Validator

    for path in pointers(full_record()):
        rule = record_schema()
        for step in path.split("/")[1:]:
            rule = rule["items"] if step.isdecimal() else rule["properties"][step]
        slow = Draft202012Validator(rule)
        for value in NEAR_MISSES:
            assert fast_check()(changed(full_record(), {path: value})) == slow.is_valid(value), (path, value)
