import pytest


@pytest.fixture
def issue(repo):
    return repo.add_issue(7, "ann")
