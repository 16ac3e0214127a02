"""Kill the caller before and after every request and the effect, and then its successor too."""

import itertools
import signal
import subprocess
from contextlib import suppress

import pytest

from ledger_action import LedgerError
from tests.dispatch.scenes import KEY
from tests.simulation.seeds import quickly
from tests.simulation.world import Killed, World
from tests.standin import faults
from tests.support import CLI, job, open_ledger

SUCCESSORS = {"a re-run": lambda n: {"attempt": n}, "a new run": lambda n: {"run": 99 + n}}


def play(deaths, successor, with_lookup):
    """Each caller dies at its step in `deaths`, if it gets there. Returns the world and the last caller."""
    world = World()
    world.provider.lag = 50
    for number, dies_at in enumerate(deaths, 1):
        place = {"run": 100, "attempt": 1} | successor(number)
        caller = world.step(**place, runner=f"runner-{number}", dies_at=dies_at)
        caller.result = None
        with suppress(Killed, LedgerError):
            caller.result = caller.once(KEY, caller.effect, lookup=caller.lookup if with_lookup else None)
        world.end(**place)
    world.timeline.finish()
    return world, caller


def deaths_after(earlier, *setting):
    """Every step at which the caller that follows the `earlier` deaths can die."""
    return range(len(play([*earlier, None], *setting)[1].steps))


@pytest.mark.parametrize("with_lookup", [True, False], ids=["lookup", "no lookup"])
@pytest.mark.parametrize("successor", SUCCESSORS.values(), ids=SUCCESSORS)
def test_every_pair_of_deaths(successor, with_lookup):
    setting, endings = (successor, with_lookup), []
    with quickly():
        for first in deaths_after([], *setting):
            for second in deaths_after([first], *setting):
                world, survivor = play([first, second, None], *setting)
                effects, (run,) = [each.id for each in world.provider.jobs], world.runs()
                assert run.problem is None
                if survivor.result:
                    assert effects == [survivor.result.external_run_id], (first, second)
                else:
                    assert run.attempt.unsettled, (first, second)
                endings.append((len(effects), bool(survivor.result)))
    assert len(endings) > 100
    assert set(endings) == ({(1, True)} if with_lookup else {(1, True), (1, False), (0, False)})


EFFECT = 'echo "$LEDGER_ATTEMPT" >> effects; echo external-run-id=job-1 >> "$LEDGER_OUTPUT"'
LOOKUP = """
exec > "$LEDGER_OUTPUT"
if [ -s effects ]; then echo found=true; echo external-run-id=job-1; else echo found=false; fi
"""


@pytest.mark.parametrize(("when", "what"), list(itertools.product(["before", "after"], [1, "effect", 2])))
def test_sigkill_around_each_write_and_the_effect(github, repo, tmp_path, monkeypatch, when, what):
    monkeypatch.chdir(tmp_path)
    script, callers = EFFECT, []
    if what == "effect":
        script = "kill -KILL $PPID" if when == "before" else f"{EFFECT}; kill -KILL $PPID"
    else:
        # A request that is cut off before it takes effect is one that never arrives.
        github.inject(faults.hook(after=lambda request: callers[0].kill()), on="mutation", nth=what)
        github.inject(faults.fail("drop", landed=when == "after"), on="mutation", nth=what)
    for name, value in (github.env(repo) | job()).items():
        monkeypatch.setenv(name, value)
    callers.append(subprocess.Popen([*CLI, "once", "--key", KEY, "--run", script]))
    assert callers[0].wait() == -signal.SIGKILL

    result = open_ledger(job(attempt=2)).once(KEY, EFFECT, lookup=LOOKUP)

    assert (result.done, result.external_run_id) == (True, "job-1")
    assert (tmp_path / "effects").read_text().split() == [str(result.attempt)]
