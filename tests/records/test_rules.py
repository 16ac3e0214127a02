"""The verdict on one document by itself."""

import json

import pytest
from jsonschema import Draft202012Validator

from ledger_action import Ledger
from ledger_action.records.schema import record_schema
from tests.records.samples import changed, digest, full_record, pointers, record


def faults_of(*sources, **options):
    (verdict,) = Ledger.validate(*sources, **options).records
    assert verdict.valid == (verdict.digest is not None) == (not verdict.problems)
    return [(problem.code, problem.path) for problem in verdict.problems]


@pytest.mark.parametrize("valid", [record(), full_record()], ids=["least", "most"])
def test_a_valid_record_gets_its_digest(valid):
    assert Ledger.validate(valid).records[0].digest == digest(valid)


def test_the_schema_is_a_schema():
    Draft202012Validator.check_schema(record_schema())


@pytest.mark.parametrize(
    ("path", "value", "code"),
    [
        ("/schema_version", "0.2", "unsupported_schema_version"),
        ("/kind", "other", "invalid_kind"),
        ("/previous_record_digest", None, "invalid_chain_position"),
        ("/authority/merge", True, "authority_forbidden"),
        ("/authority/merge", 0, "authority_forbidden"),
        ("/attempt/attempt_number", 2, "attempt_number_mismatch"),
        ("/attempt/connector_id", "other", "attempt_connector_mismatch"),
        ("/human_decision/record", None, "human_decision_inconsistent"),
        ("/work_unit/version", float("nan"), "non_canonical_number"),
        ("/work_unit/version", 2**53, "non_canonical_number"),
        pytest.param("/work_unit/version", 10**5000, "non_canonical_number", id="unprintable"),
        ("/work_unit/version", True, "invalid_record"),
        ("/event/occurred_at", "2027-02-29T00:00:00Z", "invalid_record"),
        ("/event/occurred_at", "2027-01-31T09:30:00+00:00", "invalid_record"),
        ("/event/occurred_at", "\u0662027-01-31T09:30:00Z", "invalid_record"),
        ("/event/actor/login", "\ud800", "invalid_json"),
        ("/event/actor/login", b"bytes", "invalid_json"),
        ("/candidate_reference/storage_path", "a/../b", "invalid_record"),
        ("/candidate_reference/storage_path", "/a", "invalid_record"),
        ("/verification_results/0/kind", "result_manifest", "invalid_record"),
        ("/routing/selection_reason", ["a"] * 65, "invalid_record"),
        ("/event/extra", 1, "invalid_record"),
    ],
)
def test_each_rule_has_its_code_and_path(path, value, code):
    assert faults_of(changed(full_record(), {path: value})) == [(code, path)]


def test_every_field_is_required():
    for path in pointers(full_record()):
        if not path[-1].isdecimal():
            assert faults_of(changed(full_record(), {path: ...})) == [("invalid_record", path)]


@pytest.mark.parametrize(
    "path",
    [
        "/ledger_sequence",
        "/event/actor/github_actor_id",
        "/work_unit/version",
        "/idempotency/attempt_number",
        "/attempt/attempt_number",
    ],
)
def test_no_count_is_a_float(path):
    assert faults_of(changed(full_record(), {path: 2.0}))[0] == ("non_canonical_number", path)


def test_no_pattern_lets_a_final_newline_through():
    def patterns(node):
        members = node.values() if isinstance(node, dict) else ()
        yield from (pattern for member in members for pattern in patterns(member))
        if members and "pattern" in node:
            yield node["pattern"]

    found = set(patterns(record_schema()))
    assert found
    assert all(pattern.endswith(r"$(?!\n)") for pattern in found)
    assert faults_of(changed(record(), {"/run_id": "run-a\n"})) == [("invalid_record", "/run_id")]


def test_lengths_count_characters():
    assert faults_of(changed(record(), {"/event/actor/login": "😀" * 128})) == []
    assert faults_of(changed(record(), {"/event/actor/login": "a" * 129})) != []


def test_a_key_given_twice_is_refused_although_both_values_agree():
    text = json.dumps(record()).replace('"version": 1', '"version": 1, "version": 1')
    assert faults_of(records=text) == [("duplicate_key", "/work_unit/version")]


def test_a_message_says_what_was_expected_and_never_echoes_the_value():
    wrong = changed(record(), {"/event/trigger": "private words", "/event/ocurred_at": "private words"})
    messages = [problem.message for problem in Ledger.validate(wrong).records[0].problems]
    assert "did you mean occurred_at?" in messages[0]
    assert "must be one of issue," in messages[1]
    assert "private" not in str(messages)


def test_each_document_gets_its_own_verdict_whatever_the_others_hold():
    lines = [json.dumps(record()), '{"cut": ', "7", '{"key": "a-draft"}', json.dumps(full_record())]
    lines[1:3] = lines[2:0:-1]
    verdicts = Ledger.validate(records="\n".join(lines)).records
    assert [(each.line, each.valid) for each in verdicts] == list(
        enumerate([True, False, False, False, True], 1)
    )
