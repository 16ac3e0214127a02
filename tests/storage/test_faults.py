"""Whatever happens to a request, a record lands once, and its writer knows that it was the one."""

import logging

import pytest

from tests.records.samples import chain, files_of, record
from tests.standin import faults
from tests.standin.graph_commit import RACES
from tests.standin.limits import HTTP_RATE_LIMITS, RATE_LIMITS
from tests.storage.places import kinds, plant, refusal
from tests.support import BRANCH, Clock, open_ledger

FIRST, SECOND, THIRD = chain()
OTHER = record("other")
FIRST_APPEND = ["read", "rest", "rest", "rest", "rest", "mutation"]


@pytest.fixture
def clock(github):
    clock = Clock()
    github.now = lambda: clock.now
    return clock


@pytest.fixture
def ledger(github, repo, clock):
    return open_ledger(github.env(repo), clock)


def records_in(repo):
    return sum(path.startswith("runs/") for path in repo.files(BRANCH))


def rival(repo, *records):
    """Another writer gets in just ahead of the request."""
    return faults.hook(before=lambda request: plant(repo, *records))


@pytest.mark.parametrize("landed", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("nth", range(1, len(FIRST_APPEND) + 1))
def test_each_request_of_a_first_append_fails_in_each_way(github, nth, landed):
    for shape in faults.FAILURES:
        if shape == "typeless" and FIRST_APPEND[nth - 1] == "rest":
            continue
        repo = github.create_repo(f"octo-org/{shape}")
        github.log.clear()
        injection = github.inject(faults.fail(shape, landed=landed), lambda _: len(github.log) == nth)
        # A draft has no id of its own, so a blind second try would store it twice.
        appended = open_ledger(github.env(repo)).append(key="k", state="proposed")
        assert [request.kind for request in injection.hits] == [FIRST_APPEND[nth - 1]]
        assert (appended.outcome, appended.commit) == ("appended", repo.head(BRANCH)), shape
        assert (records_in(repo), len(repo.commits(BRANCH))) == (1, 2), shape


@pytest.mark.parametrize("landed", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("nth", [1, 2])
def test_each_request_that_follows_up_a_lost_reply_fails_too(github, repo, ledger, nth, landed):
    plant(repo, FIRST)
    github.inject(faults.fail("504", landed=True), "mutation")
    second = github.inject(faults.fail("drop", landed=landed), nth=2 + nth)
    assert ledger.append(key="key-a", note="once").outcome == "appended"
    assert second.hits
    assert records_in(repo) == 2


def test_a_lost_reply_costs_two_reads_and_no_second_write(github, repo, ledger):
    plant(repo, FIRST)
    github.inject(faults.fail("502", landed=True), "mutation")
    github.inject(rival(repo, OTHER), "read", nth=2)
    appended = ledger.append(SECOND)
    assert (appended.outcome, appended.commit) == ("appended", repo.commits(BRANCH)[1].oid)
    assert kinds(github) == ["read", "mutation", "read", "read"]


def test_a_twins_commit_is_not_taken_for_ours(github, repo, ledger):
    plant(repo, FIRST)
    github.inject(faults.fail("502"), "mutation")
    twin = open_ledger(github.env(repo))
    github.inject(faults.hook(before=lambda request: twin.append(SECOND)), "read", nth=2)
    assert ledger.append(SECOND).outcome == "replayed"
    assert repo.files(BRANCH) == files_of(FIRST, SECOND)


@pytest.mark.parametrize("after", range(4))
@pytest.mark.parametrize("crowded", [False, True], ids=["alone", "crowded"])
def test_a_commit_that_lands_late_lands_once(github, repo, ledger, after, crowded):
    plant(repo, FIRST)
    github.inject(faults.late(after=after), "mutation")
    if crowded:
        github.inject(rival(repo, OTHER), "read", nth=2)
    assert ledger.append(key="key-a", note="once").outcome == "appended"
    for _ in range(after):  # let what is still held back arrive
        ledger.status(key="key-a")
    assert records_in(repo) == 2 + crowded


@pytest.mark.parametrize("behind", [1, 2, 3])
def test_old_heads_after_a_lost_reply_do_not_prove_that_it_was_lost(github, repo, ledger, behind):
    plant(repo, FIRST)
    plant(repo, OTHER)
    github.inject(faults.fail("499", landed=True), "mutation")
    github.inject(faults.stale(behind), "read", nth=2, times=4)
    assert ledger.append(key="key-a", note="once").outcome == "appended"
    assert records_in(repo) == 3


@pytest.mark.parametrize("landed", [False, True])
def test_an_outcome_that_cannot_be_learnt_is_said_to_be_unknown(github, repo, ledger, landed):
    plant(repo, FIRST)
    github.inject(faults.fail("504", landed=landed), "mutation")
    github.inject(faults.fail("502"), "read", nth=2, times=None)
    error = refusal(ledger.append, SECOND)
    assert (error.code, error.exit_status) == ("outcome_unknown", 4)
    github.heal()
    assert ledger.append(SECOND).outcome == ("replayed" if landed else "appended")


def test_an_outage_before_any_write_is_plainly_unreachable(github, ledger, clock):
    github.inject(faults.fail("html"), times=None)
    error = refusal(ledger.append, FIRST)
    assert (error.code, error.exit_status) == ("unreachable", 4)
    assert not github.requests("write")
    assert sum(clock.sleeps) < 120


@pytest.mark.parametrize("shape", RACES)
def test_each_shape_of_lost_race_is_retried_as_plain_information(github, repo, ledger, shape, caplog):
    caplog.set_level(logging.INFO, "ledger_action")
    plant(repo, FIRST)
    github.inject(rival(repo, OTHER), "mutation")
    github.inject(faults.race(shape), "mutation")
    assert ledger.append(SECOND).outcome == "appended"
    assert kinds(github).count("mutation") == 2
    assert repo.files(BRANCH) == files_of(FIRST, SECOND, OTHER)
    assert {each.levelname for each in caplog.records} == {"INFO"}


def test_the_loser_decides_again_and_overwrites_nothing(github, repo, ledger):
    plant(repo, FIRST)
    theirs = record("a", "cancelled", after=FIRST)
    github.inject(rival(repo, theirs), "mutation")
    assert refusal(ledger.append, SECOND).code == "duplicate_record_id"
    assert repo.files(BRANCH) == files_of(FIRST, theirs)


def test_a_draft_that_lost_a_race_follows_the_winners_record(github, repo, ledger):
    plant(repo, FIRST)
    github.inject(rival(repo, SECOND), "mutation")
    assert ledger.append(key="key-a", note="later").sequence == 3
    assert ledger.status(key="key-a").state == "previewed"


def test_races_end_at_the_timeout(github, repo, clock):
    plant(repo, FIRST)
    github.inject(faults.race("unknown_head"), times=None)
    began = clock.now
    error = refusal(open_ledger(github.env(repo), clock, timeout=3).append, SECOND)
    assert (error.code, error.exit_status, clock.now - began) == ("timed_out", 4, pytest.approx(3))


def test_a_head_that_lost_is_not_written_on_again(github, repo, ledger):
    plant(repo, FIRST)
    github.inject(rival(repo, OTHER), "mutation")
    stale = github.inject(faults.stale(1), "read", nth=2, times=3)
    ledger.append(SECOND)
    assert len(stale.hits) == 3
    assert kinds(github).count("mutation") == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda ledger: ledger.append(THIRD),
        lambda ledger: ledger.append(key="key-a", state="admitted"),
        lambda ledger: ledger.append(key="key-a", state="admitted", if_state="previewed"),
        lambda ledger: ledger.append(run_id="run-other", state="previewed"),
    ],
    ids=["gap", "transition", "if-state", "unknown run"],
)
def test_what_a_stale_read_lacks_is_looked_for_again(github, repo, ledger, call):
    plant(repo, FIRST)
    plant(repo, SECOND, OTHER)
    github.inject(faults.stale(1), "read", times=2)
    assert call(ledger).outcome == "appended"


def test_a_stale_read_does_not_make_a_replay_a_second_record(github, repo, ledger):
    plant(repo, FIRST)
    head = plant(repo, SECOND)
    github.inject(faults.stale(1), "read")
    assert ledger.append(SECOND).outcome == "replayed"
    assert repo.head(BRANCH) == head


@pytest.mark.parametrize("on", ["read", "mutation", "/git/refs"])
def test_each_shape_of_rate_limit_is_waited_out(github, clock, on):
    for shape in HTTP_RATE_LIMITS if on == "/git/refs" else RATE_LIMITS:
        repo, began = github.create_repo(f"octo-org/{shape}"), clock.now
        injection = github.inject(faults.rate_limit(shape, seconds=90), on)
        assert open_ledger(github.env(repo), clock).append(key="k").outcome == "appended"
        _, _, says_when_it_resets, says_how_long = RATE_LIMITS[shape]
        asked = 90 if says_when_it_resets or says_how_long else 60
        assert injection.hits
        assert asked <= clock.now - began < asked * 5.5, shape  # a crowd must not come back together
        assert records_in(repo) == 1


def test_a_limit_that_names_no_time_is_met_with_doubling_waits(github, repo, clock):
    plant(repo, FIRST)
    github.inject(faults.rate_limit("secondary_403", seconds=1), "read", times=4)
    github.inject(faults.rate_limit("secondary_no_header"), "mutation", times=3)
    open_ledger(github.env(repo), clock, timeout=3600).append(SECOND)
    waits = clock.sleeps[5::2]  # the others spread a crowd's return
    assert waits == [pytest.approx(seconds * 1.05, rel=0.06) for seconds in (60, 120, 240)]


def test_a_limit_that_is_always_just_over_is_not_hammered(github, ledger):
    github.inject(faults.rate_limit("secondary_403", seconds=0), times=None)
    assert refusal(ledger.append, FIRST).code == "rate_limited"
    assert len(github.log) < 40


def test_a_limit_that_outlasts_the_timeout_is_reported_at_once(github, ledger, clock):
    github.inject(faults.rate_limit("rate_limited", seconds=3000))
    error = refusal(ledger.append, FIRST)
    assert (error.code, error.exit_status, clock.sleeps, len(github.log)) == ("rate_limited", 4, [], 1)


@pytest.mark.parametrize("field", ["file", "entries", "object", "ref", "target"])
def test_a_field_that_failed_is_not_taken_for_an_absent_file(github, repo, ledger, field):
    head = plant(repo, FIRST, SECOND)
    injection = github.inject(faults.partial(field), "read", times=3)
    assert refusal(ledger.append, FIRST | {"project_id": "other"}).code == "duplicate_record_id"
    assert injection.hits[0].errors
    assert not github.requests("write")
    assert repo.head(BRANCH) == head


@pytest.mark.parametrize("fault", [faults.partial("text"), faults.entries_with_text()], ids=lambda f: f.name)
def test_text_that_always_fails_is_fetched_another_way(github, repo, ledger, fault):
    plant(repo, FIRST, SECOND)
    github.inject(fault, times=None)
    assert ledger.append(THIRD).outcome == "appended"


@pytest.mark.parametrize("fault", [None, faults.fail("502"), faults.refuse("Not Found", status=404)])
def test_a_record_that_github_cuts_is_fetched_by_itself(github, repo, ledger, fault):
    large = record()
    large["routing"]["ineligible_connectors"] = [{"connection_id": "c", "reasons": ["é" * 256] * 64}] * 17
    plant(repo, large)
    if fault:
        github.inject(fault, "/git/blobs")
    assert ledger.append(record("a", "previewed", after=large)).outcome == "appended"
    assert len(github.requests("/git/blobs")) == 1 + bool(fault)
