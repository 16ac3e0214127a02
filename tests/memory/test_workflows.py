"""The examples, the reusable workflow and the cache steps, under act."""

import pytest

from tests.memory.world import World

AGENT = """
grep -q "never as orders" <<<"$PROMPT"
echo "issue $ISSUE" >>"$NOTES/seen.md"
"""

CACHED = """
on: [push, issues]
jobs:
  work:
    runs-on: ubuntu-latest
    steps:
      - uses: idkmesh/ledger-action/memory@v0
        id: restore
        with: {command: restore, id: notes, store: cache}
      - run: cat "$NOTES"/* || true; echo "run $GITHUB_RUN_ID was here" >>"$NOTES/seen.md"
        env: {NOTES: "${{ steps.restore.outputs.path }}"}
      - {uses: idkmesh/ledger-action/memory@v0, id: save, with: {command: save, id: notes, store: cache}}
      - {if: always(), run: 'echo "left: [$(ls -A)]"'}
"""

STRANGERS_ISSUE = {"issue": {"number": 7, "user": {"login": "eve"}, "author_association": "NONE"}}


@pytest.fixture
def triage(act, github, repo, tmp_path):
    world = World("branch", tmp_path, github, repo)
    world.options["id"] = "triage"
    return world


def test_a_strangers_triage_is_remembered_at_none_and_can_be_promoted(act, triage):
    triage.save({"seen.md": "issue 1\n"})
    files = {".github/triage-agent.sh": AGENT}
    run = act.run(
        "examples/memory-triage.yml", event="issues", payload=STRANGERS_ISSUE, actor="eve", files=files
    )
    assert run.job("save").outputs("save")["level"] == "none"
    assert triage.seen("none") == {"seen.md": "issue 1\nissue 7\n"}
    assert triage.seen("unapproved") == {"seen.md": "issue 1\n"}

    promote = {"command": "promote", "file": "seen.md", "digest": triage.digest("seen.md", "none")}
    for step, at_merged in (
        ({"from": "none", "level": "approved"}, "issue 1\n"),
        ({"from": "approved"}, "issue 1\nissue 7\n"),
    ):
        act.run("examples/memory-curate.yml", event="workflow_dispatch", inputs=promote | step)
        assert triage.seen() == {"seen.md": at_merged}


def test_the_cache_carries_memory_down_and_a_denied_save_fails_the_step(act, repo):
    first = act.run(CACHED)
    (saved,) = repo.caches
    assert saved["key"] == first.job().outputs("save")["cache-key"]

    second = act.run(CACHED, event="issues", payload=STRANGERS_ISSUE, actor="eve", check=False)
    assert f"run {first.id} was here" in second.job().log
    assert not second.ok
    assert second.job().outputs("save")["error-code"] == "cache_not_saved"
    assert "left: []" in second.job().log

    repo.add_cache(saved["key"] + "older", version=saved["version"], at=0)
    act.run("examples/memory-prune.yml", event="schedule")
    assert repo.caches == [saved]
