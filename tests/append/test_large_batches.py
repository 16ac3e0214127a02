"""A batch that is too large for one commit."""

import json
from collections import Counter

import pytest

from ledger_action.ledger import appending
from tests.records.samples import chain, changed, files_of, record
from tests.standin import faults
from tests.storage.places import kinds, plant, refusal
from tests.support import BRANCH, job, open_ledger

RUNS = [chain(name, 3) for name in "abcde"]
BATCH = [each for records in zip(*RUNS, strict=True) for each in records]  # the runs take turns


@pytest.fixture
def small_commits(monkeypatch):
    """Two runs of three records and an admission fit."""
    monkeypatch.setattr(appending, "FILES_PER_COMMIT", 10)


def run_lengths(repo, revision=BRANCH):
    stored = (
        json.loads(content) for path, content in repo.files(revision).items() if path.startswith("runs/")
    )
    return sorted(Counter(each["run_id"] for each in stored).values())


def test_two_hundred_files_are_one_commit_and_more_are_cut(github, repo):
    plant(repo)
    open_ledger(github.env(repo)).append(record(f"a{number}") for number in range(100))
    assert kinds(github) == ["read", "mutation"]
    open_ledger(github.env(repo)).append(record(f"b{number}") for number in range(101))
    assert kinds(github) == ["read", "mutation", "mutation"]
    assert len(run_lengths(repo)) == 201


@pytest.mark.usefixtures("small_commits")
class TestCutBatches:
    def test_the_cuts_fall_between_runs(self, place, repo):
        appended = place().append(BATCH)
        assert [run_lengths(repo, each.oid) for each in repo.commits(BRANCH)] == [
            [3] * 5,
            [3] * 4,
            [3] * 2,
            [],
        ]
        assert [(each.run_id, each.sequence) for each in appended.records] == [
            (each["run_id"], each["ledger_sequence"]) for each in BATCH
        ]
        assert (appended.commit, repo.files(BRANCH)) == (repo.head(BRANCH), files_of(*BATCH))

    def test_a_run_is_cut_only_if_it_fills_a_commit_by_itself(self, place, repo):
        place().append(records := chain(length=25))
        assert (len(repo.commits(BRANCH)), repo.files(BRANCH)) == (4, files_of(*records))

    def test_bytes_fill_a_commit_too(self, place, repo, monkeypatch):
        monkeypatch.setattr(appending, "_BYTES_PER_COMMIT", 2000)
        place().append(record("a"), record("b"))
        assert len(repo.commits(BRANCH)) == 3

    def test_a_bad_last_record_stops_the_first_commit(self, place, repo):
        batch = [*BATCH[:-1], changed(BATCH[-1], {"/event/state": "proposed"})]
        assert refusal(place().append, batch).code == "illegal_transition"
        assert repo.branches() == ["main"]

    def test_after_a_fault_it_reports_what_landed_and_can_be_run_again(self, github, repo):
        github.inject(faults.rate_limit(seconds=3600), "mutation", nth=3)
        twin = changed(record("twin"), {"/idempotency": BATCH[-1]["idempotency"]})
        batch = [*BATCH, BATCH[-1], twin]  # a replay and a duplicate of a run that does not land
        error = refusal(open_ledger(github.env(repo)).append, batch)
        assert (error.code, error.result.commit) == ("rate_limited", repo.head(BRANCH))
        assert "after 12 records" in error.message
        assert {each.run_id for each in error.result.records} == {"run-a", "run-b", "run-c", "run-d"}

        again = open_ledger(github.env(repo)).append(batch)
        assert Counter(each.outcome for each in again.records) == {
            "replayed": 13,
            "appended": 3,
            "duplicate": 1,
        }
        assert repo.files(BRANCH) == files_of(*BATCH)

    def test_another_writer_stops_it_only_by_a_real_conflict(self, github, repo):
        theirs = record("e", "cancelled")
        for nth, written in ((2, record("bystander")), (4, theirs)):
            github.inject(faults.hook(before=lambda _, each=written: plant(repo, each)), "mutation", nth=nth)
        error = refusal(open_ledger(github.env(repo)).append, BATCH)
        assert (error.code, len(error.result.records)) == ("duplicate_record_id", 12)
        assert run_lengths(repo) == [1, 1, 3, 3, 3, 3]

    def test_every_link_names_a_commit_that_has_the_file(self, github, repo):
        for each in open_ledger(github.env(repo)).append(BATCH, BATCH[-1]).records:
            assert repo.read(*each.url.partition("/blob/")[2].split("/", 1))

    def test_a_rerun_finishes_a_batch_of_identical_drafts(self, github, repo):
        drafts = [{"key": "k", "note": "tick"}] * 35
        github.inject(faults.rate_limit(seconds=3600), "mutation", nth=2)
        assert refusal(open_ledger(github.env(repo) | job()).append, drafts).code == "rate_limited"
        again = open_ledger(github.env(repo) | job(attempt=2)).append(drafts)
        assert [each.sequence for each in again.records] == list(range(1, 36))
        assert Counter(each.outcome for each in again.records) == {"replayed": 9, "appended": 26}
