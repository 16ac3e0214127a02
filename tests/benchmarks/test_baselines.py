"""The baselines make the requests that the things they stand for were seen to make."""

from contextlib import closing

import pytest

from benchmarks import crowds, idkmesh, ledgers, workloads
from benchmarks.cloning import Clone
from tests.standin import Quota
from tests.support import open_ledger

CHAIN = workloads.records(11)


@pytest.fixture
def spent(github, repo, tmp_path):
    """The requests, and the writes among them, of one call."""
    ledgers.install(repo, 0, cache=tmp_path / "ledgers")

    def by(call, *arguments):
        github.log.clear()
        call(*arguments)
        return len(github.log), len(github.requests("write"))

    return by


@pytest.fixture
def store(github, repo):
    with closing(idkmesh.Store(github.env(repo))) as store:
        yield store


def test_each_step_of_idkmeshs_protocol(store, spent):
    assert spent(store.admit, CHAIN[0]) == (20, 8)
    assert spent(store.admit, CHAIN[0]) == (15, 0)
    assert [spent(store.append, record) for record in CHAIN[1:10]] == [(n, 4) for n in range(9, 18)]
    assert spent(store.read_run, CHAIN[0]["run_id"]) == (14, 0)


@pytest.mark.parametrize(("length", "cost"), [(3, (39, 16)), (11, (155, 48))])
def test_a_whole_run_by_idkmeshs_protocol_is_a_sound_ledger(github, repo, store, spent, length, cost):
    assert spent(store.write_run, *CHAIN[:length]) == cost
    found = open_ledger(github.env(repo)).verify()
    assert (found.ok, found.records) == (True, length)


@pytest.mark.parametrize(("token_in_url", "requests"), [(True, 7), (False, 5)])
def test_clone_commit_and_push(github, repo, spent, tmp_path, token_in_url, requests):
    def loop():
        (tmp_path / "clone").mkdir()
        Clone(github.env(repo), tmp_path / "clone", token_in_url=token_in_url).push(
            workloads.files_of(*CHAIN)
        )

    assert spent(loop) == (requests, 1)
    assert open_ledger(github.env(repo)).verify().records == len(CHAIN)


def test_most_of_a_crowd_of_idkmeshs_writers_give_up(tmp_path):
    assert crowds.simulate(tmp_path, 12, crowds.by_idkmesh).landed <= idkmesh.TRIES


def test_a_crowd_of_ours_lands_on_a_quota_that_allows_few_lost_races(tmp_path):
    tight = Quota(writes_per_minute=16, writes_per_hour=48)
    assert crowds.simulate(tmp_path, 16, crowds.by_us, quota=tight).landed == 16
