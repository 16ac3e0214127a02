"""Who did what to a memory."""

from tests.support import job


def test_log_says_who_did_what_when_and_in_which_run(branch):
    def run(number, level):
        return branch.memory(level, env=job(run=number, actor=f"user{number}", event="schedule"))

    path = branch.restore("none").write({"a.md": "a"}).path
    run(1, "none").save(path)
    run(2, None).promote("a.md", from_="none", digest=branch.digest("a.md", "none"))
    run(3, None).forget("b.md", reason="Wrong.")
    branch.repo.commit("memory-merged/notes", {"hand é.md": "h"}, author="ann", at=1_700_000_000)
    entries = branch.memory(None).log().entries
    assert [
        (e.path, e.level, e.action, e.actor, e.run_url and e.run_url.split("/")[-3]) for e in entries
    ] == [
        ("a.md", "merged", "promote", "user2", "2"),
        ("b.md", "merged", "forget", "user3", "3"),
        ("hand é.md", "merged", "commit", "ann", None),
        ("a.md", "none", "save", "user1", "1"),
    ]
    assert [entries[0].at, entries[2].at] == ["2027-01-15T08:00:00Z", "2023-11-14T22:13:20Z"]
    assert list(branch.seen(max_age=86_400)) == ["a.md"]


def test_log_keeps_earlier_writers_and_those_of_files_that_are_gone(lasting):
    def save(actor, files):
        path = lasting.restore().write(files).path
        lasting.memory(env=job(actor=actor, event="schedule")).save(path)
        lasting.clock.now += 60

    save("ann", {"a.md": "1", "gone.md": "x", "wrong.md": "x"})
    save("bob", {"a.md": "2", "gone.md": None})
    save("cy", {"a.md": "3"})
    lasting.memory().forget("wrong.md", reason="No.")
    assert [(e.path, e.action, e.actor, bool(e.digest)) for e in lasting.memory(None).log().entries] == [
        ("a.md", "save", "cy", True),
        ("a.md", "save", "bob", False),
        ("a.md", "save", "ann", False),
        ("gone.md", "delete", "bob", False),
        ("gone.md", "save", "ann", False),
        ("wrong.md", "forget", None, False),
        ("wrong.md", "save", "ann", False),
    ]


def test_the_past_that_a_level_keeps_is_bounded(plain):
    for text in "ab":
        plain.save({f"{number}.md": text for number in range(250)})
    assert len(plain.memory(None).log().entries) == 250 + 200
