"""One whole life of a run: examples/agent.yml, then examples/lifecycle/."""

import pytest

from tests.standin import accounts

PROJECT = {"answer.txt": "41\n", "test.sh": "grep -qx 42 answer.txt\n"}


def finished(answer):
    patch = f"--- a/answer.txt\n+++ b/answer.txt\n@@ -1 +1 @@\n-41\n+{answer}\n"
    return {"status": "finished", "patch": patch, "summary": "Corrected the answer.", "prompt": "private"}


@pytest.fixture
def poll(act, provider):
    return lambda: act.run("examples/lifecycle/poll.yml", event="schedule", **provider.settings)


@pytest.fixture
def verify(act):
    return lambda: act.run("examples/lifecycle/test.yml", event="workflow_run", files=PROJECT)


@pytest.fixture
def comment(act):
    def comment(login, body):
        said = {"body": body, "user": accounts.account(login), "html_url": "issues/7#comment"}
        payload = {"action": "created", "issue": {"number": 7}, "comment": said}
        return act.run(
            "examples/lifecycle/decide.yml", event="issue_comment", payload=payload, actor=login, check=False
        )

    return comment


def test_from_a_label_to_a_decision(label, poll, verify, comment, provider, ledger, repo):
    def evidence(issue, kind):
        return ledger.evidence(key=f"agent/issue-{issue}", kind=kind).document

    label(7)
    for issue in (8, 9, 10):
        ledger.once(f"agent/issue-{issue}", lambda sent, n=issue: provider.start(sent.dispatch_key, n)["id"])
    for session, news in zip(
        provider.sessions, [finished(42), finished(43), {"status": "failed"}, {}], strict=True
    ):
        session.update(news)

    poll()
    verify()
    verify()
    assert {run.key: run.plan.action for run in ledger.list().runs} == {
        "agent/issue-7": "await_human_decision",
        "agent/issue-8": "await_human_decision",
        "agent/issue-9": "retry_attempt",
        "agent/issue-10": "observe_provider",
    }
    assert [evidence(issue, "verification_result")["passed"] for issue in (7, 8)] == [True, False]
    assert evidence(7, "result_manifest") == {"session": "session-1", "summary": "Corrected the answer."}

    repo.collaborators |= {"hubot": "triage", "monalisa": "maintain"}
    assert "hubot may not decide" in comment("hubot", "/reject").annotations[0].message
    assert comment("monalisa", "/accept").ok
    assert not comment("monalisa", "/reject").ok

    decision = evidence(7, "human_decision_record")
    assert (decision["decision"], decision["by"]) == ("accept", "monalisa")
    last = ledger.log(key="agent/issue-7").records[-1]["event"]
    assert (last["state"], last["actor"]["login"]) == ("decided", "monalisa")
    assert ledger.verify().ok


def test_with_no_runs_nothing_follows(poll, verify, comment, repo):
    assert [job.id for job in poll().jobs] == ["find"]
    assert [job.id for job in verify().jobs] == ["pick"]
    assert comment("hubot", "Thanks!").jobs == []
    assert repo.branches() == ["main"]
