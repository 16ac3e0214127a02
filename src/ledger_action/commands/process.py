"""Settings for a process that runs one command and ends. The library leaves its host's process alone."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # more than the imports make


def spare_the_collector() -> None:
    """By default, a third of a step's CPU time goes into searching modules for garbage that is not there."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # the last search is the longest
