"""The comments of an issue or pull request, over real HTTP."""

import pytest

from ledger_action.errors import Refused
from ledger_action.github.client import GitHub
from ledger_action.github.comments import MAX_COMMENT_BYTES, Thread
from ledger_action.github.context import Context
from ledger_action.github.failures import Transient
from ledger_action.github.patience import Patience
from tests.standin import ACTIONS_BOT, faults
from tests.support import Clock


@pytest.fixture
def patience():
    return Patience(Clock().runtime(), 60)


def thread_of(github, repo, number=7, token=None):
    return Thread(GitHub(Context(github.env(repo, token)), repo.name, None, 30), number)


@pytest.mark.parametrize("kind", ["add_issue", "add_pull"])
def test_a_list_says_who_wrote_and_who_edited(github, repo, patience, kind):
    issue = getattr(repo, kind)(7, "ann")
    issue.comment("ours", ACTIONS_BOT)
    issue.comment("a user named like the bot", "github-actions")
    issue.comment("by a deleted account", None)
    issue.comment("x", ACTIONS_BOT).edit("we edited it", ACTIONS_BOT)
    issue.comment("x", ACTIONS_BOT).edit("ann edited it", "ann")
    found = list(thread_of(github, repo).comments(patience))
    assert [(each.id, each.body) for each in found] == [(each.id, each.body) for each in issue.comments]
    assert [each.ours for each in found] == [True, False, False, True, True]
    assert [each.edited for each in found] == [False, False, False, True, True]
    assert [each.edited_by_other for each in found] == [False, False, False, False, True]


def test_a_hundred_comments_take_one_request(github, repo, patience):
    issue = repo.add_issue(7, "ann")
    for number in range(201):
        issue.comment(str(number))
    assert len(list(thread_of(github, repo).comments(patience))) == 201
    assert len(github.log) == 3


def test_post_edit_and_delete(github, repo, patience):
    issue, thread = repo.add_issue(7, "ann"), thread_of(github, repo)
    posted = thread.post("first", patience)
    assert (posted.ours, posted.url) == (True, issue.comments[0].url)
    assert thread.edit(posted, "second", patience)
    assert issue.comments[0].body == "second"
    github.inject(faults.fail("502", landed=True), on="mutation")
    thread.delete(posted, patience)
    assert issue.comments == []
    assert not thread.edit(posted, "third", patience)


def test_a_post_is_repeated_after_a_rate_limit_but_not_after_a_lost_reply(github, repo, patience):
    issue, thread = repo.add_issue(7, "ann"), thread_of(github, repo)
    github.inject(faults.rate_limit("secondary_403"), on="mutation")
    github.inject(faults.fail("502", landed=True), on="mutation", nth=2)
    with pytest.raises(Transient):
        thread.post("once", patience)
    assert len(issue.comments) == 1


def test_a_body_over_the_limit_is_never_sent(github, repo, patience):
    repo.add_issue(7, "ann")
    thread = thread_of(github, repo)
    posted = thread.post("é" * (MAX_COMMENT_BYTES // 2), patience)
    github.log.clear()
    with pytest.raises(Refused, match="262,145 bytes"):
        thread.post(posted.body + "x", patience)
    with pytest.raises(Refused, match="262,145 bytes"):
        thread.edit(posted, posted.body + "x", patience)
    assert not github.log


def test_refusals_name_the_way_forward(github, repo, patience):
    with pytest.raises(Refused, match="has no issue or pull request 7"):
        thread_of(github, repo).post("text", patience)
    repo.add_issue(7, "ann")
    with pytest.raises(Refused, match="issues: write"):
        thread_of(github, repo, token=github.token(issues="read")).post("text", patience)
