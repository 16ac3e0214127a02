"""Play many seeds quickly."""

import logging
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from unittest import mock

import orjson

from ledger_action.ledger import state
from ledger_action.records.rules import field_problems, record_problems
from ledger_action.records.schema import fast_check
from ledger_action.runs import chain, layout
from tests.simulation.scenario import Scenario


class SeedFailed(AssertionError):
    def __init__(self, seed, error):
        replay = f"python -m tests.simulation --first {seed} --seeds 1 --trace"
        super().__init__(f"Seed {seed} failed: {error!r}\nReplay it: {replay}")


def play(seeds, trace=None):
    """How the calls ended, counted over all seeds. The first seed that breaks a rule is raised."""
    seen = Counter()
    for seed in seeds:
        try:
            seen.update(Scenario(seed, trace).play())
        except Exception as error:
            raise SeedFailed(seed, error) from error
    return seen


@contextmanager
def quickly():
    """Most of a seed's time would go on validating and serialising, which no interleaving affects.

    So writes use the readers' validator and serialiser, on the same schema, and equal bytes are parsed once.
    """

    def problems(record):
        return list(field_problems(record)) if fast_check()(record) else record_problems(record)

    with ExitStack() as stack:
        for module, name, replacement in [
            (state, "record_problems", problems),
            (state, "canonical", lambda document: orjson.dumps(document, option=orjson.OPT_SORT_KEYS)),
            (chain, "load_record", lru_cache(256)(chain.load_record)),
            (layout, "read_admission", lru_cache(256)(layout.read_admission)),
            (layout, "read_marker", _remembering(layout.read_marker)),
            (logging.getLogger("ledger_action"), "disabled", True),
        ]:
            stack.enter_context(mock.patch.object(module, name, replacement))
        yield


def _remembering(read_marker):
    by_items = lru_cache(4)(lambda items: read_marker(dict(items)))
    return lambda files: by_items(tuple(files.items()))
