import pytest

from tests.simulation.world import World


@pytest.fixture
def world():
    return World()
