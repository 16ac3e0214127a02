"""Files as people save them, and inputs as people type them."""

import json
import os
import threading

import pytest
import yaml

from ledger_action import Ledger
from tests.records.samples import chain, compact, digest, full_record, record
from tests.storage.places import plant, refusal
from tests.support import BRANCH, open_ledger

RECORDS = [*chain(length=2), full_record()]
TEXTS = {
    "array.json": json.dumps(RECORDS, indent=4, ensure_ascii=False),
    "lines.JSONL": "\n\n".join(compact(each).decode() for each in RECORDS) + "\n",
    "from jq.json": "\n".join(json.dumps(each, indent=2) for each in RECORDS),
    "joined.json": "\ufeff".join(map(json.dumps, RECORDS)),
    "no suffix": json.dumps(RECORDS),
    "list.YML": yaml.safe_dump(RECORDS, allow_unicode=True).replace("'", ""),
    "stream.yaml": "# records\n---\n" + yaml.safe_dump_all(RECORDS) + "---\n",
}


@pytest.fixture
def ledger(github, repo):
    return open_ledger(github.env(repo))


def digests(*sources, **options):
    return [verdict.digest for verdict in Ledger.validate(*sources, **options).records]


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")]
)
def test_every_way_to_save_records_gives_the_same_records(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(TEXTS[name], encoding, newline=newline)
    assert digests(tmp_path / name) == list(map(digest, RECORDS))


def test_directories_and_globs_give_each_file_once_in_natural_order(tmp_path):
    names = ["2.json", "10.JSON", "below/1.yaml"]
    for name in (*names, "notes.txt", "._2.json", ".git/config.json"):
        (path := tmp_path / "out [1]" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(compact(record(name)))
    expected = [digest(record(name)) for name in names]
    assert digests(tmp_path / "out [1]") == expected
    assert digests(f"{tmp_path}/*/2.json", f"{tmp_path}/**/1*") == expected


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_to_its_end(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = compact(record()) + b" " * 200_000 + compact(record("b"))
    threading.Thread(target=pipe.write_bytes, args=[content]).start()
    assert digests(pipe) == [digest(record()), digest(record("b"))]


@pytest.mark.parametrize("name", ["missing.json", "*.jsonl", "empty folder"])
def test_a_name_that_matches_nothing_is_an_error(ledger, tmp_path, name):
    (tmp_path / "empty folder").mkdir()
    error = refusal(ledger.append, record(), tmp_path / name)
    assert (error.code, error.problems[0].file) == ("no_input", str(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "content", "code", "cause"),
    [
        ("a.json", b"\n", "no_input", "is empty"),
        ("a.json", '{"key": "é"}'.encode("cp1252"), "invalid_encoding", "save it as UTF-8"),
        ("a.json", b'[\n{"key": "a"},\n]', "invalid_json", "line 3, column 1"),
        ("a.json", b'[{"key": "a"}\n {"key": "b"}]', "invalid_json", "line 2, column 2"),
        ("a.json", b'[{"key": "a"}', "invalid_json", "line 1, column 14"),
        ("a.json", b'[{"key": "a"},\n{"key": "b-"}]', "invalid_key", "a.json:2: /key"),
        ("a.jsonl", b'{"key": "a"}\n{"key": "b', "invalid_json", "a.jsonl:2"),
        ("a.yaml", b"- key: a\n- key: b-\n", "invalid_key", "a.yaml:2: /key"),
        ("a.yaml", b"key: a\nkey: b\n", "duplicate_key", "twice"),
        ("a.yaml", b"key: a\n\tnote: b\n", "invalid_yaml", "a.yaml:2"),
        ("a.yaml", b"key: &a a\nnote: *a\n", "invalid_yaml", "alias"),
        ("a.yaml", b"key: a\nsate: proposed\n", "invalid_draft", "did you mean state?"),
        ("a.yaml", b"key: a\nif_state: ''\n", "invalid_draft", "come out empty"),
        ("a.yaml", b"key: a\nretryable: maybe\n", "invalid_draft", "true or false"),
        ("a.yaml", b"run_id: [a]\n", "invalid_draft", "/run_id: must be text"),
        ("a.yaml", b"key: a\noccurred_at: 2027-01-31 09:30:00\n", "invalid_record", "a UTC time"),
    ],
)
def test_what_cannot_be_read_gets_a_message_that_names_the_cause(
    ledger, repo, tmp_path, name, content, code, cause
):
    (tmp_path / name).write_bytes(content)
    error = refusal(ledger.append, tmp_path / name)
    assert error.code == code
    assert cause in error.message
    assert repo.branches() == ["main"]


def test_unquoted_yaml_keeps_the_meaning_of_its_field(ledger):
    ledger.append(
        records=f"""
        key: 0123
        state: dispatched
        occurred_at: 2027-01-31 10:30:00+01:00
        connector: no
        external_run_id: 1e3
        source_revision: {"0" * 39}7
        failure_code: slow
        retryable: no
        routing: {{policy_version: 1.10, selection_reason: [off, 12:30]}}
        work_unit: {{version: 2}}
        """
    )
    (stored,) = ledger.log(key="0123").records
    assert stored["event"]["occurred_at"] == "2027-01-31T09:30:00Z"
    assert (stored["attempt"]["connector_id"], stored["provider"]["external_run_id"]) == ("no", "1e3")
    assert (stored["work_unit"]["source_revision"], stored["work_unit"]["version"]) == ("0" * 39 + "7", 2)
    assert stored["failure"]["retryable"] is False
    assert (stored["routing"]["policy_version"], stored["routing"]["selection_reason"]) == (
        "1.10",
        ["off", "12:30"],
    )


def test_typed_inputs_give_the_clean_record(github, repo):
    ledger = open_ledger(github.env(repo), repo=" Octo-Org/WIDGETS ", branch=f" refs/heads/{BRANCH}\n")
    appended = ledger.append(
        key=" Issue 7 ",
        state=" Admission-Blocked, ",
        retryable="True",
        draft='{"work_unit": {"version": 2.0}}',
        source_revision="AB" * 20 + "\n",
        occurred_at="2027-01-31t04:00:00.250-0530",
    )
    stored = json.loads(repo.read(BRANCH, appended.records[0].path))
    assert (stored["idempotency"]["dispatch_key"], stored["event"]["state"]) == (
        "Issue 7",
        "admission_blocked",
    )
    assert (stored["failure"]["retryable"], stored["work_unit"]["source_revision"]) == (True, "ab" * 20)
    assert stored["event"]["occurred_at"] == "2027-01-31T09:30:00.250Z"
    assert b'"version":2}' in repo.read(BRANCH, appended.records[0].path)
    assert appended.url.startswith(f"{repo.url}/")


def test_a_repository_in_another_letter_case_is_the_same_repository(github, repo):
    plant(repo, record())
    env = github.env(repo) | {"GITHUB_REPOSITORY": "OCTO-ORG/Widgets"}
    assert open_ledger(env).append(key="key-a", state="previewed").outcome == "appended"


def test_a_request_and_a_work_unit_are_the_same_in_yaml_as_in_json(ledger, tmp_path):
    work = {"id": "w", "title": "Fix it", "budget": 1.5, "labels": [7, True, None]}
    (tmp_path / "work.yaml").write_text(yaml.safe_dump(work).replace("true", "True"))
    ledger.append(key="k", request=json.dumps(work, indent=2), work_unit=tmp_path / "work.yaml")
    assert ledger.append(records=yaml.safe_dump({"key": "k", "request": work}), work_unit=work).sequence == 2
    assert ledger.log(key="k").records[0]["work_unit"]["digest"] == digest(work)
    other = yaml.safe_dump({"key": "k", "request": work}).replace("1.5", "1.50")
    assert refusal(ledger.append, records=other).code == "admission_conflict"


def test_routing_and_attachments_may_come_from_powershell(ledger, tmp_path):
    (file := tmp_path / "my file.JSON").write_text('{\n  "risk_class": "High"\n}\n', "utf-16", newline="\r\n")
    ledger.append(key="k", routing=file, attach=f" Candidate-Reference = {file}\r\n")
    (stored,) = ledger.log(key="k").records
    assert stored["routing"]["risk_class"] == "high"
    assert stored["candidate_reference"]["digest"] == digest({"risk_class": "High"})
