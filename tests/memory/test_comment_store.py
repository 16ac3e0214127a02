"""The comment store, which has no compare-and-set."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger_action import Refused
from tests.standin import ACTIONS_BOT, faults


def save_unaware(world, runs):
    """Each saves as if the others had not, and none gets to tidy up."""
    start, posted = list(world.issue.comments), []
    refusing = world.github.inject(faults.refuse("No", type="FORBIDDEN"), on="deleteIssueComment", times=None)
    for run in runs:
        run()
        posted.append(world.issue.comments[-1])
        world.issue.comments[:] = start
    world.issue.comments[:] = posted
    refusing.stop()


def test_one_readable_comment_for_each_level(comment):
    comment.save({"a.md": "First"})
    comment.save({"a.md": "Ping @ann\n```\nout"})
    comment.save({"b.md": "Low"}, "none")
    top, low = comment.issue.comments
    assert "<code>a.md</code></summary>\n\n````text\nPing @ann\n```\nout\n````\n" in top.body
    assert "Low" in low.body


def test_only_our_own_unedited_comments_are_read(comment):
    comment.save({"a.md": "planted"})
    (ours,) = comment.issue.comments
    for author in ("eve", "github-actions", "other-app[bot]", None):
        comment.issue.comment(ours.body, author)
    comment.issue.comment(f"> {ours.body}", ACTIONS_BOT)
    ours.edit(ours.body, "ann")
    run = comment.restore()
    assert (run.files, len(run.restored.left_out)) == ({}, 5)
    run.write({"b.md": "b"}).save()
    assert (len(comment.issue.comments), comment.seen()) == (7, {"b.md": "b"})


def test_a_reader_merges_what_is_left_and_the_next_save_leaves_one(comment):
    comment.save({"a.jsonl": "0\n"})
    comment.save({"gone.md": "x", "wrong.md": "x"}, "none")
    runs = [comment.restore("none").append("a.jsonl", f"{number}\n") for number in (1, 2)]
    runs[1].write({"gone.md": None, "wrong.md": "y"})
    higher = comment.issue.comments[0]
    save_unaware(
        comment, [runs[0].save, lambda: comment.memory("none").forget("wrong.md", reason="No."), runs[1].save]
    )
    comment.issue.comments.insert(0, higher)
    assert comment.seen("none") == {"a.jsonl": "0\n1\n2\n"}
    comment.save({"b.md": "b"}, "none")
    assert (len(comment.issue.comments), comment.seen("none")) == (2, {"a.jsonl": "0\n1\n2\n", "b.md": "b"})


def test_two_lines_of_comments_that_never_saw_each_other_keep_everything(comment):
    def twice(name):
        run = comment.restore()
        return lambda: [run.append("a.md", f"{name}{number}\n").save() for number in (1, 2)]

    save_unaware(comment, [twice("a"), twice("b")])
    assert comment.seen() == {"a.md": "a1\na2\nb1\nb2\n"}
    comment.restore().append("a.md", "c\n").save()
    assert comment.seen() == {"a.md": "a1\na2\nb1\nb2\nc\n"}


def test_concurrent_saves_converge_on_one_comment_with_nothing_lost(comment):
    runs = [
        comment.restore().write({"a.json": f'{{"{n}":1}}'}).append("a.jsonl", f"{n}\n") for n in range(10)
    ]
    comment.github.inject(
        [faults.fail("502", landed=True), faults.fail("502")], on="mutation", chance=0.2, seed=3, times=None
    )
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda run: run.save(), runs))
    seen = comment.seen()
    assert sorted(seen["a.jsonl"].split()) == sorted(json.loads(seen["a.json"])) == list("0123456789")
    assert len(comment.issue.comments) == 1


def test_a_post_that_lands_late_and_twice_counts_once(comment):
    run = comment.restore().append("a.jsonl", "1\n")
    comment.github.inject(late := faults.late(), on="addComment")
    run.save()
    comment.restore().append("a.jsonl", "2\n").save()
    assert late.release()
    assert comment.seen() == {"a.jsonl": "1\n2\n"}


def test_a_list_that_lacks_the_newest_comment_is_asked_for_again(comment):
    comment.save({"a.jsonl": "0\n"})
    run = comment.restore().append("a.jsonl", "1\n")
    comment.github.inject(faults.stale(), on="read", times=2)
    run.save()
    assert comment.seen() == {"a.jsonl": "0\n1\n"}


def test_a_comment_that_would_be_too_large_is_refused_and_the_old_one_kept(comment):
    comment.save({"a.md": "a"})
    run = comment.restore().write({f"{n}.md": random.Random(n).randbytes(40_000).hex() for n in range(2)})
    for command in (run.check, run.save):
        with pytest.raises(Refused) as refused:
            command()
        assert refused.value.code == "comment_too_large"
    assert comment.seen() == {"a.md": "a"}


def test_our_own_comment_that_cannot_be_read_is_never_replaced(comment):
    run = comment.restore().write({"a.md": "a"})
    broken = comment.issue.comment("<!-- ledger-memory merged notes AAAA -->", ACTIONS_BOT)
    with pytest.raises(Refused, match=f"issuecomment-{broken.id}"):
        run.save()
    assert comment.issue.comments == [broken]


def test_a_comment_that_could_not_be_read_back_is_never_posted(comment):
    with pytest.raises(Refused, match="too large for a comment"):
        comment.save({"zeros": bytes(3 * 2**20)}, max_file_size="3MiB", max_patch_size="3MiB")
    assert comment.issue.comments == []


@pytest.mark.parametrize("landed", [False, True])
def test_a_lost_reply_to_the_merging_comment_still_leaves_one(comment, landed):
    first, second = (comment.restore().append("a.jsonl", f"{number}\n") for number in (1, 2))
    first.save()
    comment.github.inject(faults.stale(), on="read")
    merging = comment.github.inject(faults.fail("502", landed=landed), on="addComment", nth=2)
    second.save()
    assert (len(merging.hits), len(comment.issue.comments), comment.seen()) == (1, 1, {"a.jsonl": "1\n2\n"})


@pytest.mark.parametrize("rule", [{"max_file_size": 12}, {"schema": {"a.json": {"maxProperties": 1}}}])
def test_saves_that_overlap_exactly_are_not_merged_into_what_breaks_a_rule(comment, caplog, rule):
    first, second = (comment.restore().write({"a.json": f'{{"{n}":1}}', "b.log": f"{n}\n"}) for n in "xy")
    first.save(**rule)
    comment.github.inject(faults.stale(), on="read")
    second.save(**rule)
    seen = comment.seen()
    (copy,) = (name for name in seen if ".conflict-" in name)
    assert seen == {"a.json": '{"x":1}', copy: '{"y":1}', "b.log": "x\ny\n"}
    assert (len(comment.issue.comments), copy in caplog.text) == (1, True)


def hashes(count, seed=0):
    chance = random.Random(seed)
    return "".join(f"{chance.randbytes(20).hex()}\n" for _ in range(count))


def test_a_large_file_takes_appends_that_overlap(comment):
    assert comment.save({"a.txt": hashes(1950)}).warnings == []
    save_unaware(comment, [comment.restore().append("a.txt", f"{n}\n").save for n in "xy"])
    assert comment.seen() == {"a.txt": hashes(1950) + "x\ny\n"}


def test_a_level_that_fits_can_be_rewritten_and_warns_near_the_limit(comment):
    comment.save({"a.txt": hashes(1700), "b.txt": hashes(1700, 1)})
    files = {"a.txt": hashes(1700, 2), "b.txt": hashes(1700, 3)}
    runs = [comment.restore().write({"c.txt": "c"}), comment.restore().write(files)]
    (warning,) = runs[1].check().warnings
    assert "close to GitHub's limit" in warning
    save_unaware(comment, [run.save for run in runs])
    assert comment.seen() == files | {"c.txt": "c"}
