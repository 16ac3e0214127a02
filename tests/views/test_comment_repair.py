"""`recover` mends status comments, knowing nothing but the ledger."""

import pytest

from ledger_action import NeedsRecovery
from tests.standin import faults
from tests.views.scenes import KEY, fresh, labels, shown


def without_comments(github, repo):
    return fresh(github, repo, token=github.token(contents="write", issues="read"))


def recover(github, repo, **options):
    try:
        return fresh(github, repo, run=900, runner="other").recover(**options)
    except NeedsRecovery as error:
        return error.result


def test_the_issue_is_recorded_once_and_changes_nothing_else(github, repo, issue):
    ledger = fresh(github, repo)
    ledger.append(key="plain", note="hello")
    ledger.append(key=KEY, note="hello", comment=7)
    ledger.append(key=KEY, state="previewed", comment=7)
    reasons = [record["routing"]["selection_reason"] for record in ledger.log(key=KEY).records]
    assert reasons == [["note: hello", "comment: octo-org/widgets#7"], []]
    assert ledger.status(key=KEY).routing == ledger.status(key="plain").routing
    assert fresh(github, repo, attempt=2).append(key=KEY, note="hello", comment=7).outcome == "replayed"


def test_a_record_with_no_room_for_it_is_still_written(github, repo, issue):
    routing = {"selection_reason": [f"reason {number}" for number in range(64)]}
    assert fresh(github, repo).append(key=KEY, routing=routing, comment=7).comment_url


def test_a_missing_comment_is_posted_once(github, repo, issue):
    claim = without_comments(github, repo).claim(KEY, comment=7)
    repo.set_run(100, 1, "in_progress")
    assert issue.comments == []
    assert (recover(github, repo).commented, shown(issue)) == ([claim.run_id], [1])
    github.log.clear()
    assert (recover(github, repo).commented, github.requests("write")) == ([], [])


def test_a_dead_owner_is_shown_and_a_reader_who_cannot_tell_does_not_undo_that(github, repo, issue):
    fresh(github, repo).claim(KEY, comment=7)
    repo.set_run(100, 1, "completed")
    assert recover(github, repo).needs_person == 1
    assert fresh(github, repo, run=101).status(key=KEY, comment=7).attention is None
    assert "outcome unknown" in issue.comments[0].body


def test_what_a_lookup_settled_is_shown(github, repo, issue):
    fresh(github, repo).claim(KEY, comment=7)
    repo.set_run(100, 1, "completed")
    assert recover(github, repo, key=KEY, lookup=lambda dispatch: "s-1").adopted
    assert shown(issue) == [2]


@pytest.mark.parametrize("checkpoint", [False, True])
def test_the_stale_comment_of_a_finished_run(github, repo, tmp_path, checkpoint):
    pull, options = repo.add_pull(8, "ann"), {"checkpoint": tmp_path / "seen"} if checkpoint else {}
    fresh(github, repo).append(key=KEY, comment=8)
    recover(github, repo, **options)
    fresh(github, repo).append(key=KEY, state="cancelled")
    assert shown(pull) == [1]
    recover(github, repo, **options)
    assert shown(pull) == [2]


def test_requests_do_not_grow_with_finished_runs(github, repo):
    def finish(numbers):
        for number in numbers:
            repo.add_issue(number, "ann")
            fresh(github, repo).append(key=f"k{number}", state="proposed,cancelled", comment=number)
        github.log.clear()
        assert recover(github, repo).commented == []
        return len(github.requests("api"))

    fresh(github, repo).append(key="no comment")
    without = finish([])
    assert not any("omment" in str(request.json) for request in github.requests("graphql")), labels(github)
    assert finish([1, 2]) == finish(range(3, 56)) == without + 1


def test_a_long_thread_is_read_once_for_all_its_runs(github, repo, issue):
    fresh(github, repo).append(
        *({"key": f"k{n}", "state": "proposed,cancelled"} for n in range(4)), comment=7
    )
    for number in range(60):
        issue.comment(f"chat {number}")
    github.log.clear()
    assert recover(github, repo).commented == []
    assert len(github.requests("api")) == 3  # the head, the newest comments, and all of them


def test_one_bad_issue_does_not_stop_the_others(github, repo, issue):
    ledger = without_comments(github, repo)
    repo.add_issue(5, "ann").locked = True
    for number in (5, 6, 7):
        ledger.append(key=f"k{number}", comment=number)
    result = recover(github, repo)
    assert (shown(issue), len(result.commented), bool(result.comment_error)) == ([1], 1, True)


def test_an_outage_of_comments_does_not_fail_recovery(github, repo, issue):
    without_comments(github, repo).append(key=KEY, comment=7)
    github.inject(
        faults.fail("502"),
        on=lambda request: request.kind == "read" and "Glance" in str(request.json),
        times=None,
    )
    assert fresh(github, repo).recover().comment_error


def test_a_dry_run_a_filter_and_another_repository_leave_it_alone(github, repo, issue):
    without_comments(github, repo).append(key=KEY, comment=7)
    recover(github, repo, dry_run=True)
    recover(github, repo, key_prefix="other/")
    elsewhere = github.create_repo("octo-org/elsewhere")
    namesake = elsewhere.add_issue(7, "ann")
    fresh(github, elsewhere, options={"repo": repo.name}).recover()
    assert issue.comments == namesake.comments == []


def test_it_follows_a_renamed_repository(github, repo, issue):
    without_comments(github, repo).append(key=KEY, comment=7)
    repo.rename("octo-org/gadgets")
    recover(github, repo)
    assert shown(issue) == [1]


def test_with_a_number_the_runs_that_need_attention_are_shown_there(github, repo, issue):
    fresh(github, repo).claim(KEY)
    fresh(github, repo).append(key="healthy")
    repo.set_run(100, 1, "completed")
    recover(github, repo, comment=7)
    assert [KEY in comment.body for comment in issue.comments] == [True]
