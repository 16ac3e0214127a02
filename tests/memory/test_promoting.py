"""What `promote` lifts, and what the levels below then see."""

import pytest

from ledger_action import Refused
from tests.support import job


def promote(world, name):
    world.memory().promote(name, from_="none", digest=world.digest(name, "none"))


def test_promote_lifts_exactly_what_was_reviewed(world):
    world.save({"a.md": "reviewed\n"}, "none")
    digest = world.digest("a.md", "none")
    world.save({"a.md": "swapped\n"}, "none")
    with pytest.raises(Refused, match="not the content that was reviewed"):
        world.memory().promote("a.md", from_="none", digest=digest)
    assert world.seen() == {}

    world.save({"a.md": "reviewed\n"}, "none")
    world.memory().promote("a.md", from_="none", digest=digest)
    assert world.seen() == {"a.md": "reviewed\n"}
    world.save({"a.md": "polished\n"})
    assert world.seen("none") == {"a.md": "polished\n"}


def test_promote_keeps_what_the_higher_level_said_meanwhile(plain):
    plain.save({"a.md": "1\n"})
    plain.restore("none").append("a.md", "low\n").save()
    plain.restore().append("a.md", "high\n").save()
    plain.memory().promote("a.md", from_="none", digest=plain.digest("a.md", "none"))
    seen = plain.seen()
    assert (seen.pop("a.md"), *seen.values()) == ("1\nlow\n", "1\nhigh\n")


def test_promote_goes_only_up_and_only_to_the_runs_own_level(plain):
    plain.save({"a.md": "a"}, "none")
    stranger = plain.memory("merged", env=job(event="workflow_run"))
    with pytest.raises(Refused, match="own level, which is none"):
        stranger.promote("a.md", from_="none", digest=plain.digest("a.md", "none"))
    with pytest.raises(Refused, match=r"has no 'b\.md' of its own"):
        plain.memory().promote("b.md", from_="none", digest="0" * 64)


def test_a_promoted_write_is_passed_over_though_a_line_of_it_was_forgotten(lasting):
    lasting.save({"a.md": "use v1\nBAD\nkeep\n"}, "none")
    lasting.memory("none").forget("a.md", match="BAD", reason="Wrong.")
    promote(lasting, "a.md")
    lasting.save({"a.md": "use v2\nkeep\nBAD again\n"})
    assert lasting.seen("none") == {"a.md": "use v2\nkeep\n"}
    lasting.save({"a.md": None})
    assert lasting.seen("none") == {}


@pytest.mark.parametrize(("level", "text"), [("none", "new\n"), ("unapproved", "new\n"), ("none", "old\n")])
def test_a_name_that_was_forgotten_and_used_again_stays_in_use_once_promoted(lasting, level, text):
    lasting.save({"a.md": "old\n"})
    lasting.memory(level).forget("a.md", reason="Wrong.")
    lasting.save({"a.md": text}, "none")
    promote(lasting, "a.md")
    assert lasting.seen("none") == {"a.md": text}
    lasting.save({"a.md": "polished\n"})
    lasting.restore("none").append("a.md", "low\n").save()
    assert lasting.seen("none") == {"a.md": "polished\nlow\n"}


def test_a_name_that_was_used_again_stays_in_use_through_two_promotions(open_world):
    world = open_world("local")
    world.memory("none").forget("a.md", reason="Wrong.")
    world.save({"a.md": "new\n"}, "none")
    for level, source in (("approved", "none"), ("merged", "approved")):
        world.memory(level).promote("a.md", from_=source, digest=world.digest("a.md", source))
    assert world.seen("none") == {"a.md": "new\n"}


def test_a_promotion_past_a_level_whose_lines_it_holds_repeats_none(plain):
    plain.save({"a.jsonl": "1\n2\n"}, "approved")
    plain.restore("none").append("a.jsonl", "3\n").save()
    plain.restore("approved").append("a.jsonl", "4\n").save()
    promote(plain, "a.jsonl")
    assert plain.seen("approved") == {"a.jsonl": "1\n2\n3\n4\n"}


def test_a_promotion_that_would_repeat_a_skipped_levels_lines_has_to_go_through_it(plain):
    plain.save({"a.md": "# Notes\n"})
    plain.save({"a.md": "# Notes\none\nthree\n"}, "approved")
    plain.save({"a.md": (whole := "# Notes\none\ntwo\nthree\n")}, "none")
    with pytest.raises(Refused, match="Promote it to approved first"):
        promote(plain, "a.md")
    assert plain.seen() == {"a.md": "# Notes\n"}
    for level, source in (("approved", "none"), ("merged", "approved")):
        plain.memory(level).promote("a.md", from_=source, digest=plain.digest("a.md", source))
    assert plain.seen() == plain.seen("none") == {"a.md": whole}


def test_a_promotion_says_which_retraction_it_lifts(lasting, caplog):
    lasting.memory("none").forget("a.md", match="old-db", reason="It is gone.")
    lasting.save({"a.md": "old-db is gone\n"}, "none")
    promote(lasting, "a.md")
    assert "no longer hides" in caplog.text
    assert "It is gone." in caplog.text
