"""The harness reports what a workflow did, and its local actions behave like the real ones."""

import socket

import pytest

from tests.act import namespace, tools
from tests.act.export import VERSION
from tests.act.results import Annotation
from tests.act.third_party import PINS


def uses(action):
    return f"uses: actions/{action}@{PINS['actions/' + action.split('/')[0]]}"


def test_only_loopback_exists_in_the_namespace(loopback_only):
    assert namespace.is_closed()
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        pass


@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail.Exception), ("", pytest.skip.Exception)])
def test_a_missing_program_skips_except_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(outcome, match="is not installed"):
        tools.require("no-such-program")


CONTEXT = f"""
on:
  workflow_dispatch:
    inputs: {{who: {{type: string}}, loud: {{type: boolean}}}}
jobs:
  leg:
    runs-on: ubuntu-latest
    strategy: {{fail-fast: false, matrix: {{n: [1, 2]}}}}
    steps:
      - {uses("checkout")}
      - id: seen
        if: inputs.loud
        env:
          GIVEN: ${{{{ inputs.who }}}} ${{{{ vars.V }}}} ${{{{ github.event.extra }}}} ${{{{ github.actor }}}}
          SECRET: ${{{{ secrets.S }}}}
          TOKEN: ${{{{ github.token }}}}
        run: |
          test "$SECRET" = hush
          curl -fsS -H "Authorization: Bearer $TOKEN" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY" -o repo.json
          echo "given=$GIVEN $E $(cat a/b.txt) $GITHUB_RUN_ID.$GITHUB_RUN_ATTEMPT" >> "$GITHUB_OUTPUT"
          echo "runner=$RUNNER_NAME" >> "$GITHUB_OUTPUT"
          echo "# Done" >> "$GITHUB_STEP_SUMMARY"
      - if: matrix.n == 2
        run: echo "::error file=a.json::two%0Alines"; exit 1
  never:
    needs: leg
    runs-on: ubuntu-latest
    steps: [run: "true"]
"""


def test_a_run_gets_its_context_and_reports_each_job(act):
    run = act.run(
        CONTEXT,
        event="workflow_dispatch",
        payload={"extra": "x"},
        inputs={"who": "a,b", "loud": True},
        secrets={"S": "hush"},
        vars={"V": "v"},
        env={"E": "e"},
        files={"a/b.txt": "file"},
        run_id=77,
        attempt=2,
        actor="hubot",
        check=False,
    )
    first, second = run.job("leg", n=1), run.job("leg", n=2)
    assert (run.ok, first.result, second.result, run.legs("never")) == (False, "success", "failure", [])
    assert first.outputs("seen")["given"] == "a,b v x hubot e file 77.2"
    assert first.outputs("seen")["runner"] != second.outputs("seen")["runner"]
    assert first.summary == "# Done\n"
    assert run.annotations == [Annotation("error", "two\nlines", {"file": "a.json"})]


LAST_WORDS = """
on: push
jobs:
  fail:
    runs-on: ubuntu-latest
    steps:
      - run: if [ -t 1 ]; then echo terminal; fi; seq 2000; exit 1
"""


def test_a_step_has_no_terminal_and_all_that_it_prints_before_failing_is_kept(act):
    assert act.run(LAST_WORDS, check=False).job().log.split() == [str(n) for n in range(1, 2001)]


COMPOSITE = """
name: composite
description: Fails after it has reported.
inputs: {word: {description: A word.}}
outputs: {leaked: {description: INPUT_WORD., value: "${{ steps.inner.outputs.leaked }}"}}
runs:
  using: composite
  steps:
    - id: inner
      shell: bash
      run: |
        printf 'leaked=%s\\nprivate=x\\n' "${INPUT_WORD-no}" >> "$GITHUB_OUTPUT"
        echo once >> "$GITHUB_STEP_SUMMARY"
        exit 1
"""
REUSABLE = f"""
on: workflow_call
jobs:
  inner:
    runs-on: ubuntu-latest
    steps: [{{id: s, uses: idkmesh/ledger-action/memory@v{VERSION}, with: {{word: w}}}}]
"""


def test_a_reusable_workflow_reaches_the_action_at_its_exact_version(act, tmp_path):
    action = tmp_path / "action"
    for name, text in {"memory/action.yml": COMPOSITE, ".github/workflows/r.yml": REUSABLE}.items():
        (action / name).parent.mkdir(parents=True)
        (action / name).write_text(text)
    act.actions |= {name: action for name in act.actions if name.startswith("idkmesh/")}
    caller = "on: push\njobs: {call: {uses: idkmesh/ledger-action/.github/workflows/r.yml@v0}}"
    job = act.run(caller, check=False).job("inner")
    assert (job.steps["s"].result, job.outputs("s"), job.summary) == ("failure", {"leaked": "no"}, "once\n")


UPLOAD = f"""
on: push
jobs:
  upload:
    runs-on: ubuntu-latest
    steps:
      - run: mkdir -p out/deep; echo 1 > out/one.json; echo 2 > out/deep/two.json; echo > out/.hidden
      - {{{uses("upload-artifact")}, with: {{name: part-1, path: out/one.json}}}}
      - {{{uses("upload-artifact")}, with: {{name: part-2, path: "out/**/t*.json"}}}}
      - {{{uses("upload-pages-artifact")}, with: {{path: out}}}}
      - {uses("deploy-pages")}
"""
DOWNLOAD = f"""
on: push
jobs:
  download:
    runs-on: ubuntu-latest
    steps:
      - {uses("download-artifact")}
        with: {{pattern: part-*, path: apart, run-id: 1, github-token: t}}
      - {uses("download-artifact")}
        with: {{pattern: part-*, path: merged, merge-multiple: true, run-id: 1, github-token: t}}
      - {uses("download-artifact")}
        with: {{path: no-token, run-id: 1}}
      - run: find . -type f | sort
"""


def test_artifacts_pass_between_runs_and_to_pages(act):
    act.run(UPLOAD, run_id=1)
    assert set(act.store.artifacts(1)) == {"part-1", "part-2", "github-pages"}
    assert sorted(path.name for path in act.store.pages.rglob("*")) == ["deep", "one.json", "two.json"]
    assert act.run(DOWNLOAD).job().log.split() == [
        "./apart/part-1/one.json",
        "./apart/part-2/deep/two.json",
        "./merged/deep/two.json",
        "./merged/one.json",
    ]


CACHE = f"""
on: [push, issues]
jobs:
  count:
    runs-on: ubuntu-latest
    steps:
      - id: cache
        {uses("cache")}
        with: {{path: ../state, key: "n-${{{{ github.run_id }}}}", restore-keys: n-}}
      - run: mkdir -p ../state; echo "$GITHUB_RUN_ID" >> ../state/runs; echo runs $(cat ../state/runs)
"""


def test_caches_restore_the_newest_match_and_low_trust_events_cannot_save(act, repo):
    assert "cache-hit" not in act.run(CACHE, run_id=2).job().outputs("cache")
    assert act.run(CACHE, run_id=1).job().outputs("cache")["cache-hit"] == "false"
    denied = act.run(CACHE, run_id=3, event="issues").job()
    assert "runs 2 1 3" in denied.log
    assert "cache write denied" in denied.annotations[0].message
    exact = act.run(CACHE, run_id=2).job()
    assert (exact.outputs("cache")["cache-hit"], exact.annotations) == ("true", [])
    assert [entry["key"] for entry in repo.caches] == ["n-2", "n-1"]


EVICT = f"""
on: push
jobs:
  evict:
    runs-on: ubuntu-latest
    steps:
      - run: echo > state
      - {{{uses("cache/save")}, with: {{path: state, key: k}}}}
      - {{{uses("cache/restore")}, with: {{path: state, key: k}}, id: kept}}
      - env: {{TOKEN: "${{{{ github.token }}}}"}}
        run: |
          url="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions"
          curl -fsS -H "Authorization: Bearer $TOKEN" "$url/runs/$GITHUB_RUN_ID/attempts/1"
          curl -fsS -H "Authorization: Bearer $TOKEN" -X DELETE "$url/caches?key=k"
          echo
      - {{{uses("cache/restore")}, with: {{path: state, key: k}}, id: deleted}}
"""


def test_the_stand_ins_api_sees_the_run_and_its_caches_as_it_goes(act):
    job = act.run(EVICT).job()
    assert "in_progress" in job.log
    assert job.outputs("kept")["cache-hit"] == "true"
    assert "cache-hit" not in job.outputs("deleted")
