from tests.storage.places import place  # noqa: F401 (a fixture)
