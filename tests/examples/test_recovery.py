"""recover.yml, by itself and as examples/recover.yml calls it."""

import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.act.tools import ROOT
from tests.examples.provider import TOKEN
from tests.packaging.workflow_rules import parse
from tests.standin import faults
from tests.support import BRANCH

EXAMPLE, REUSABLE = "examples/recover.yml", ".github/workflows/recover.yml"


def children(pid):
    return [
        int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in read(file).split()
    ]


def read(file):
    with suppress(FileNotFoundError, ProcessLookupError):  # its thread or process has just ended
        return file.read_text()
    return ""


def kill_the_runner(_request=None):
    """SIGKILL this test's act and all that it started, as when a machine is lost."""
    doomed = [pid for pid in children(os.getpid()) if read(Path(f"/proc/{pid}/comm")) == "act\n"]
    for pid in doomed:
        doomed += children(pid)
    for pid in doomed:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def ended_long_ago(repo, run_id):
    """Longer ago than `settle`, which a test would otherwise have to wait out."""
    repo.set_run(run_id, 1, "completed", at=time.time() - 600)


@pytest.fixture
def recover(act, provider):
    def recover(event="workflow_dispatch", check=True, **inputs):
        inputs = {name.rstrip("_").replace("_", "-"): value for name, value in inputs.items()}
        return act.run(EXAMPLE, event=event, inputs=inputs, actor="hubot", check=check, **provider.settings)

    return recover


def test_a_job_killed_after_its_effect_is_adopted(label, recover, provider, ledger):
    provider.before_reply = kill_the_runner
    assert not label(7, check=False).ok
    lost = ledger.status(key="agent/issue-7")
    assert (lost.submission, len(provider.sessions)) == ("not_submitted", 1)

    assert json.loads(recover().job("recover").outputs("scan")["adopted"]) == [lost.run_id]
    found = ledger.status(key="agent/issue-7")
    assert (found.submission, found.attempt, found.external_run_id) == ("submitted", 1, "session-1")
    assert len(provider.sessions) == 1


def test_a_job_killed_before_its_effect_is_restarted(label, recover, provider, ledger, github, repo):
    ledger.append(key="other/work")  # so that the claim is the job's first write
    github.inject(faults.hook(after=kill_the_runner), on="mutation")
    killed = label(7, check=False)
    lost = ledger.status(key="agent/issue-7")
    assert (killed.ok, lost.submission, provider.sessions) == (False, "not_submitted", [])
    ended_long_ago(repo, killed.id)

    assert json.loads(recover().job("recover").outputs("scan")["closed"]) == [lost.run_id]
    found = ledger.status(key="agent/issue-7")
    assert (found.submission, found.attempt, found.external_run_id) == ("submitted", 2, "session-1")
    assert [(session["key"], session["issue"]) for session in provider.sessions] == [("agent/issue-7", 7)]


def test_a_run_that_needs_a_person_holds_up_no_other(recover, provider, ledger, repo):
    ledger.append(key="agent/issue-1", state="dispatched, attempt_failed")
    ledger.append(key="agent/issue-2", state="dispatched, attempt_failed", retryable=True)
    ledger.claim("announce/v1")  # another provider's, which this lookup must not be asked about
    ended_long_ago(repo, 100)
    before = repo.head(BRANCH)

    dry = recover(dry_run=True, check=False)
    assert dry.job("recover").outputs("scan")["count"] == "2"
    assert (dry.legs("restart"), repo.head(BRANCH), repo.caches) == ([], before, [])

    scan = recover("schedule", check=False)
    assert (scan.job("recover").result, scan.job("alert").result) == ("success", "failure")
    assert "agent/issue-1 --attempt 1 --as retry" in scan.job("recover").summary
    assert [session["issue"] for session in provider.sessions] == [2]
    assert len(repo.caches) == 1

    recover(key="agent/issue-1", as_="retry", attempt="1", reason="the $(outage) is over")
    assert [session["issue"] for session in provider.sessions] == [2, 1]
    verdict = ledger.log(key="agent/issue-1").records[2]
    assert verdict["event"]["actor"]["login"] == "hubot"
    assert "the $(outage) is over" in verdict["routing"]["selection_reason"][-1]
    assert provider.lookups == []


def test_an_operator_says_what_the_provider_has(recover, provider, ledger, repo):
    ledger.claim("agent/issue-7")
    repo.set_run(100, 1, "in_progress")
    verdict = {"key": "agent/issue-7", "attempt": "1", "reason": "looked at the dashboard"}

    too_early = recover(as_="not-submitted", check=False, **verdict)
    assert too_early.job("recover").outputs("resolve")["error-code"] == "owner_not_gone"
    recover(as_="submitted", external_run_id="session-9", **verdict)
    assert (ledger.status(key="agent/issue-7").external_run_id, provider.sessions) == ("session-9", [])


def test_by_default_a_run_that_needs_a_person_fails_the_job(act, ledger):
    ledger.append(key="agent/issue-1", state="dispatched, attempt_failed")
    job = act.run(REUSABLE, event="workflow_dispatch", check=False).job()
    assert (job.result, job.outputs("scan")["needs-person"]) == ("failure", "1")


def test_a_scan_that_breaks_is_never_green(act, provider, ledger):
    ledger.append(key="agent/issue-1")
    run = act.run(EXAMPLE, event="schedule", token="expired", check=False, **provider.settings)
    assert (run.job("recover").result, run.legs("restart")) == ("failure", [])


def test_only_a_scheduled_scan_relies_on_the_checkpoint(recover, ledger, github, repo):
    def fetches(event):
        github.log.clear()
        run = recover(event)
        assert (run.job("recover").outputs("scan")["count"], run.legs("restart")) == ("0", [])
        assert run.annotations == []
        return bool(github.requests("upload-pack"))

    ledger.append(key="agent/issue-1")
    assert (fetches("schedule"), len(repo.caches)) == (True, 1)
    assert (fetches("schedule"), len(repo.caches)) == (False, 1)  # nothing new to save
    assert (fetches("workflow_dispatch"), len(repo.caches)) == (True, 2)


def test_a_repository_with_no_ledger_has_nothing_to_recover(recover, repo):
    run = recover("schedule")
    assert run.job("recover").outputs("scan")["count"] == "0"
    assert (run.legs("restart"), run.annotations, repo.branches()) == ([], [], ["main"])


def test_its_own_form_looks_up_with_the_committed_script(act, provider, ledger, repo):
    ledger.claim("agent/issue-7")
    provider.start("agent/issue-7", 7)
    ended_long_ago(repo, 100)
    script = parse((ROOT / EXAMPLE).read_text())["jobs"]["settle"]["with"]["lookup"]
    act.run(
        REUSABLE,
        event="workflow_dispatch",
        inputs={"key": "agent/issue-7", "lookup-script": True},
        files={".github/ledger-lookup.sh": script},
        vars={"LOOKUP_URL": provider.url},
        secrets={"LOOKUP_TOKEN": TOKEN},
    )
    assert ledger.status(key="agent/issue-7").external_run_id == "session-1"


@pytest.mark.parametrize("given", [{"as": "cancel", "dry-run": True}, {}], ids=["dry run", "no verdict"])
def test_a_verdict_that_is_not_meant_in_full_is_refused(act, ledger, given):
    ledger.append(key="agent/issue-7")
    inputs = {"key": "agent/issue-7", "reason": "obsolete", **given}
    job = act.run(REUSABLE, event="workflow_dispatch", inputs=inputs, check=False).job()
    assert job.steps["resolve"].result == "failure"
    assert ledger.status(key="agent/issue-7").state == "proposed"


@pytest.mark.parametrize("name", [EXAMPLE, REUSABLE])
def test_no_form_takes_a_command_or_an_address(name):
    form = parse((ROOT / name).read_text())["on"]["workflow_dispatch"]["inputs"]
    typed = {field for field, declared in form.items() if declared["type"] == "string"}
    assert typed <= {"key", "key-prefix", "attempt", "reason", "external-run-id", "branch"}
