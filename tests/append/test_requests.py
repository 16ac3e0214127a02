"""What an append costs."""

import pytest

from tests.records.samples import chain, record
from tests.storage.places import kinds, plant
from tests.support import Clock, open_ledger

WRITE = ["read", "mutation"]


def test_an_append_costs_the_same_whatever_the_size_of_the_ledger(github, repo):
    downloaded = []
    for name, runs in (("small", 1), ("large", 1200)):
        plant(repo, record(name), *(record(str(number)) for number in range(runs)))
        open_ledger(github.env(repo)).append(record(name, "previewed", after=record(name)))
        downloaded.append(sum(request.down for request in github.log))
        assert kinds(github) == WRITE
    assert downloaded[0] == downloaded[1]


@pytest.mark.parametrize("length", [0, 1, 10, 150])
def test_two_requests_whatever_the_length_of_the_run_and_one_for_a_replay(github, repo, length):
    *stored, new = chain(length=length + 1)
    plant(repo, *stored)
    assert open_ledger(github.env(repo)).append(new).outcome == "appended"
    assert kinds(github) == WRITE
    assert open_ledger(github.env(repo)).append(new).outcome == "replayed"
    assert kinds(github) == ["read"]


def test_a_draft_costs_two_and_a_third_for_a_run_that_another_writer_opened(github, repo):
    plant(repo, record())
    for state in ("proposed", "previewed"):
        open_ledger(github.env(repo)).append(key="ours", state=state)
        assert kinds(github) == WRITE
    open_ledger(github.env(repo)).append(key="key-a", state="previewed")
    assert kinds(github) == ["read", *WRITE]


def test_a_new_branch_costs_four_more(github, repo):
    open_ledger(github.env(repo)).append(record())
    assert kinds(github) == ["read", *["rest"] * 4, "mutation"]


@pytest.mark.parametrize("documents", [chain(length=11), [{"key": "k"}] * 11], ids=["records", "drafts"])
def test_one_request_a_record_once_the_head_is_known(github, repo, documents):
    plant(repo)
    ledger = open_ledger(github.env(repo))
    assert [ledger.append(each).sequence for each in documents] == list(range(1, 12))
    assert kinds(github) == ["read", *["mutation"] * 11]


def test_a_known_head_is_given_up_once_others_write_or_time_passes(github, repo):
    plant(repo)
    ledger = open_ledger(github.env(repo), clock := Clock())
    ledger.append(key="k")
    costs = []
    for name in "ab":
        plant(repo, record(name))
        github.log.clear()
        ledger.append(key="k")
        costs.append(kinds(github))
    assert costs == [["mutation", *WRITE], WRITE]
    ledger.append(key="k")
    clock.sleep(60)
    ledger.append(key="k")
    assert kinds(github) == WRITE * 2


def test_no_answer_rests_on_a_remembered_head(github, repo):
    first, second, third = chain()
    ledger = open_ledger(github.env(repo))
    ledger.append(first)
    plant(repo, second)
    assert ledger.append(third).outcome == "appended"


def test_ledgers_in_one_repository_never_block_each_other(github, repo):
    ledgers = [open_ledger(github.env(repo), branch=name) for name in ("one", "two")]
    for ledger in ledgers:
        ledger.append(key="k")
    github.log.clear()
    assert [ledger.append(key="k").sequence for ledger in ledgers * 2] == [2, 2, 3, 3]
    assert kinds(github) == ["mutation"] * 4
