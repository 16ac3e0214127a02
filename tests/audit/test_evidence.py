"""`attach`, the evidence in a status, and `evidence`."""

import hashlib
import json

import pytest

from ledger_action import Ledger
from ledger_action.errors import LedgerError, Refused, Unreachable
from ledger_action.ledger.evidence import KINDS, MAX_EVIDENCE_BYTES, Attachment
from ledger_action.runs import layout
from ledger_action.views import plain, runs
from tests.audit.arranging import DOCUMENT, EVIDENCE_BRANCH, TOKEN
from tests.standin import faults
from tests.support import BRANCH, action, cli

STATES = {
    "candidate_reference": "candidate_observed",
    "result_manifest": "normalized",
    "verification_result": "verification_requested evidence_ready",
    "human_decision_record": "awaiting_human_decision decided",
}


def attach(ledger, key="a", **documents):
    return ledger.append(key=key, state="dispatched", attach=documents)


def test_all_four_kinds_are_kept_linked_and_fetched(repo, ledger):
    ledger.append(key="a", state="dispatched")
    for kind, states in STATES.items():
        *before, state = states.split()
        for each in before:
            ledger.append(key="a", state=each)
        ledger.append(key="a", state=state, attach={kind: {"kind": kind, "é": 1.0}})

    listed = ledger.status(key="a").evidence
    assert [each.kind for each in listed] == list(KINDS)
    for each in listed:
        hashed = f'{{"kind":"{each.kind}","é":1.0}}'.encode()
        assert each.digest == "sha256:" + hashlib.sha256(hashed).hexdigest()
        assert repo.read(EVIDENCE_BRANCH, each.storage_path) == hashed + b"\n"
        assert each.url == f"{repo.url}/blob/{repo.head(EVIDENCE_BRANCH)}/{each.storage_path}"
        assert ledger.evidence(each.digest) == ledger.evidence(key="a", kind=each.kind)
        assert ledger.evidence(each.digest).document == json.loads(hashed)
    assert ledger.verify().ok
    assert ledger.retention().ok


def test_no_record_is_written_unless_its_evidence_was(github, repo, ledger):
    attach(ledger, candidate_reference={"n": 1})
    head = repo.head(BRANCH)
    github.inject(faults.fail("502"), lambda r: r.write and EVIDENCE_BRANCH in str(r.json), times=None)
    with pytest.raises(Unreachable):
        attach(ledger, candidate_reference={"n": 2})
    assert repo.head(BRANCH) == head


def test_a_refused_record_leaves_no_evidence(repo, ledger):
    ledger.append(key="a", state="admitted")
    with pytest.raises(Refused):
        ledger.append(key="a", state="proposed", attach={"candidate_reference": {"n": 1}})
    assert EVIDENCE_BRANCH not in repo.branches()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_document_is_stored_once_however_it_was_saved(repo, sound, ledger, tmp_path, encoding):
    (file := tmp_path / "a=b c.json").write_bytes(
        '{\r\n "score": 0.50,\r\n "pull_request": 7\r\n}'.encode(encoding)
    )
    ledger.append(key="a", state="dispatched", attach=f"\n candidate-reference = {file} \r\n")
    assert ledger.status(key="a").evidence[0].digest == DOCUMENT.reference["digest"]
    assert len(repo.commits(EVIDENCE_BRANCH)) == 1


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (json.dumps("x" * MAX_EVIDENCE_BYTES), "too_large"),
        ("all tests passed", "invalid_json"),
        ("", "invalid_json"),
        ("{} {}", "invalid_json"),
        ('{"a": NaN}', "non_canonical_number"),
        ('{"a": 1, "a": 2}', "duplicate_key"),
        ("[" * 5000 + "]" * 5000, "too_deep"),
        (json.dumps({"log": [f"using {TOKEN}"]}), "secret_detected"),
        (json.dumps({TOKEN: 1}), "secret_detected"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_attachment_is_refused_before_any_request(github, ledger, tmp_path, text, code):
    (file := tmp_path / "proof.json").write_text(text)
    with pytest.raises(Refused) as refusal:
        attach(ledger, candidate_reference={"n": 1}, result_manifest=file)
    assert refusal.value.code == code
    assert TOKEN not in str(refusal.value)
    assert not github.log


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("proof.json", "KIND=FILE"),
        ("candidate_reference=", "KIND=FILE"),
        ("candidate=proof.json", "not a kind of evidence"),
        ("candidate_reference=no/such.json", "cannot be read"),
        ({"candidate_reference": [{"n": 1}, {"n": 2}]}, "has one candidate_reference"),
        ({"candidate_reference": None}, "a file or a mapping"),
    ],
)
def test_a_wrong_attach_says_what_is_wrong(ledger, given, words):
    with pytest.raises(LedgerError, match=words):
        ledger.append(key="a", state="dispatched", attach=given)


def test_the_same_document_twice_is_one_attachment(ledger):
    attach(ledger, candidate_reference=[{"n": 1}, {"n": 1}])
    assert len(ledger.status(key="a").evidence) == 1


def test_results_for_an_earlier_candidate_are_stale(tmp_path):
    ledger = Ledger(local=tmp_path / "ledger")

    def stale():
        listed = ledger.status(key="a").evidence
        return {ledger.evidence(each.digest).document["id"]: each.stale for each in listed}

    attach(ledger, candidate_reference={"id": "c1"}, result_manifest={"id": "m1"})
    attach(ledger, verification_result=[{"id": "r1"}, {"id": "r2"}])
    attach(ledger, candidate_reference={"id": "c2"})
    assert stale() == {"c2": False, "m1": True, "r1": True, "r2": True}
    with pytest.raises(Refused, match="no current result_manifest"):
        ledger.evidence(key="a", kind="result_manifest")
    attach(ledger, verification_result=[{"id": "r1"}, {"id": "r3"}])
    assert stale() == {"c2": False, "m1": True, "r1": False, "r2": True, "r3": False}


def test_the_latest_result_is_the_one_attached_last(tmp_path):
    ledger = Ledger(local=tmp_path / "ledger")
    attach(ledger, candidate_reference={"n": 1}, verification_result={"passed": False})
    attach(ledger, candidate_reference={"n": 2}, verification_result={"passed": True})
    attach(ledger, verification_result={"passed": False})
    assert ledger.evidence(key="a", kind="verification_result").document == {"passed": False}


def shown_in_timelines(ledger, out):
    """How often each of the two timelines tells of a result."""
    ledger.report(out)
    [page] = (out / "runs").iterdir()
    steps = page.read_text("utf-8").count(
        "Verification result " + ledger.status(key="a").evidence[-1].digest[7:19]
    )
    log = ledger.log(key="a")
    news = f"New verification_result: {runs.short(log.status.evidence[-1].digest)}"
    return plain.render(runs.history(log)).count(news), steps


def test_a_result_that_is_attached_again_is_the_latest(tmp_path):
    ledger = Ledger(local=tmp_path / "ledger")
    for name in ("fail", "pass", "fail", "flaky", "pass", "fail"):
        attach(ledger, verification_result={"is": name})
        assert ledger.evidence(key="a", kind="verification_result").document == {"is": name}
    ledger.append(key="a", note="Nothing new.")
    assert len(ledger.status(key="a").evidence) == 3
    assert shown_in_timelines(ledger, tmp_path / "site") == (3, 3)


@pytest.mark.parametrize("own_ids", [False, True])
def test_the_same_documents_attached_to_a_new_candidate_are_current(tmp_path, own_ids):
    ledger = Ledger(local=tmp_path / "ledger")
    same = {"result_manifest": {"files": 1}, "verification_result": {"passed": True}}
    for number in (1, 2, 3):
        documents = same | {"candidate_reference": {"n": number}}
        ledger.append(key="a", attach=documents, event_id=f"e{number}" if own_ids else None)
        status = ledger.status(key="a")
        assert ([each.stale for each in status.evidence], status.routing["selection_reason"]) == (
            [False] * 3,
            [],
        )
    ledger.append(key="a")
    assert shown_in_timelines(ledger, tmp_path / "site") == (3, 3)
    assert len({record["routing"]["routing_digest"] for record in ledger.log(key="a").records}) == 1
    ledger.append(key="a", attach={"candidate_reference": {"n": 4}, "result_manifest": {"files": 1}})
    stale = [each.kind for each in ledger.status(key="a").evidence if each.stale]
    assert stale == ["verification_result"]


def test_what_a_complete_record_carries_past_a_new_candidate_is_stale(tmp_path):
    ledger = Ledger(local=tmp_path / "ledger")
    first = attach(
        ledger, candidate_reference={"n": 1}, result_manifest={"n": 1}, verification_result={"n": 1}
    )
    [record] = ledger.log(key="a").records
    record |= {"record_id": "second", "ledger_sequence": 2, "previous_record_digest": first.digest}
    record["event"]["event_id"] = "second"
    ledger.append(record | {"candidate_reference": DOCUMENT.reference})
    assert [each.stale for each in ledger.status(key="a").evidence] == [False, True, True]


def test_altered_evidence_is_neither_served_nor_built_on(repo, sound, ledger):
    repo.commit(EVIDENCE_BRANCH, {DOCUMENT.path: '{"pull_request":8}\n'})
    with pytest.raises(Refused, match="does not match its digest"):
        ledger.evidence(DOCUMENT.reference["digest"])
    with pytest.raises(Refused, match="does not match its digest"):
        attach(ledger, candidate_reference=json.loads(DOCUMENT.content))


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"\xff", "invalid_json"),
        (b'["\\ud800"]', "invalid_json"),
        (b"[NaN]", "non_canonical_number"),
        (b"[" * 200 + b"]" * 200, "too_deep"),
        (b'{"passed":false,"passed":true}', "not_canonical"),
        (json.dumps([TOKEN]).encode(), "secret_detected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_attach_would_not_store_is_not_served(repo, sound, ledger, content, code):
    planted = Attachment("result_manifest", content)
    repo.commit(EVIDENCE_BRANCH, {planted.path: content + b"\n"})
    with pytest.raises(Refused) as refused:
        ledger.evidence(planted.reference["digest"])
    assert refused.value.code == code


def test_the_short_digest_that_status_prints_fetches_the_document(repo, sound, ledger):
    whole = DOCUMENT.reference["digest"]
    for each in (ledger, Ledger(local=repo.path)):
        assert each.evidence(runs.short(whole)) == each.evidence(whole)
        assert each.evidence(whole[7:27].upper(), kind="candidate_reference").digest == whole
        with pytest.raises(Refused, match="has no sha256:000000000000"):
            each.evidence("0" * 12)
    with pytest.raises(LedgerError, match="12 to 64 hex digits"):
        ledger.evidence(whole[:18])


def test_a_short_digest_must_fit_one_document_which_is_checked(repo, sound, ledger):
    whole = DOCUMENT.reference["digest"]
    twin = whole[:19] + "0" * 52
    repo.commit(EVIDENCE_BRANCH, {layout.evidence_path("result_manifest", twin): "{}\n"})
    with pytest.raises(LedgerError, match="2 documents"):
        ledger.evidence(runs.short(whole))
    with pytest.raises(Refused, match="does not match its digest"):
        ledger.evidence(runs.short(whole), kind="result_manifest")


def test_evidence_that_we_do_not_keep_has_no_link(sound, ledger):
    elsewhere = ledger.status(key="triage/task-2").evidence
    assert {each.url for each in elsewhere} == {None}
    with pytest.raises(Refused, match="Somebody else may keep it"):
        ledger.evidence(elsewhere[0].digest)


def test_the_action_attaches_and_the_command_fetches(github, repo, tmp_path):
    largest = ["x" * (MAX_EVIDENCE_BYTES - 4)]
    (tmp_path / "big.json").write_text(json.dumps(largest))
    inputs = {
        "key": "a",
        "state": "dispatched",
        "attach": "candidate_reference=big.json\nresult_manifest=big.json",
    }
    assert action(tmp_path, inputs, github.env(repo)).status == 0
    ran = cli("evidence", "--key", "a", "--kind", "result_manifest", "--json", env=github.env(repo))
    assert ran.json["document"] == largest
