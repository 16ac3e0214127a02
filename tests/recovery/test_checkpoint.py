"""A `recover` with a checkpoint reads only what changed, and answers as a full scan does."""

import json
import random
from contextlib import suppress

import pytest

from ledger_action import LedgerError, NeedsRecovery
from tests.dispatch.scenes import (
    HOUR,
    KEY,
    attempted,
    busy,
    commit,
    junk_record,
    lone_admission,
    refusal,
    times_out,
)
from tests.simulation.seeds import quickly
from tests.standin import faults
from tests.support import BRANCH, open_ledger


@pytest.fixture
def checkpoint(tmp_path):
    return tmp_path / "cache" / "checkpoint.json"


def recovered(ledger, **options):
    try:
        return ledger.recover(**options)
    except NeedsRecovery as error:
        return error.result


def finish_many(world, count):
    with quickly():
        for number in range(count):
            world.step().once(f"mail/{number}", lambda dispatch: None, final=True)


def happen(world, chance):
    """Something happens to one of a few runs. Much of it is refused, which is as good."""
    key, step = f"run/{chance.randrange(7)}", world.step(chance.randint(100, 102))
    verdict = {"key": key, "attempt": chance.choice([1, 1, 2]), "reason": "r", "owner_gone": True}
    events = [
        lambda: step.claim(key, final=True),
        lambda: step.once(key, chance.choice([busy, times_out, lambda _: None]), final=True, wait=0),
        lambda: step.append(key=key, state="attempt_failed", retryable=True),
        lambda: step.resolve(as_=chance.choice(["submitted", "not-submitted", "retry"]), **verdict),
        lambda: step.resolve(as_="cancel", **verdict),
        lambda: commit(world, lone_admission(key, f"theirs/{key}")),
        lambda: commit(world, junk_record(key, chance.choice([1, 9]))),
        lambda: step.widen(yes=True),
    ]
    with suppress(LedgerError, AssertionError):  # the second is the store's refusal to overwrite
        chance.choices(events, [3, 8, 3, 8, 1, 2, 0.5, 0.5])[0]()


@pytest.mark.parametrize("seed", range(5))
def test_the_answer_is_that_of_a_full_scan(github, world, plant, step, clock, checkpoint, seed):
    chance, fetched = random.Random(seed), []
    finish_many(world, 1)
    for _ in range(8):
        for _ in range(chance.randrange(10)):
            happen(world, chance)
        plant(world)
        world.timeline.sleep(chance.choice([1, 10]) * HOUR)
        clock.now = world.now
        github.log.clear()
        quick = recovered(step(999), checkpoint=checkpoint)
        fetched.append(bool(github.requests("git")))
        checkpoint.with_name("full").unlink(missing_ok=True)
        assert quick == recovered(step(999), checkpoint=checkpoint.with_name("full"))
        saved, full = (json.loads(path.read_text()) for path in (checkpoint, checkpoint.with_name("full")))
        assert (saved["commit"], len(saved["folders"])) == (full["commit"], len(full["folders"]))
    assert fetched == [True, *[False] * 7]
    assert quick.count


@pytest.fixture
def watched(world, plant, step, checkpoint):
    """One run needs a person, and the checkpoint knows."""
    attempted(world.step(), times_out)
    plant(world)
    assert recovered(step(), checkpoint=checkpoint).count == 1


def test_a_quiet_ledger_costs_two_small_requests_whatever_its_size(
    github, world, plant, step, checkpoint, watched
):
    def cost():
        github.log.clear()
        assert recovered(step(), checkpoint=checkpoint).count == 1
        return [request.kind for request in github.log], sum(request.down for request in github.log)

    _, small = cost()
    finish_many(world, 200)
    plant(world)
    assert "git" in cost()[0]  # more changed than a comparison shows
    assert cost() == (["rest", "read"], pytest.approx(small, rel=0.1))


def test_hundreds_of_open_runs_are_read_in_a_few_requests(github, world, plant, step, checkpoint):
    with quickly():
        for number in range(300):
            attempted(world.step(), busy, f"job/{number}")
    plant(world)
    recovered(step(), checkpoint=checkpoint)
    github.log.clear()
    assert recovered(step(), checkpoint=checkpoint).count == 300
    assert len(github.log) == len(github.requests("api")) < 12


def test_a_finished_run_that_reopens_is_noticed(world, plant, step, checkpoint, watched):
    finish_many(world, 1)
    plant(world)
    assert recovered(step(), checkpoint=checkpoint).count == 1
    step().append(key="mail/0", state="attempt_failed")
    assert recovered(step(), checkpoint=checkpoint).count == 2


def test_what_a_stale_comparison_misses_is_read_next_time(github, step, checkpoint, watched):
    attempted(step(), times_out, "later")
    github.inject(faults.stale(2), on="/compare/")
    assert [recovered(step(), checkpoint=checkpoint).count for _ in range(2)] == [1, 2]


def test_an_edited_or_rewound_branch_is_read_whole(repo, world, plant, step, checkpoint, watched):
    before = repo.head(BRANCH)
    finish_many(world, 1)
    plant(world)
    recovered(step(), checkpoint=checkpoint)
    repo.commit(BRANCH, junk_record("mail/0"), "Edit a record")
    assert recovered(step(), checkpoint=checkpoint).count == 2
    repo.force_push(BRANCH, before)
    assert recovered(step(), checkpoint=checkpoint).count == 1


def test_a_filter_does_not_narrow_what_is_remembered(step, checkpoint, watched):
    assert recovered(step(), checkpoint=checkpoint, key_prefix="other/").count == 0
    assert recovered(step(), checkpoint=checkpoint).count == 1


def test_a_damaged_checkpoint_is_replaced(step, checkpoint, watched):
    good = checkpoint.read_text()
    for damaged in (
        "",
        good[:-20],
        good.replace("runs/", "../"),
        good.replace('"commit": "', '"commit": "x'),
    ):
        checkpoint.write_text(damaged)
        assert (recovered(step(), checkpoint=checkpoint).count, checkpoint.read_text()) == (1, good)


def test_some_other_file_is_not_overwritten(step, tmp_path):
    (tmp_path / "notes").write_text("mine")
    refusal("bad_checkpoint", step().recover, checkpoint=tmp_path / "notes")
    refusal("bad_checkpoint", step().recover, checkpoint=tmp_path)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_local_ledger_takes_a_checkpoint_too(tmp_path, checkpoint):
    ledger = open_ledger({}, local=tmp_path / "ledger")
    for key in (KEY, "later"):
        attempted(ledger, times_out, key)
        assert recovered(ledger, checkpoint=checkpoint) == recovered(ledger)


def test_widen_is_advised_as_the_directory_fills(step, checkpoint, watched):
    checkpoint.write_text(json.dumps(json.loads(checkpoint.read_text()) | {"width": 2399}))
    assert recovered(step(), checkpoint=checkpoint).advice is None
    step().append(key="one more")
    assert "widen" in recovered(step(), checkpoint=checkpoint).advice
    step().widen(yes=True)
    assert recovered(step(), checkpoint=checkpoint).advice is None
