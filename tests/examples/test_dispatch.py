"""examples/agent.yml and announce.yml: one effect, however many events and re-runs."""

import pytest

from tests.act.third_party import PINS

SLACK = "slackapi/slack-github-action"
POSTS_TO_THE_WEBHOOK = """
name: Post
description: Posts once, and fails unless the webhook agrees.
inputs: {webhook: {}, webhook-type: {}, payload: {}, retries: {}, errors: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {WEBHOOK: "${{ inputs.webhook }}", PAYLOAD: "${{ inputs.payload }}"}
      run: curl -fsS "$WEBHOOK" -d "$PAYLOAD"
"""


def test_duplicate_events_and_re_runs_start_one_agent(label, provider):
    assert label(7, name="bug").jobs == []
    first = label(7)
    runs = [first, label(7), label(7, run_id=first.id, attempt=2)]

    outputs = [run.job().outputs("agent") for run in runs]
    assert [each["outcome"] for each in outputs] == ["claimed", "done", "done"]
    assert all("The agent works in session session-1" in run.job().log for run in runs)
    assert [(session["key"], session["issue"]) for session in provider.sessions] == [("agent/issue-7", 7)]
    assert provider.lookups == []


def test_a_re_run_adopts_the_session_whose_reply_was_lost(label, provider):
    provider.before_reply = lambda: 502
    first = label(7, check=False)
    assert (first.ok, first.job().outputs("agent")["outcome"]) == (False, "unknown")

    again = label(7, run_id=first.id, attempt=2).job().outputs("agent")
    assert (again["outcome"], again["external-run-id"]) == ("done", "session-1")
    assert len(provider.sessions) == 1


@pytest.fixture
def release(act, provider, tmp_path):
    (tmp_path / "action.yml").write_text(POSTS_TO_THE_WEBHOOK)
    act.actions[f"{SLACK}@{PINS[SLACK]}"] = tmp_path

    def release(tag, **options):
        payload = {"action": "published", "release": {"tag_name": tag, "html_url": f"releases/{tag}"}}
        return act.run(
            "examples/announce.yml", event="release", payload=payload, **provider.settings, **options
        )

    return release


def test_a_release_is_announced_once(release, provider, ledger):
    release("v1.0")
    assert release("v1.0").job().outputs("claim")["outcome"] == "done"
    assert provider.messages == ["New release: releases/v1.0"]
    assert not ledger.status(key="announce/v1.0").open


def test_an_announcement_that_may_have_gone_out_is_not_repeated(release, provider, ledger):
    provider.before_reply = lambda: 502
    first = release("v1.0", check=False)
    again = release("v1.0", run_id=first.id, attempt=2, check=False)

    assert (first.ok, again.ok, again.job().outputs("claim")["outcome"]) == (False, False, "unknown")
    assert len(provider.messages) == 1
    assert ledger.status(key="announce/v1.0").submission == "ambiguous"
