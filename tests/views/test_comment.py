"""The status comment: one for a run, edited in place, and never a reason for a call to end otherwise."""

import pytest

from ledger_action import NeedsRecovery, NotSubmitted, Refused, UsageError
from ledger_action.errors import Interrupted
from ledger_action.views import comment as comment_view
from tests.standin import ACTIONS_BOT, faults
from tests.views.scenes import KEY, fresh, labels, shown


def test_one_comment_follows_a_run_across_runners(github, repo, issue):
    claim = fresh(github, repo).claim(KEY, connector="jules", comment=7)
    assert (claim.comment_url, claim.comment_error) == (issue.comments[0].url, None)
    fresh(github, repo).confirm(KEY, attempt=1, outcome="success", external_run_id="s-1", comment=7)
    assert shown(issue) == [2]
    attach = {"candidate_reference": {"pull": 9}}
    result = fresh(github, repo, run=101).append(
        key=KEY, state="candidate_observed", attach=attach, comment=7
    )
    assert (shown(issue), result.comment_url) == ([3], claim.comment_url)
    status = fresh(github, repo).status(key=KEY)
    for part in (
        "candidate_observed",
        "**Attempt:** 1",
        "jules",
        "a" * 40,
        status.evidence[0].url,
        "Normalize",
    ):
        assert part in issue.comments[0].body


def test_requests(github, repo, issue):
    fresh(github, repo).append(key="another")
    github.log.clear()
    fresh(github, repo).append(key=KEY)
    assert len(github.log) == 2
    for requests, call in [
        (1 + 3, lambda ledger: ledger.status(key=KEY, comment=7)),  # look, post, look
        (1 + 1, lambda ledger: ledger.status(key=KEY, comment=7)),  # look
        (
            2 + 4,
            lambda ledger: ledger.append(key=KEY, state="previewed", comment=7),
        ),  # read, look, edit, read
    ]:
        github.log.clear()
        call(fresh(github, repo))
        assert len(github.log) == requests, labels(github)


def test_each_run_of_a_batch_has_its_own(github, repo, issue):
    fresh(github, repo).append({"key": "a"}, {"key": "b", "state": "proposed,previewed"}, comment=7)
    assert shown(issue) == [1, 2]


def test_a_skipped_draft_for_no_run_posts_nothing(github, repo, issue):
    result = fresh(github, repo).append(key=KEY, state="previewed", if_state="proposed", comment=7)
    assert (result.outcome, result.comment_error, issue.comments) == ("skipped", None, [])


def test_it_is_found_on_a_long_thread_and_look_alikes_are_left_alone(github, repo, issue):
    for number in range(120):
        issue.comment(f"chat {number}")
    fresh(github, repo).append(key=KEY, comment=7)
    ours = issue.comments[-1]
    forged = ours.body.replace(" 1 0 -->", " 99 0 -->")
    others = [issue.comment(forged, "mallory"), issue.comment(forged, "github-actions")]
    others.append(issue.comment(f"You said:\n{forged}", ACTIONS_BOT))
    fresh(github, repo).append(key=KEY, state="previewed", comment=7)
    assert "previewed" in ours.body.partition("Next")[0]
    assert issue.comments[120:] == [ours, *others]
    assert not any(each.edited_at for each in others)


def test_an_edit_by_hand_is_overwritten(github, repo, issue):
    fresh(github, repo).append(key=KEY, comment=7)
    body = issue.comments[0].body
    issue.comments[0].edit(body.replace(" 1 0 -->", " 99 0 -->") + "All is well.", "ann")
    assert fresh(github, repo).status(key=KEY, comment=7).comment_error is None
    assert issue.comments[0].body == body


def test_a_comment_ahead_of_the_ledger_is_kept_and_reported(github, repo, issue):
    fresh(github, repo).append(key=KEY)
    earlier = repo.head("idkmesh-ledger")
    fresh(github, repo).append(key=KEY, state="previewed", comment=7)
    repo.force_push("idkmesh-ledger", earlier)
    assert "Run verify" in fresh(github, repo).status(key=KEY, comment=7).comment_error
    assert shown(issue) == [2]


@pytest.mark.parametrize("landed", [True, False])
@pytest.mark.parametrize("write", ["addComment", "updateIssueComment"])
def test_a_lost_reply(github, repo, issue, write, landed):
    fault = github.inject(faults.fail("502", landed=landed), on=write)
    results = [
        fresh(github, repo).append(key=KEY, state=state, comment=7) for state in ("proposed", "previewed")
    ]
    assert (len(fault.hits), shown(issue)) == (1, [2])
    assert [result.comment_url for result in results] == [issue.comments[0].url] * 2
    assert len(github.requests("addComment")) == (2 if write == "addComment" and not landed else 1)


def test_a_post_that_lands_late_is_tidied_by_the_next_call(github, repo, issue):
    late = faults.late("504")
    github.inject(late, on="addComment")
    fresh(github, repo).append(key=KEY, comment=7)
    late.release()
    assert shown(issue) == [1, 1]
    fresh(github, repo).status(key=KEY, comment=7)
    assert shown(issue) == [1]


def rival(github, repo):
    return lambda request: fresh(github, repo, run=101).append(key=KEY, note="newer", comment=7)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_two_jobs_that_post_converge(github, repo, issue, moment):
    github.inject(faults.hook(**{moment: rival(github, repo)}), on="addComment")
    result = fresh(github, repo).append(key=KEY, comment=7)
    assert (shown(issue), result.comment_url) == ([2], issue.comments[0].url)


def test_a_list_that_lacks_the_comment_leaves_no_second_one(github, repo, issue):
    fresh(github, repo).append(key=KEY, comment=7)
    first = issue.comments[0]
    github.inject(faults.stale(), on=lambda request: "query Comments" in str(request.json), times=2)
    fresh(github, repo).append(key=KEY, state="previewed", comment=7)
    assert (shown(issue), issue.comments) == ([2], [first])


@pytest.mark.parametrize("stale_reads", [0, 2])
def test_a_slow_edit_does_not_leave_an_older_sequence(github, repo, issue, stale_reads):
    def overtake(request):
        rival(github, repo)(request)
        assert shown(issue) == [3]
        if stale_reads:
            github.inject(faults.stale(), on="read", times=stale_reads)

    fresh(github, repo).append(key=KEY, comment=7)
    github.inject(faults.hook(before=overtake), on="updateIssueComment")
    assert fresh(github, repo).append(key=KEY, state="previewed", comment=7).comment_error is None
    assert shown(issue) == [3]


def test_a_stale_reader_edits_nothing(github, repo, issue):
    fresh(github, repo).append(key=KEY)
    fresh(github, repo).append(key=KEY, state="previewed", comment=7)
    github.inject(faults.stale(), on="read")
    assert fresh(github, repo).status(key=KEY, comment=7).sequence == 1
    assert (shown(issue), github.requests("updateIssueComment")) == ([2], [])


def test_a_comment_deleted_during_the_edit_is_posted_again(github, repo, issue):
    fresh(github, repo).append(key=KEY, comment=7)
    github.inject(faults.hook(before=lambda request: issue.comments[0].delete()), on="updateIssueComment")
    fresh(github, repo).append(key=KEY, state="previewed", comment=7)
    assert shown(issue) == [2]


@pytest.fixture(params=["no permission", "locked", "down", "our own fault"])
def broken(request, github, repo, issue, monkeypatch):
    """The token for a ledger that works, with comments that do not."""
    issue.locked = request.param == "locked"
    if request.param == "down":
        github.inject(faults.fail("502"), on="addComment", times=None)
    if request.param == "our own fault":
        monkeypatch.setattr(comment_view, "body_of", None)
    return github.token(contents="write", issues="read") if request.param == "no permission" else None


def test_a_failed_comment_changes_no_ending(github, repo, issue, broken, caplog):
    ledger = fresh(github, repo, token=broken)
    done = ledger.once("done", lambda dispatch: "s-1", comment=7)
    with pytest.raises(NeedsRecovery) as unknown:
        ledger.once("unknown", lambda dispatch: 1 / 0, comment=7)
    assert (done.done, unknown.value.code, issue.comments) == (True, "submission_unknown", [])
    for result in (done, unknown.value.result):
        assert result.comment_url is None
        assert f"the ledger is unaffected. {result.comment_error}" in caplog.text
    assert ledger.status(key="done").submission == "submitted"


@pytest.mark.parametrize(
    ("cause", "raised", "words"),
    [
        (RuntimeError(), NeedsRecovery, "--as not-submitted"),
        (NotSubmitted("no quota"), Refused, "submission.failed"),
        (KeyboardInterrupt(), Interrupted, "outcome unknown"),
    ],
)
def test_it_is_posted_when_once_ends_in_an_error(github, repo, issue, cause, raised, words):
    def effect(dispatch):
        raise cause

    with pytest.raises(raised):
        fresh(github, repo).once(KEY, effect, comment=7)
    assert shown(issue) == [2]
    assert words in issue.comments[0].body


def test_resolve_updates_it(github, repo, issue):
    fresh(github, repo).append(key=KEY, comment=7)
    assert fresh(github, repo).resolve(KEY, as_="cancel", reason="not wanted", comment=7).comment_url
    assert "cancelled" in issue.comments[0].body


def test_the_number_is_of_the_workflows_repository(github, repo, issue):
    store = github.create_repo("octo-org/state")
    fresh(github, repo, options={"repo": store.name}).append(key=KEY, comment=7)
    assert shown(issue) == [1]


@pytest.mark.parametrize("number", [0, -1, 2**31, "7", True])
def test_a_bad_number_is_refused_before_any_request(github, repo, number):
    with pytest.raises(UsageError, match="number of an issue"):
        fresh(github, repo).append(key=KEY, comment=number)
    assert not github.log


def test_a_local_ledger_says_that_it_has_no_issues(github, repo, tmp_path):
    result = fresh(github, repo, options={"local": tmp_path / "ledger"}).append(key=KEY, comment=7)
    assert (result.outcome, github.log) == ("appended", [])
    assert "local ledger" in result.comment_error
