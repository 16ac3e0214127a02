"""The action's main job, as steps of a real runner."""

import json
import shutil

import yaml

from tests.act.third_party import PINS
from tests.act.tools import ROOT
from tests.support import BRANCH, cli

RECORDS = ROOT / "examples/records"
CHECKOUT = {"uses": f"actions/checkout@{PINS['actions/checkout']}"}


def workflow(*steps):
    return yaml.safe_dump(
        {"on": "push", "jobs": {"work": {"runs-on": "ubuntu-latest", "steps": list(steps)}}}
    )


def step(name, **inputs):
    return {"id": name, "uses": "idkmesh/ledger-action@v0", "with": inputs}


def test_the_example_records_go_into_a_local_repository(tmp_path):
    ran = cli("append", "examples/records", "--local", tmp_path / "demo.git", "--json", cwd=ROOT)
    assert [record["outcome"] for record in ran.json["records"]] == ["appended"] * 4
    assert cli("verify", "--local", tmp_path / "demo.git", "--json").json["ok"]


def test_records_land_as_verified_commits_whatever_the_workspace_holds(act, repo):
    impostor = "open('shadowed', 'w').close(); raise SystemExit(9)"
    modules = ("ledger_action/__init__.py", "click.py", "json.py", "sitecustomize.py", "launch.py")
    job = act.run(
        workflow(
            step("inline", records=(RECORDS / "1-admitted.json").read_text()),  # before any checkout
            CHECKOUT,
            step("files", files="records/*.json") | {"env": {"PYTHONPATH": "."}},
            {"run": 'test -z "$(git status --porcelain)"'},
        ),
        files={"records": RECORDS} | dict.fromkeys(modules, impostor),
    ).job()

    inline, files = job.outputs("inline"), job.outputs("files")
    assert (inline["outcome"], inline["sequence"], inline["state"]) == ("appended", "1", "admitted")
    records = json.loads(files["records"])
    assert [record["outcome"] for record in records] == ["replayed", "appended", "appended", "appended"]
    assert files["commit"] == repo.head(BRANCH)
    assert {commit.signed for commit in repo.commits(BRANCH)} == {True}
    for record, source in zip(records, sorted(RECORDS.iterdir()), strict=True):
        assert json.loads(repo.read(BRANCH, record["path"])) == json.loads(source.read_text())
        assert record["url"] == f"{repo.url}/blob/{files['commit']}/{record['path']}"
        assert record["url"] in job.summary
    assert job.annotations == []


def test_a_bad_record_and_a_read_only_token_are_refused_plainly(act, github, repo):
    bad = (RECORDS / "2-dispatched.json").read_text().replace('"merge": false', '"merge": true')
    job = act.run(
        workflow(
            CHECKOUT,
            step("bad", files="records") | {"continue-on-error": True},
            step("denied", files="records/good.json"),
        ),
        files={"records/good.json": RECORDS / "1-admitted.json", "records/bad.json": bad},
        token=github.token(contents="read"),
        check=False,
    ).job()

    assert (job.steps["bad"].result, job.steps["denied"].result) == ("failure", "failure")
    on_the_file, on_the_token = job.annotations
    assert on_the_file.properties["file"] == "records/bad.json"
    assert on_the_file.properties["title"] == job.outputs("bad")["error-code"] == "authority_forbidden"
    assert "/authority/merge" in on_the_file.message
    assert "contents: write" in on_the_token.message
    assert len(github.requests("write")) == 1  # none for the bad batch, and no retry for the token
    assert repo.branches() == ["main"]


def test_a_misspelt_input_is_refused(act, act_machine, repo, tmp_path):
    """GitHub passes on an undeclared input. act passes it on only if a copy of the action declares it."""
    copy = act.actions["idkmesh/ledger-action@v0"] = shutil.copytree(act_machine.action, tmp_path / "action")
    manifest = yaml.safe_load((copy / "action.yml").read_text())
    manifest["inputs"]["key_prefix"] = {"description": "Reaches no variable of its own."}
    (copy / "action.yml").write_text(yaml.safe_dump(manifest))

    step = "{uses: idkmesh/ledger-action@v0, with: {key: k, key_prefix: x/}}"
    run = act.run(f"on: push\njobs: {{write: {{runs-on: ubuntu-latest, steps: [{step}]}}}}", check=False)
    assert "key_prefix. Did you mean key-prefix?" in run.annotations[0].message
    assert repo.branches() == ["main"]
