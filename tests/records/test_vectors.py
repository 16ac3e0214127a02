"""What we derive is part of the stored format. If one of these has to change, old ledgers break."""

import json
import random
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from ledger_action import Ledger
from ledger_action.runs.lifecycle import Reserved
from ledger_action.runs.origin import Origin, parse_event_id
from tests.records.samples import compact, digest, hashed
from tests.support import BRANCH, Clock, job

PAGE = (Path(__file__).parents[2] / "docs/format.md").read_text("utf-8")

KEY = "triage/issue-7"
NONCE = "0123456789abcdef"
RUN_ID = "run/0e91bfd59fea42e5e96e7754bf4489a2"
RECORD_ID = "ledger/324a3dc8b84a63a154c697fd/000001"
KEY_DIGEST = "sha256:2d2dc88007fc32337a4499a8def184f7e06db8404e224f07abfcc6297fac74d9"
ROUTING_DIGEST = "sha256:3d4d309421fac6e2a3741cdc7df600a25df465321b90fc25d2028f7f4a919fbf"
WORKFLOW_EVENT_ID = f"gh:octo-org/widgets:100:1:work:5da9537a:0d78bd:7f65cf58c1:{NONCE}.1"
TERMINAL_EVENT_ID = f"local:ab1f3cd8:7f65cf58c1:{NONCE}.1"
MESSAGE = f"Record admitted for {RUN_ID}\n\nLedger-Nonce: {NONCE}"


class FixedChance(random.Random):
    def getrandbits(self, bits):
        return int(NONCE, 16)


@pytest.fixture
def opened(github, repo, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "runner-host")
    runtime = replace(Clock().runtime(), chance=FixedChance())
    return lambda env: Ledger(env=github.env(repo) | env, runtime=runtime)


def appended(repo, ledger, **fields):
    return json.loads(repo.read(BRANCH, ledger.append(key=KEY, **fields).records[-1].path))


def test_the_vectors_follow_from_the_documented_formulas():
    assert f"run/{hashed(KEY)[:32]}" == RUN_ID
    assert f"ledger/{hashed(RUN_ID)[:24]}/000001" == RECORD_ID
    assert digest({"key": KEY}) == KEY_DIGEST
    draft = digest({"fields": {"event": {"state": "admitted"}}, "note": None})[-10:]
    runner, step = hashed("work\nrunner-host\none\n\n")[:8], hashed("work\n\nstep")[:6]
    assert WORKFLOW_EVENT_ID.endswith(f":{runner}:{step}:{draft}:{NONCE}.1")
    assert f"local:{hashed('runner-host')[:8]}:{draft}:{NONCE}.1" == TERMINAL_EVENT_ID


def test_the_page_shows_them():
    for value in (
        RUN_ID,
        RECORD_ID,
        KEY_DIGEST,
        ROUTING_DIGEST,
        WORKFLOW_EVENT_ID,
        TERMINAL_EVENT_ID,
        MESSAGE,
    ):
        assert value in PAGE


def test_a_draft_in_a_workflow(opened, repo):
    first = appended(repo, opened(job()), state="admitted")
    assert (first["run_id"], first["record_id"]) == (RUN_ID, RECORD_ID)
    assert first["event"]["event_id"] == WORKFLOW_EVENT_ID
    assert first["work_unit"] == {
        "id": RUN_ID,
        "version": 1,
        "digest": KEY_DIGEST,
        "source_revision": "a" * 40,
    }
    assert first["idempotency"] == {"dispatch_key": KEY, "request_digest": KEY_DIGEST, "attempt_number": 1}
    assert first["routing"].pop("routing_digest") == ROUTING_DIGEST == digest(first["routing"])
    assert repo.commits(BRANCH)[0].message.strip() == MESSAGE


def test_a_draft_at_a_terminal(opened, repo):
    assert appended(repo, opened({}), state="admitted")["event"]["event_id"] == TERMINAL_EVENT_ID


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (" text\n", "text"),
        (7, "7"),
        ('{"b": 1.5, "a": "é"}', {"a": "é", "b": 1.5}),
        ("{not json", "{not json"),
    ],
)
def test_the_digest_of_a_request(opened, repo, given, value):
    stored = appended(repo, opened({}), request=given)
    assert stored["idempotency"]["request_digest"] == digest({"request": value})


def test_later_attempts(opened, repo):
    ledger = opened({})
    ledger.append(key=KEY, state="dispatched attempt_failed")
    second = appended(repo, ledger, state="dispatched")
    assert second["attempt"]["attempt_id"] == "attempt-2"
    assert second["idempotency"]["dispatch_key"] == f"{KEY}:attempt-2"


def test_a_note_is_in_pieces_outside_the_routing_digest_and_is_not_inherited(opened, repo):
    routing = appended(repo, opened({}), note="a" * 249 + " \n b")["routing"]
    assert routing["selection_reason"] == ["note: " + "a" * 249 + " ", "note: b"]
    assert routing["routing_digest"] == ROUTING_DIGEST
    assert appended(repo, opened({}))["routing"]["selection_reason"] == []


def test_the_wide_layout(opened, repo):
    opened({}).widen(yes=True)
    opened({}).append(key=KEY)
    files = repo.files(BRANCH)
    assert list(files)[2:] == [
        f"wide/admissions/0/e/9/1/{hashed(KEY)}.json",
        f"wide/runs/3/2/4/a/{hashed(RUN_ID)}/records/00000000000000000001.json",
    ]
    marker = compact({"kind": "ledger-action-wide-layout", "schema_version": "1"})
    assert files[".idkmesh-ledger/wide.json"] == marker + b"\n"
    assert marker.decode() in PAGE


def test_the_reserved_event_types_are_the_documented_ones():
    assert [each.value for each in Reserved if f"`{each.value}`" not in PAGE] == []
    frozen = (
        "claimed",
        "claimed_final",
        "completed",
        "interrupted",
        "not_found",
        "retry_granted",
        "reported",
    )
    assert {each.value for each in Reserved} >= {f"dispatch.{name}" for name in frozen}


@pytest.mark.parametrize(("name_length", "kept"), [(7, True), (100, True), (150, False)])
def test_an_event_id_fits_and_still_names_its_owner(name_length, kept):
    origin = Origin("0" * 8, f"o/{'r' * name_length}", 10**12, 50, "j" * 200, "0" * 6)
    event_id = origin.event_id("0" * 10, NONCE, 2500)
    read, _ = parse_event_id(event_id)
    assert len(event_id) == 192
    assert read.is_same_job(origin)
    assert read.repository == (origin.repository if kept else "")
