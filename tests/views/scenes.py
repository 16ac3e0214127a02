"""What the tests of status comments share."""

import re

from tests.support import job, open_ledger

KEY = "triage/issue-7"


def fresh(github, repo, token=None, options=None, **step):
    """A ledger on a runner that knows nothing."""
    return open_ledger(github.env(repo, token) | job(**step), **(options or {}))


def shown(issue):
    """The sequence that each status comment shows, by the words that people read."""
    return [
        int(found[1])
        for each in issue.comments
        if (found := re.search(r"Last record:\*\* \[(\d+)", each.body))
    ]


def labels(github):
    return [request.label for request in github.log]
