import pytest

from tests.memory.world import STORES, World


@pytest.fixture
def open_world(request, tmp_path):
    def open_world(store):
        hosted = map(request.getfixturevalue, ("github", "repo")) if store in ("branch", "comment") else ()
        return World(store, tmp_path, *hosted)

    return open_world


@pytest.fixture(params=STORES)
def world(request, open_world):
    return open_world(request.param)


@pytest.fixture(params=("branch", "comment"))
def lasting(request, open_world):
    """A store that can keep a retraction."""
    return open_world(request.param)


@pytest.fixture
def branch(open_world):
    return open_world("branch")


@pytest.fixture
def comment(open_world):
    return open_world("comment")


@pytest.fixture
def plain(open_world):
    """The quickest store, for rules that all of them share."""
    return open_world("cache")
