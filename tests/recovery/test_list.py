import json

import pytest

from ledger_action.ledger.listing import listing_of
from tests.dispatch.scenes import (
    HOUR,
    KEY,
    attempted,
    commit,
    junk_record,
    lone_admission,
    refusal,
    times_out,
)
from tests.simulation.seeds import quickly
from tests.support import action, cli


@pytest.fixture
def ledger(world, plant, step, clock):
    """Six runs, an hour apart."""
    candidate = {
        "state": "dispatched candidate_observed",
        "candidate_reference": {"digest": "sha256:" + "c" * 64},
    }
    for write in (
        lambda: commit(world, lone_admission("reserved")),
        lambda: (world.step().append(key="broken"), commit(world, junk_record("broken"))),
        lambda: world.step().once("mail/sent", lambda dispatch: None, final=True),
        lambda: world.step(actor="Ann").append({"key": "agent/found", "connector": "big", **candidate}),
        lambda: attempted(world.step(), times_out, "agent/unknown"),
        lambda: world.step().append(key="agent/cancelled", state="admitted cancelled"),
    ):
        write()
        world.timeline.sleep(HOUR)
    plant(world)
    clock.now = world.now
    return step(999)


def test_every_run_is_listed_newest_first_and_a_broken_one_hides_none(ledger):
    listing = ledger.list()
    assert [(run.key, run.state) for run in listing.runs] == [
        ("agent/cancelled", "cancelled"),
        ("agent/unknown", "dispatched"),
        ("agent/found", "candidate_observed"),
        ("mail/sent", "dispatched"),
        ("broken", "inconsistent"),
        ("reserved", "reserved"),
    ]
    assert (listing.count, len(listing.matrix["include"]), listing.matrix_cut) == (6, 6, False)
    assert listing.runs == [ledger.status(key=run.key) for run in listing.runs]


def test_filters(ledger):
    for chosen, keys in [
        ({"open": True}, "agent/unknown agent/found broken reserved"),
        ({"state": "cancelled, inconsistent"}, "agent/cancelled broken"),
        ({"plan": "normalize"}, "agent/found"),
        ({"key_prefix": "agent/", "open": True}, "agent/unknown agent/found"),
        ({"connector": "big"}, "agent/found"),
        ({"actor": "ann"}, "agent/found"),
        ({"candidate": "CCCC"}, "agent/found"),
        ({"older_than": 2.5 * HOUR, "newer_than": 4.5 * HOUR}, "agent/found mail/sent"),
        ({"key_prefix": "nobody/"}, ""),
    ]:
        assert [run.key for run in ledger.list(**chosen).runs] == keys.split(), chosen
    refusal("invalid_option", ledger.list, state="finished")


def test_list_status_and_log_exit_0_whatever_the_state(github, repo, ledger):
    for arguments in (["list"], ["status", "--key", "broken"], ["log", "--key", "agent/unknown"]):
        assert cli(*arguments, "--json", env=github.env(repo)).status == 0


def test_a_ledger_that_does_not_exist_has_no_runs_and_is_not_created(repo, step):
    assert (step().list().count, step().recover().count, repo.branches()) == (0, 0, ["main"])


def test_requests_do_not_grow_with_finished_runs(github, world, plant, step):
    def cost():
        plant(world)
        github.log.clear()
        refusal("needs_person", step(999).recover)
        listed = step(999).list().count
        return listed, [request.label for request in github.log]

    attempted(world.step(), times_out)
    few = cost()
    with quickly():
        for number in range(300):
            world.step(number + 1).once(f"mail/{number}", lambda dispatch: None, final=True)
    assert cost() == (301, few[1])
    assert len(github.requests("api")) == 2
    assert not any(github.default_token in request.path for request in github.log)


@pytest.mark.parametrize(("runs", "jobs", "cut"), [(0, 0, False), (256, 256, False), (257, 256, True)])
def test_the_matrix_holds_256_jobs_and_says_when_it_was_cut(world, runs, jobs, cut):
    listing = listing_of([world.step().claim(KEY).status] * runs, None)
    assert (listing.count, len(listing.matrix["include"]), listing.matrix_cut) == (runs, jobs, cut)


def test_a_matrix_of_long_keys_is_cut_to_fit_in_an_output(github, repo, world, plant, tmp_path):
    with quickly():
        for number in range(100):
            attempted(world.step(), times_out, "🙂" * 230 + str(number))
    plant(world)
    ran = action(tmp_path, {"command": "recover"}, github.env(repo))

    assert (ran.status, ran.outputs["count"], ran.outputs["matrix-cut"]) == (3, "100", "true")
    assert 50 < len(json.loads(ran.outputs["matrix"])["include"]) < 100
    assert sum(len(value.encode("utf-16")) for value in ran.outputs.values()) < 1_000_000
