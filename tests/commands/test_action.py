"""The action's front end: inputs, outputs, annotations and the step summary."""

import json
from pathlib import Path

import pytest

from tests.standin import faults
from tests.support import action, job

LOCAL = {"local": "ledger"}


def commands_in(log):
    return [line for line in log.splitlines() if line.lstrip().startswith("::") or "##[" in line]


def test_outputs_are_the_json_in_kebab_case_and_false_is_empty(tmp_path):
    ran = action(tmp_path, LOCAL | {"command": "claim", "key": "k"}, job())
    whole = json.loads(Path(ran.outputs.pop("json-file")).read_text())
    assert (ran.status, ran.outputs["claimed"], ran.outputs["attempt"], whole["done"]) == (
        0,
        "true",
        "1",
        False,
    )
    assert set(ran.outputs) == {name.replace("_", "-") for name, value in whole.items() if value}
    assert json.loads(ran.outputs["status"]) == whole["status"]


def test_every_command_has_a_summary(github, repo, tmp_path):
    repo.add_issue(7, "ann")
    (tmp_path / "pull.json").write_text('{"pull": 9}')
    record = next((Path(__file__).parents[2] / "examples/records").glob("1-*.json"))
    k, attach = {"key": "k"}, "candidate_reference=pull.json"
    for command, inputs, words in [
        ("recover", {}, "No run needs a person"),
        ("validate", {"files": record}, "1 of 1 record valid"),
        ("claim", k | {"comment": " 7 "}, "#issuecomment-"),
        ("confirm", k | {"attempt": 1, "outcome": "success"}, "Next: Watch the provider"),
        ("once", k | {"run": "false"}, "Already done"),
        ("append", k | {"state": "candidate_observed", "attach": attach}, f"{repo.url}/blob/"),
        ("evidence", k | {"kind": "candidate_reference"}, '"pull": 9'),
        ("status", k, "#### Timeline"),
        ("log", k, "| 3 | candidate_observed |"),
        ("resolve", k | {"as": "cancel", "attempt": 1, "reason": "unwanted"}, "k: cancelled"),
        ("list", {}, "1 run, 0 open"),
        ("widen", {"yes": "true"}, "now wide"),
    ]:
        ran = action(tmp_path, {"command": command, **inputs}, github.env(repo) | job())
        assert (ran.status, commands_in(ran.stdout), ran.stderr) == (0, [], ""), ran.stdout
        assert words in ran.summary


def test_true_and_stray_spaces_as_people_type_them(tmp_path):
    inputs = {
        "command": " Once\n",
        "key": " k ",
        "run": "true",
        "final": "True ",
        "retry": "FALSE",
        "wait": " 5m",
    }
    status = json.loads(action(tmp_path, LOCAL | inputs | {"state": "  "}).outputs["status"])
    assert (status["key"], status["open"]) == ("k", False)


@pytest.mark.parametrize(
    ("inputs", "code", "words"),
    [
        ({"key": "k", "run": "true"}, "unknown_option", "does not take the input run"),
        ({"command": "apend"}, "invalid_option", "must be one of append"),
        ({"command": "claim", "key": "k", "final": "maybe"}, "invalid_option", "true or false"),
        ({"command": "once", "key": "k"}, "missing_option", "run"),
        ({"key": "k", "comment": "seven"}, "invalid_option", "comment"),
    ],
)
def test_a_refused_input(tmp_path, inputs, code, words):
    ran = action(tmp_path, LOCAL | inputs)
    (annotation,) = commands_in(ran.stdout)
    assert (ran.status, ran.outputs["error-code"]) == (2, code)
    assert annotation.startswith(f"::error title={code}::")
    assert words in annotation
    assert "--" not in annotation
    assert code in ran.summary
    assert not (tmp_path / "ledger").exists()


@pytest.mark.parametrize(("typed", "meant"), [("key_prefix", "key-prefix"), ("comand", "command")])
def test_a_misspelt_input_is_refused_rather_than_ignored(tmp_path, typed, meant):
    ran = action(tmp_path, LOCAL | {"key": "k"}, **{typed: "x"})
    assert (ran.status, ran.outputs["error-code"]) == (2, "unknown_option")
    assert f"does not take the input {typed}. Did you mean {meant}?" in ran.stdout
    assert not (tmp_path / "ledger").exists()


def test_an_inputs_name_may_be_in_any_case(tmp_path):
    assert action(tmp_path, LOCAL | {"Key": "k"}).outputs["outcome"] == "appended"


def test_annotations_are_on_the_offending_files(tmp_path):
    (tmp_path / "a,b.jsonl").write_text('{"key": "fine"}\n{"key": "k", "state": "nonsense"}\n')
    (tmp_path / "c.json").write_text('{"key": "k-"}')
    inputs = LOCAL | {"files": f"./a,b.jsonl\n  {tmp_path / 'c.json'}\n"}
    ran = action(tmp_path, inputs, {"GITHUB_WORKSPACE": str(tmp_path)})
    first, second = commands_in(ran.stdout)
    assert ran.status == 1
    assert first.startswith("::error title=invalid_draft,file=a%2Cb.jsonl,line=2::")
    assert second.startswith("::error title=invalid_key,file=c.json")
    assert "invalid_key" in ran.summary


def test_an_unknown_effect_is_red_with_its_outputs_and_remedies(tmp_path):
    ran = action(tmp_path, LOCAL | {"command": "once", "key": "k", "run": "printf half; exit 1"}, job())
    assert (ran.status, ran.outputs["outcome"], "done" in ran.outputs) == (3, "unknown", False)
    assert [line.split("::")[1] for line in commands_in(ran.stdout)] == ["error title=submission_unknown"]
    assert "```\nledger-action resolve" in ran.summary


def test_an_unreachable_github_is_status_4(github, repo, tmp_path):
    github.inject(faults.fail("502"), on="api", times=None)
    ran = action(tmp_path, {"key": "k", "timeout": "0.2"}, github.env(repo))
    assert ran.status == 4
    assert "did not answer" in ran.summary


def test_a_failed_comment_is_a_warning_and_an_output(github, repo, tmp_path):
    inputs = {"command": "once", "key": "k", "run": "printf half", "comment": 404}
    ran = action(tmp_path, inputs, github.env(repo) | job())
    (warning,) = commands_in(ran.stdout)
    assert (ran.status, ran.outputs["done"]) == (0, "true")
    assert warning.startswith("::warning::")
    assert ran.outputs["comment-error"] in warning
    assert "Not updated" in ran.summary


def test_a_strangers_key_is_text_on_any_code_page(tmp_path):
    key = "::add-mask::x ##[error] @octocat <b>日本"
    action(tmp_path, LOCAL | {"key": key})
    ran = action(tmp_path, LOCAL | {"command": "status", "key": key}, {"PYTHONIOENCODING": "cp1252"})
    assert (ran.status, ran.outputs["key"], commands_in(ran.stdout)) == (0, key, [])
    assert "日本" in ran.stdout
    assert f"`{key}" in ran.summary


def test_a_command_does_not_inherit_the_token(github, repo, tmp_path):
    ran = action(tmp_path, {"command": "once", "key": "k", "run": "env > seen"}, github.env(repo) | job())
    assert ran.status == 0
    assert github.default_token not in (tmp_path / "seen").read_text()


def test_a_summary_keeps_to_the_limit_beside_what_the_command_wrote(tmp_path):
    fill = f"head -c {2**20 - 200} /dev/zero | tr '\\0' x >> \"$GITHUB_STEP_SUMMARY\""
    ran = action(tmp_path, LOCAL | {"command": "once", "key": "k", "run": fill})
    assert len(ran.summary.encode()) <= 2**20
    assert "x\n\n### ✅ Done" in ran.summary
    assert "was cut" in ran.summary


def test_an_output_that_is_too_large_is_left_to_the_file(tmp_path):
    (tmp_path / "big.json").write_text(json.dumps({"text": "x" * 300_000}))
    action(tmp_path, LOCAL | {"key": "k", "attach": "candidate_reference=big.json"})
    ran = action(tmp_path, LOCAL | {"command": "evidence", "key": "k", "kind": "candidate_reference"})
    assert (ran.status, "document" in ran.outputs) == (0, False)
    assert "The output document is too large" in ran.stdout
    assert len(json.loads(Path(ran.outputs["json-file"]).read_text())["document"]["text"]) == 300_000


def test_an_empty_matrix_is_an_empty_output(tmp_path):
    outputs = action(tmp_path, LOCAL | {"command": "list"}).outputs
    assert (outputs["count"], "matrix" in outputs) == ("0", False)
