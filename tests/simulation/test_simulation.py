import subprocess
import sys
from pathlib import Path

import pytest

from ledger_action.ledger import reconciling
from ledger_action.runtime import Runtime
from tests.simulation.seeds import SeedFailed, play, quickly


def test_no_seed_breaks_the_promise_and_the_seeds_reach_every_outcome():
    with quickly():
        seen = play(range(600))
    expected = {
        "once": "claimed done killed effect_failed still_in_progress submission_unknown cannot_claim",
        "claim_and_confirm": "claimed done killed in_progress not_owner submission_unknown",
        "recover": "adopted closed needs_person",
        "operate": "submitted definite_failure retry cancelled",
        "watch": "appended",
    }
    assert {(step, each) for step, endings in expected.items() for each in endings.split()} <= seen.keys()


def test_a_seed_plays_the_same_every_time_and_with_the_real_validator():
    quick, real = [], []
    with quickly():
        play(range(20), quick.append)
    play(range(20), real.append)
    assert quick
    assert quick == real


@pytest.mark.parametrize(
    ("owner", "rule", "without", "broken"),
    [
        (Runtime, "nonce", lambda self: "0" * 16, "claimed twice"),
        (reconciling.Owners, "gone_since", lambda self, run: self._session.runtime.now(), "two effects"),
        (reconciling, "_seconds_to_settle", lambda *_: 0, "two effects"),
    ],
    ids=["the nonce", "the owner-gone rule", "settle"],
)
def test_it_catches_the_removal_of(monkeypatch, owner, rule, without, broken):
    monkeypatch.setattr(owner, rule, without)
    with quickly(), pytest.raises(SeedFailed, match=rf"Seed (\d+) failed: .*{broken}.*\n.*--first \1 "):
        play(range(1000))


def test_it_runs_as_a_command():
    command = [sys.executable, "-m", "tests.simulation", "--first", "7", "--seeds", "3"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
    assert "3 seeds passed" in done.stdout
