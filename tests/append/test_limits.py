"""Input past a limit is refused, in a process whose memory and processor time are capped."""

import json
import subprocess
import sys

import pytest

from ledger_action.runs import layout
from tests.records.samples import chain, changed, compact, record
from tests.storage.places import plant, refusal

MIB = 2**20
CAPPED = """
import resource, sys
from ledger_action import Ledger
from ledger_action.errors import LedgerError

resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for file in sys.argv[2:]:
    try:
        print(Ledger(local=sys.argv[1]).append(file).outcome)
    except LedgerError as error:
        print(error.code)
"""
FILES = {
    "large.json": (lambda: b" " * (64 * MIB + 1), "too_large"),
    "many items.json": (lambda: b"[" + b"{}," * 20 * MIB + b"{}]", "too_large"),
    "large document.json": (lambda: b'{"key": [' + b"[]," * 20 * MIB + b"1]}", "too_large"),
    "large document.yaml": (lambda: b"key:\n" + b"- %s\n" % (b"a" * 200) * 30_000, "too_large"),
    "broken lines.jsonl": (lambda: b"{\n" * 30 * MIB, "too_large"),
    "empty arrays.json": (lambda: b"[]" * 30 * MIB, "too_large"),
    "empty arrays after an error.json": (lambda: b"x\n" + b"[]\n" * MIB, "too_large"),
    "empty documents.yaml": (lambda: b"---\n" * 15 * MIB, "too_large"),
    "empty lists.yaml": (lambda: b"--- []\n" * MIB, "too_large"),
    "many values.json": (lambda: (b'{"key": "k", "request": [' + b"{}," * MIB + b"1]}") * 20, "too_large"),
    "deep.json": (lambda: b"[" * MIB, "too_deep"),
    "fairly deep.json": (lambda: b'{"request":' * 70 + b"{}" + b"}" * 70, "too_deep"),
    "deep.yaml": (lambda: b"- " * MIB, "too_deep"),
    "aliases.yaml": (lambda: b"a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]\n", "invalid_yaml"),
    "long number.json": (lambda: b'{"key": ' + b"9" * MIB + b"}", "non_canonical_number"),
    "long id.json": (
        lambda: compact({"key": "k", "event_id": f"gh::{'9' * 9000}:1::" + "0:" * 4}),
        "invalid_record",
    ),
    "many states.json": (lambda: compact({"key": "k", "state": "proposed " * 100_000}), "too_large"),
    "long list in a draft.json": (
        lambda: compact({"key": "k", "verification_results": [{"digest": str(n)} for n in range(30_000)]}),
        "invalid_draft",
    ),
    "long list in a record.json": (
        lambda: compact(changed(record(), {"/routing/eligible_connectors": [{}] * 200_000})),
        "invalid_record",
    ),
    "nearly secrets.json": (
        lambda: compact({"key": "k", "note": "eyJ.eyJ sk-ghs_github_pat_" * 40_000}),
        "invalid_draft",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_each_limit_is_refused_within_the_caps(tmp_path):
    for name, (content, _) in FILES.items():
        (tmp_path / name).write_bytes(content())
    done = subprocess.run([sys.executable, "-c", CAPPED, "ledger", *FILES], cwd=tmp_path, capture_output=True)
    for name in FILES:
        (tmp_path / name).unlink()
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    codes = dict(zip(FILES, done.stdout.decode().split(), strict=True))
    assert codes == {name: code for name, (_, code) in FILES.items()}
    assert not any(tmp_path.iterdir())


def test_the_largest_record_that_the_schema_allows_is_within_the_limits(place, tmp_path):
    largest = record()
    largest["routing"]["ineligible_connectors"] = [{"connection_id": "c", "reasons": ["a" * 256] * 64}] * 128
    (tmp_path / "largest.json").write_text(json.dumps(largest, indent=4))
    assert place().append(tmp_path / "largest.json").outcome == "appended"


def test_a_full_run_takes_no_more_and_can_still_be_replayed(place, repo, monkeypatch):
    monkeypatch.setattr(layout, "MAX_RUN_RECORDS", 3)
    *stored, extra = chain(length=4)
    plant(repo, *stored)
    assert refusal(place().append, extra).code == refusal(place().append, key="key-a").code == "too_large"
    assert place().append(stored).outcome == "replayed"
