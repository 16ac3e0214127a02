"""The branch store on GitHub: its cost in requests, and many writers at once."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger_action import Refused
from ledger_action.runtime import Runtime
from tests.memory.world import LEVELS
from tests.standin import faults
from tests.support import job

BRANCH = "memory-merged/notes"


def requests_of(world, call):
    world.github.log.clear()
    call()
    return [request.kind for request in world.github.log]


def test_requests(branch):
    for level in LEVELS:
        branch.save({f"{level}/{number}.md": f"{level} {number}" for number in range(3)}, level)
    low, other, top = (
        branch.restore(level).write({f"{n}.md": "x"})
        for n, level in enumerate(("none", "unapproved", "merged"))
    )
    assert requests_of(branch, lambda: branch.restore("none")) == ["read"]
    assert requests_of(branch, low.save) == ["read", "mutation"]
    assert requests_of(branch, low.save) == []
    assert requests_of(branch, other.save_in_another_job) == ["read", "mutation"]
    assert requests_of(branch, top.save) == ["mutation"]


def test_a_large_memory_is_not_downloaded_again_for_its_save(branch):
    branch.repo.commit("memory-none/notes", {f"{number}.md": f"{number:>1000}" for number in range(200)})
    run = branch.restore("none").write({"new.md": "new"})
    assert requests_of(branch, run.save) == ["read", "mutation"]
    assert branch.github.log[0].down < 50_000


def test_a_listing_that_is_too_heavy_is_read_in_two_steps(branch):
    branch.save({"a.md": "a"})
    branch.github.inject(faults.entries_with_text(), on="read", times=None)
    assert branch.seen() == {"a.md": "a"}


def test_reading_creates_nothing(branch):
    assert branch.restore("none").files == {}
    assert branch.memory(None).log().entries == []
    assert branch.repo.branches() == ["main"]


def test_commits_are_signed_from_the_root_and_name_the_run(branch):
    branch.repo.add_ruleset("memory-*/*", "required_signatures")
    path = branch.restore().write({"fixes #1 @ann.md": "a"}).path
    branch.memory(env=job(run=77, event="schedule")).save(path)
    newest, root = branch.repo.commits(BRANCH)
    assert (newest.signed, root.signed, root.parents) == (True, True, [])
    assert "/actions/runs/77/attempts/1" in newest.message
    assert "@ann" not in newest.message


def test_another_repository_and_prefix(branch):
    other = branch.github.create_repo("octo-org/state")
    branch.options = {"repo": other.name, "branch_prefix": "agents/kept"}
    branch.save({"a.md": "a"})
    assert (other.read("agents/kept-merged/notes", "a.md"), branch.repo.branches()) == (b"a", ["main"])


def test_a_read_only_token_restores_and_is_refused_a_save(branch):
    branch.save({"a.md": "a"})
    branch.env["GITHUB_TOKEN"] = branch.github.token(contents="read")
    run = branch.restore().write({"a.md": "b"})
    with pytest.raises(Refused, match="contents: write"):
        run.save()
    assert run.files == {"a.md": b"b"}


def test_a_stale_read_does_not_swallow_a_deletion(branch):
    branch.save({"a.md": "a"}, "none")
    branch.save({"b.md": "b"}, "none")
    run = branch.restore("none").write({"b.md": None})
    branch.github.inject(faults.stale(), on="read", times=2)
    run.save()
    assert branch.seen("none") == {"a.md": "a"}


def test_a_branch_that_was_deleted_starts_afresh(branch):
    branch.save({"a.md": "a"})
    run = branch.restore().write({"b.md": "b"})
    branch.repo.delete_branch(BRANCH)
    run.save()
    assert branch.seen() == {"b.md": "b"}


def test_a_branch_that_was_emptied_by_hand_takes_two_saves_of_one_run(branch):
    branch.save({"a.md": "a"})
    branch.repo.commit(BRANCH, dict.fromkeys(branch.repo.files(BRANCH)))
    run = branch.restore()
    run.write({"b.md": "b", "c.md": "c"}).save()
    run.write({"b.md": None}).save()
    assert branch.seen() == {"c.md": "c"}


def test_fifty_concurrent_saves_with_lost_replies_are_all_there_once(branch, caplog):
    """Nobody has made the branch, and no concurrency group keeps them apart."""
    runs = [branch.restore() for _ in range(50)]
    for number, run in enumerate(runs):
        run.write({"a.json": json.dumps({"runs": {str(number): True}}), "a.md": f"# Notes\n- {number}\n"})
        run.append("a.jsonl", f'{{"run":{number}}}\n{{"said":"by all"}}\n')
    lost = [
        faults.fail("502", landed=True),
        faults.fail("drop", landed=True),
        faults.fail("504"),
        faults.late(after=2),
    ]
    injected = branch.github.inject(lost, on="mutation", chance=0.3, seed=1, times=None)
    hurried = Runtime(monotonic=lambda: time.monotonic() * 15, sleep=lambda seconds: time.sleep(seconds / 15))
    with ThreadPoolExecutor(50) as pool:
        results = list(
            pool.map(lambda run: branch.memory(runtime=hurried, timeout=10**5).save(run.path), runs)
        )

    assert len(injected.hits) > 10
    assert {result.outcome for result in results} == {"saved"}
    assert len({result.commit for result in results}) == 50 == len(branch.repo.commits(BRANCH)) - 1
    seen = branch.seen()
    assert list(seen) == ["a.json", "a.jsonl", "a.md"]
    assert json.loads(seen["a.json"]) == {"runs": {str(number): True for number in range(50)}}
    assert sorted(seen["a.md"].splitlines()) == sorted(["# Notes", *(f"- {number}" for number in range(50))])
    lines = [f'{{"run":{number}}}' for number in range(50)] + ['{"said":"by all"}'] * 50
    assert sorted(seen["a.jsonl"].splitlines()) == sorted(lines)
    assert not [record for record in caplog.records if record.levelname != "INFO"]


def test_two_memories_never_block_each_other(branch):
    branch.save({"a.md": "a"})
    run = branch.restore().write({"b.md": "b"})
    branch.memory(id="other").forget("a.md", reason="Another memory's business.")
    assert requests_of(branch, run.save) == ["mutation"]


@pytest.mark.parametrize("shape", ["stale_data", "is_at"])
def test_each_shape_of_a_lost_race_is_retried(branch, shape):
    branch.github.inject(faults.race(shape), on="mutation")
    assert branch.save({"a.md": "a"}).commit == branch.repo.head(BRANCH)
