"""The backoff by itself, in simulated time: a read takes 0.1 s, and a write is judged after 0.4 s."""

import heapq
import random
from statistics import mean

import pytest

from ledger_action.storage.backoff import Backoff


def crowd(writers, seed, refusal_share=1.0, burst_delay=0.0):
    """Everybody starts at once. Returns the turns that it took for each, and the reads and writes of each."""
    chance, history, spent = random.Random(seed), ["root"], {"reads": 0, "writes": 0}

    def writer():
        backoff, now = Backoff(chance, 0), 0
        while True:
            wanted = backoff.recent_wanted(now)
            now = yield chance.uniform(0.1, 0.13)
            spent["reads"] += 1
            head = history[-1]
            backoff.saw(head, history[::-1][:wanted], now)
            if not backoff.should_pass():
                now = yield (seconds := chance.uniform(0.4, 0.44) + burst_delay * (now < 1))
                spent["writes"] += 1
                if history[-1] == head:
                    history.append(str(len(history)))
                    return
                backoff.lost(seconds * refusal_share)
            now = yield backoff.pause(now)

    waiting = sorted(
        (next(each), number, each) for number, each in enumerate(writer() for _ in range(writers))
    )
    while waiting:
        now, number, each = heapq.heappop(waiting)
        try:
            heapq.heappush(waiting, (now + each.send(now), number, each))
        except StopIteration:
            continue
    assert len(history) == writers + 1
    return now / 0.535 / writers, spent["reads"] / writers, spent["writes"] / writers


@pytest.mark.parametrize("writers", [24, 64, 100, 256])
def test_writes_for_each_do_not_grow_with_the_crowd(writers):
    turns, _, writes = map(mean, zip(*(crowd(writers, seed) for seed in range(8)), strict=True))
    assert writes < 5
    assert turns < 1.55


def test_a_slow_first_write_does_not_slow_the_rest():
    assert mean(crowd(64, seed, burst_delay=0.4)[0] for seed in range(8)) < 1.7


def test_a_writer_that_never_lost_asks_for_no_history_and_never_passes():
    backoff = Backoff(random.Random(0), 0)
    backoff.saw("a", (), 1)
    backoff.saw("b", (), 2)
    assert (backoff.recent_wanted(3), backoff.should_pass()) == (0, False)


def test_quick_refusals_cost_writes_but_everybody_lands():
    assert crowd(64, seed=1, refusal_share=0.4)[2] < 15


def test_after_a_rate_limit_a_crowd_spreads_out_and_newcomers_most():
    def pauses(losses):
        for seed in range(200):
            backoff = Backoff(random.Random(seed), 0)
            for _ in range(losses):
                backoff.lost(0.4)
            backoff.throttled(60, time_left=540)
            backoff.saw("a", (), 60)  # nothing landed meanwhile, which must not pass for a small crowd
            assert backoff.should_pass()
            yield backoff.pause(60)
            assert not backoff.should_pass()

    assert mean(pauses(losses=1)) == pytest.approx(30, rel=0.15)
    assert mean(pauses(losses=0)) == pytest.approx(120, rel=0.15)
