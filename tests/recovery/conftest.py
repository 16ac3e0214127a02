import pytest

from tests.simulation.world import World
from tests.support import BRANCH, Clock, job, open_ledger


@pytest.fixture
def world():
    return World()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def step(github, repo, clock):
    """Opens the ledger on the stand-in, as a step of workflow run `run` would."""
    github.now = lambda: clock.now
    return lambda run=100, **more: open_ledger(github.env(repo) | job(run, **more), clock)


@pytest.fixture
def plant(repo):
    """Copies to the stand-in, as one commit, what it lacks of a world's ledger. That is far quicker."""
    planted = set()

    def plant(world):
        folders = world.history.versions[-1].folders
        files = {
            f"{folder}/{name}": content for folder in folders for name, content in folders[folder].items()
        }
        if new := {path: content for path, content in files.items() if path not in planted}:
            repo.commit(BRANCH, new, "Planted", at=world.now)
        planted.update(files)

    return plant
