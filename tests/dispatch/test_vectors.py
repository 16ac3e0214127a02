"""What we derive is stored, and other versions rely on it. These values may never change."""

import socket

import pytest

from ledger_action.runs.lifecycle import Reserved
from ledger_action.runtime import Runtime
from tests.dispatch.scenes import records


@pytest.fixture(autouse=True)
def _one_machine_and_nonce(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "host")
    monkeypatch.setattr(Runtime, "nonce", lambda self: "0123456789abcdef")


def test_a_claim_in_a_workflow(world):
    status = world.step().claim("triage/issue-7").status
    (record,) = records(world, "triage/issue-7")
    of_the_key = "sha256:2d2dc88007fc32337a4499a8def184f7e06db8404e224f07abfcc6297fac74d9"

    assert record["run_id"] == "run/0e91bfd59fea42e5e96e7754bf4489a2"
    assert record["record_id"] == "ledger/324a3dc8b84a63a154c697fd/000001"
    assert record["idempotency"]["request_digest"] == record["work_unit"]["digest"] == of_the_key
    assert record["event"]["event_id"] == (
        "gh:octo-org/widgets:100:1:work:a5dfc336:0d78bd:9c89cad99e:0123456789abcdef.1"
    )
    assert status.head_digest == "sha256:68e7ffc428c36e383aedc292e0bd8abda04a402e490414c89e571b3088ea22b0"


def test_a_draft_at_a_terminal(world):
    appended = world.terminal().append(key="b", request='{"b": 2, "a": 1}', note="hi")
    (record,) = records(world, "b")

    assert record["idempotency"]["request_digest"] == (
        "sha256:5628dc831b8169baba38cab1c974a8ff47dd7a8b56ff3b5265183ee2ffb0a8d7"
    )
    assert record["event"]["event_id"] == "local:4740ae63:75a48665c8:0123456789abcdef.1"
    assert appended.digest == "sha256:606db5db484fd7fc5b5a90ee79d29d870c74be4879e51624446e89cee49ce13f"


def test_the_event_types_that_the_rules_read():
    names = ("claimed", "claimed_final", "completed", "interrupted", "not_found", "retry_granted")
    assert {each.value for each in Reserved} >= {f"dispatch.{name}" for name in names}
