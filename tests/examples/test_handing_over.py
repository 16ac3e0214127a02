"""append.yml, and the examples whose jobs may not write: the matrix and a fork's pull request."""

import json

import pytest
import yaml

from tests.support import BRANCH

LIMITS = {"key-prefix": "eval/", "allowed-states": "dispatched, attempt_failed"}
FORK = {"head": {"sha": "f" * 40, "repo": {"full_name": "hubot/widgets"}}}


def caller(show=False, **calls):
    """A job that calls append.yml for each set of inputs and, to `show`, one that prints their outputs."""
    jobs = {
        name: {"uses": "idkmesh/ledger-action/.github/workflows/append.yml@v0", "with": inputs}
        for name, inputs in calls.items()
    }
    if show:
        step = {"env": {"NEEDS": "${{ toJSON(needs) }}"}, "run": 'echo "$NEEDS"'}
        jobs["show"] = {"needs": list(calls), "runs-on": "ubuntu-latest", "steps": [step]}
    return yaml.safe_dump({"on": "push", "jobs": jobs})


def upload(act, run_id, name, **draft):
    """Every draft's file has the same name, as it does in a matrix."""
    artifact = act.store.path / "artifacts" / str(run_id) / name
    artifact.mkdir(parents=True)
    (artifact / "draft.json").write_text(json.dumps(draft))


def test_a_matrix_hands_its_drafts_to_one_job(act, ledger, repo):
    solver = 'echo "{\\"task\\": \\"$1\\"}"; test "$1" != cache'
    options = {"event": "workflow_dispatch", "files": {"solve.sh": solver}, "run_id": 9}
    act.run("examples/matrix.yml", **options)

    assert {run.key: run.state for run in ledger.list().runs} == {
        "eval/9/parser/try-1": "candidate_observed",
        "eval/9/cache/try-1": "attempt_failed",
        "eval/9/retry/try-1": "candidate_observed",
    }
    assert len(repo.commits(BRANCH)) <= 2  # the branch's root, and all of the drafts

    again = act.run("examples/matrix.yml", attempt=2, **options).job("append").outputs("ledger")
    outcomes = [record["outcome"] for record in json.loads(again["records"])]
    assert sorted(outcomes) == ["appended"] * 6 + ["replayed"] * 6  # the first try's artifacts came again


def test_a_forks_pull_request_is_recorded_through_workflow_run(act, github, ledger):
    def record(run_id, **options):
        ended = {"workflow_run": {"id": run_id, "event": "pull_request", "head_sha": "f" * 40}}
        run = act.run("examples/fork/record.yml", event="workflow_run", payload=ended, **options)
        return run.job("append").outputs("ledger")

    check = act.run(
        "examples/fork/check.yml",
        event="pull_request",
        payload={"pull_request": FORK},
        files={"test.sh": "exit 1"},
        token=github.token(contents="read"),
        check=False,
    )
    assert record(check.id)["outcome"] == "appended"
    status = ledger.status(key=f"pull/{check.id}/try-1")
    assert (status.state, status.source_revision) == ("attempt_failed", "f" * 40)
    assert record(check.id)["outcome"] == "replayed"


def test_inline_drafts_land_and_no_drafts_is_an_empty_result(act, ledger):
    inline = LIMITS | {"records": "{key: eval/inline, state: dispatched}"}
    run = act.run(caller(show=True, inline=inline, nothing=LIMITS | {"artifacts": "draft-*"}))

    said = {name: call["outputs"] for name, call in json.loads(run.job("show").log).items()}
    status = ledger.status(key="eval/inline")
    assert (said["inline"]["outcome"], said["inline"]["commit"]) == ("appended", status.commit)
    assert json.loads(said["inline"]["records"])[0]["url"] == status.url
    assert (said["nothing"]["outcome"], said["nothing"]["records"]) == ("skipped", "[]")
    assert run.annotations == []


def test_drafts_can_go_to_another_repository_with_its_own_token(act, github, repo):
    shared = github.create_repo("octo-org/ledger")
    inputs = LIMITS | {
        "records": "{key: eval/one, state: dispatched}",
        "repository": shared.name,
        "branch": "runs",
    }
    workflow = yaml.safe_load(caller(record=inputs))
    workflow["jobs"]["record"]["secrets"] = {"LEDGER_TOKEN": "${{ secrets.APP }}"}
    act.run(yaml.safe_dump(workflow), token=github.token(only=repo), secrets={"APP": github.token("app")})
    assert (sorted(shared.branches()), repo.branches()) == (["main", "runs"], ["main"])


def test_drafts_that_overstep_are_named_and_nothing_is_written(act, repo):
    actor = {"actor": {"login": "hubot", "github_actor_id": 1}}
    upload(act, 9, "draft-good", key="eval/good", state="dispatched")
    upload(act, 9, "draft-key", key="agent/issue-7", state="dispatched")
    upload(act, 9, "draft-state", key="eval/state", state="admitted")
    upload(act, 9, "draft-actor", key="eval/actor", state="dispatched", event=actor)
    run = act.run(caller(record=LIMITS | {"artifacts": "draft-*"}), run_id=9, check=False)

    named = {note.properties["file"].split("/")[-2] for note in run.annotations if "file" in note.properties}
    assert named == {"draft-key", "draft-state", "draft-actor"}
    assert (run.ok, run.job("append").outputs("ledger")["error-code"]) == (False, "not_allowed")
    assert repo.branches() == ["main"]


@pytest.mark.parametrize("empty", [{"key-prefix": ""}, {"allowed-states": " "}], ids=str)
def test_an_empty_limit_is_refused_before_github_is_asked(act, github, empty):
    draft = {"records": "{key: eval/one, state: dispatched}"}
    run = act.run(caller(record=LIMITS | draft | empty), check=False)
    assert [note.properties["title"] for note in run.annotations] == ["invalid_option"]
    assert (run.ok, github.log) == (False, [])


def test_the_drafts_of_the_largest_matrix_land(act, ledger):
    for leg in range(256):
        upload(act, 9, f"draft-{leg}", key=f"eval/task-{leg}", state="dispatched")
    run = act.run(caller(record=LIMITS | {"artifacts": "draft-*"}), run_id=9)

    records = json.loads(run.job("append").outputs("ledger")["records"])
    assert [record["outcome"] for record in records] == ["appended"] * 256
    assert {run.key for run in ledger.list().runs} == {f"eval/task-{leg}" for leg in range(256)}
