"""The merge of one file."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_action.memory.merging import Sides, merge


def merged(path, base, stored, ours, sides=Sides.RUNS):
    found = merge(path, None if base is None else base.encode(), stored.encode(), ours.encode(), sides)
    return None if found is None else found.decode()


@pytest.mark.parametrize(
    ("path", "base", "stored", "ours", "expected"),
    [
        ("a.md", "1\n2\n3\n4\n", "x\n2\n3\n4\n", "1\n2\n3\ny\n", "x\n2\n3\ny\n"),
        ("a.md", "1\n2\n", "x\n2\n", "1\ny\n", "x\ny\n"),  # lines that touch, which Git alone refuses
        ("a.md", "1\n", "1\na\n", "1\nb\n", "1\na\nb\n"),
        ("a.md", "1\n", "1\na\n", "1\na\n", "1\na\na\n"),
        ("a.md", "1\n", "1\na\n", "1\r\nb\r\n", "1\na\nb\n"),
        ("a.md", "1", "1\na", "1\nb", "1\na\nb"),
        ("a.md", "1\r\n", "1\r\na", "1\r\nb\r\n", "1\r\na\r\nb\r\n"),
        ("a.md", "# A\n# B\n", "# A\na\n# B\n", "# A\nb\n# B\n", "# A\na\nb\n# B\n"),
        ("a.md", "1\n2\n", "1\n2\na\n", "x\n2\nb\n", "x\n2\na\nb\n"),
        ("a.md", "1\n2\n3\n", "2\n3\n", "3\n", "3\n"),
        ("a.md", "1\n", "x\n", "x\n", "x\n"),
        ("a.md", "-\n-\n-\n-\n", "-\n-\n-\nx\n", "-\n-\n", None),  # either may be the line that went
        ("a.md", "=======\n1\n2\n", "=======\nx\n2\n", "=======\n1\ny\n", "=======\nx\ny\n"),
        ("a.md", "1\n", "x\n", "y\n", None),
        ("a.md", None, "# Notes\na\n", "# Notes\nb\n", "# Notes\na\nb\n"),
        ("a.md", "", "# Notes\na\n", "# Notes\nb\n", "# Notes\na\nb\n"),
        ("a.csv", "\ufeff", "n\n1\n", "n\n2\n", "n\n1\n2\n"),
        ("a.txt", "", "a\n", "b\n", "a\nb\n"),
        ("a.csv", None, "\ufeffn\n1\n", "\ufeffn\n2\n", "\ufeffn\n1\n2\n"),
        ("a.jsonl", None, "{}\n", "{}\n", "{}\n{}\n"),
        ("cursor.txt", None, "5\n", "7\n", None),
        ("a.bin", "\0\n", "\0\na\n", "\0\nb\n", None),
    ],
)
def test_text(path, base, stored, ours, expected):
    assert merged(path, base, stored, ours) == expected


@pytest.mark.parametrize(
    ("base", "stored", "ours", "expected"),
    [
        ('{"a":{"x":1}}', '{"a":{"x":1,"y":2}}', '{"a":{"z":3}}', {"a": {"y": 2, "z": 3}}),
        (None, '{"a":1}', '\ufeff{"b":"é"}', {"a": 1, "b": "é"}),
        ("", '{"a":1}', '{"b":2}', {"a": 1, "b": 2}),
        ('{"s":[1]}', '{"s":[1,2]}', '{"s":[1,3,2]}', {"s": [1, 2, 3]}),
        ("[1,2,3]", "[2,3]", "[1,2,3,4]", [2, 3, 4]),
        ('[{"id":1}]', '[0,{"id":1,"a":1}]', '[{"id":1,"b":2},3]', [0, {"id": 1, "a": 1, "b": 2}, 3]),
        ("[]", '[{"id":1,"a":1}]', '[{"id":1,"b":2}]', [{"id": 1, "a": 1}, {"id": 1, "b": 2}]),
        ('[{"id":1}]', '[{"id":1,"a":1}]', '[{"id":1,"a":2}]', None),
        ('[{"id":1}]', '[{"id":1,"a":1}]', "[]", None),
        ('[{"id":1}]', '[{"id":2}]', '[{"id":1,"done":true}]', None),
        ('[{"n":1}]', '[{"n":2}]', '[{"n":1,"done":true}]', None),  # it may be another object by now
        ('{"a":0}', '{"a":1}', '{"a":true}', None),
        ('{"a":0}', '{"a":1}', "{}", None),
        ("{}", '{"a":0.10000000000000000001}', '{"b":1}', None),  # writing it again would round it
        ("{}", '{"a":1,"a":2}', '{"b":1}', None),
        ("{}", '{"a":NaN}', '{"b":1}', None),
        ("{}", '{"a":1}', '{"b":', None),
        pytest.param("{}", '{"a":1}', '{"b":' + "[" * 5000 + "]" * 5000 + "}", None, id="deep"),
    ],
)
def test_json(base, stored, ours, expected):
    found = merged("a.json", base, stored, ours)
    assert (found and json.loads(found)) == expected


@pytest.mark.parametrize(
    ("higher", "lower", "expected"),
    [
        ("ab", "ab", "ab"),
        ("xaby", "ab", "xaby"),
        ("a", "ab", "ab"),
        ("ab", "ac", "abac"),
        ("ac", "bc", "acbc"),
    ],
)
def test_between_levels_only_a_change_that_is_repeated_whole_is_kept_once(higher, lower, expected):
    base, *sides, whole = ("".join(f"{line}\n" for line in f"1{s}") for s in ("", higher, lower, expected))
    assert merged("a.md", base, *sides, Sides.LEVELS) == whole


@pytest.mark.parametrize("size", [5, 20_000])
def test_an_array_of_any_length_keeps_what_each_added(size):
    ids = list(range(size))
    sides = (ids, ["a", *ids[:2], "b", *ids[2:-1]], ["c", *ids[:3], "d", *ids[3:]])
    assert json.loads(merged("a.json", *map(json.dumps, sides))) == ["a", "c", 0, 1, "b", 2, "d", *ids[3:-1]]


@pytest.mark.parametrize(
    ("higher", "lower", "expected"),
    [("123a", "123b", "123ab"), ("a123", "b123", "ab123"), ("a23", "123b", "a23b"), ("12a", "b23", "b2a")],
)
def test_one_change_on_each_side_starts_no_process(monkeypatch, higher, lower, expected):
    """Every restore merges each file that two levels have edited."""
    monkeypatch.delattr("subprocess.run")
    *sides, whole = ("".join(f"{line}\n" for line in side) for side in ("123", higher, lower, expected))
    assert merged("a.md", *sides, Sides.LEVELS) == whole


PIECES = st.lists(
    st.sampled_from([b"a\n", b"b\r\n", b"{", b"}", b"[1]", b'"k":', b"\xff", b">>>>>>> c\n"]), max_size=6
)
CONTENT = PIECES.map(b"".join)


@settings(max_examples=80)
@given(
    st.sampled_from(["a.md", "a.json", "a.jsonl"]),
    st.none() | CONTENT,
    CONTENT,
    CONTENT,
    st.sampled_from(Sides),
)
def test_any_content_merges_or_conflicts_and_no_line_is_invented(path, base, stored, ours, sides):
    found = merge(path, base, stored, ours, sides)
    if found is not None and path != "a.json":
        assert set(found.splitlines()) <= {*stored.splitlines(), *ours.splitlines()}
