"""One rule for every reader: any input is accepted, or gets a `LedgerError`."""

import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ledger_action import Ledger
from ledger_action.errors import LedgerError
from ledger_action.ledger import sources
from ledger_action.records.documents import parse_json, parse_values, without_blanks
from ledger_action.records.drafts import clean_key, request_digest
from ledger_action.records.stored import load_record
from ledger_action.runs import layout
from ledger_action.runs.origin import Origin, parse_event_id
from tests.records.samples import MARKER, admission_path, compact, files_of, full_record, record
from tests.records.strategies import altered_records, damaged, values

FILES = files_of(record())
SAVED = (
    compact(record()),
    b'[{"key": "a"},\n {"key": "b"}]\n{"key": "c"}\n',
    yaml.safe_dump(full_record()).encode(),
    b"- key: a\n  state: [proposed]\n---\nkey: 'b'\nnote: |\n  text\n",
    '{"key": "a"}'.encode("utf-16"),
)
plain_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@settings(max_examples=300)
@given(damaged(*SAVED) | st.binary(), st.sampled_from(["a.json", "a.yaml", "a"]))
def test_files(folder, content, name):
    (file := folder / name).write_bytes(content)
    for verdict in Ledger.validate(file).records:
        assert verdict.valid != bool(verdict.problems)
    with suppress(LedgerError):
        sources.load(file)


@given(st.text(st.characters() | st.sampled_from('\ud800{}[]":-\n')))
def test_inline_text(text):
    assert not any(verdict.valid for verdict in Ledger.validate(records=text).records)
    with suppress(LedgerError):
        assert request_digest(clean_key(text)).startswith("sha256:")


@given(st.text(st.sampled_from("*?[]!-/a~\0\ud800é")))
@example("*/" * 3000)
@example("a" * 5000)
def test_names_of_files(folder, name):
    with pytest.raises(LedgerError):
        sources.gather([f"{folder}/missing/{name}"])


@given(altered_records | values)
def test_python_values(document):
    assert (
        len(Ledger.validate({"wrapped": document}, document if isinstance(document, dict) else {}).records)
        == 2
    )


@given(st.lists(plain_json, max_size=4), st.sampled_from([None, 2]), st.integers(8150, 8200))
def test_streams_and_arrays_give_the_values_that_json_gives(items, indent, padding):
    stream = "\n".join(json.dumps(["x" * padding, item], indent=indent) for item in items)
    assert [each.value[1] for each in parse_json(stream, None)] == items
    for name in ("a.json", "a.yaml") if not items else ("a.json",):
        documents = parse_values(json.dumps(items, indent=indent), name, items=True)
        assert [each.value for each in without_blanks(documents)] == items


def test_a_value_may_lie_across_the_end_of_a_slice():
    tail = [-1.5e-10, True, None, "\N{GRINNING FACE}\\", {"a": []}]
    for padding in range(8100, 8200):
        (document,) = parse_json(json.dumps(["x" * padding, *tail]), None)
        assert document.value[1:] == tail


@settings(max_examples=200)
@given(damaged(*FILES.values()) | altered_records.map(lambda each: json.dumps(each).encode() + b"\n"))
def test_files_on_the_branch_are_taken_only_in_canonical_form(content):
    with suppress(LedgerError):
        assert compact(load_record(content)) + b"\n" == content
    with suppress(LedgerError):
        assert compact(layout.read_admission(admission_path(record()), content).document()) + b"\n" == content
    with suppress(LedgerError):
        marker = layout.read_marker({"store.json": content})
        assert layout.marker_file(marker.repository, marker.branch) == content
    with suppress(LedgerError):
        layout.read_marker({"store.json": FILES[MARKER], "wide.json": content})
        assert content == layout.WIDE_MARKER_CONTENT


EVENT_IDS = [
    origin.event_id("0123456789", "f" * 16, 3).encode()
    for origin in (Origin("0" * 8), Origin("0" * 8, "octo-org/widgets", 7, 2, "work", "0" * 6))
]


@given(damaged(*EVENT_IDS).map(lambda content: content.decode(errors="replace")))
def test_event_ids(text):
    if parsed := parse_event_id(text):
        assert parsed[0].runner in text
        assert parsed[1] in text
