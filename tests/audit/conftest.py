import pytest

from tests.audit.arranging import sound_ledger
from tests.support import open_ledger


@pytest.fixture
def ledger(github, repo):
    return open_ledger(github.env(repo))


@pytest.fixture
def sound(repo):
    return sound_ledger(repo)
