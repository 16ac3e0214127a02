"""The fixture `place`, which runs a test once on each store, and what the ledger's tests share."""

import pytest

from ledger_action.errors import LedgerError
from tests.records.samples import files_of
from tests.support import BRANCH, open_ledger


@pytest.fixture(params=["github", "local"])
def place(request, github, repo):
    """Opens a ledger. The local one is the stand-in's own bare repository, so `repo` inspects either."""

    def opened(env=None, **options):
        if request.param == "local":
            return open_ledger(env or {}, repo=repo.name, local=repo.path, **options)
        return open_ledger(github.env(repo) | (env or {}), **options)

    return opened


def plant(repo, *records):
    """Put records on the branch, as another writer would."""
    return repo.commit(BRANCH, files_of(*records))


def refusal(call, *arguments, **options):
    with pytest.raises(LedgerError) as raised:
        call(*arguments, **options)
    return raised.value


def kinds(github):
    """The kinds of the requests since the last call."""
    seen = [request.kind for request in github.log]
    github.log.clear()
    return seen
