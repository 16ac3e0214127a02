import time

import pytest

from tests.act.tools import require
from tests.examples.provider import serve
from tests.support import Clock, job, open_ledger


@pytest.fixture
def provider(loopback_only):
    for program in ("curl", "jq"):
        require(program)
    with serve() as provider:
        yield provider


@pytest.fixture
def ledger(github, repo):
    """The ledger as a job of workflow run 100 sees it, to arrange and to inspect. Its clock is act's."""
    return open_ledger(github.env(repo) | job(), Clock(time.time()))


@pytest.fixture
def label(act, provider):
    """Label an issue, and so run examples/agent.yml."""

    def label(issue, name="agent", **options):
        payload = {"action": "labeled", "issue": {"number": issue}, "label": {"name": name}}
        return act.run("examples/agent.yml", event="issues", payload=payload, **provider.settings, **options)

    return label
