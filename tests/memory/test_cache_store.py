"""The cache store's keys, and pruning. `test_workflows.py` runs its steps."""

import pytest

from ledger_action import Refused
from tests.standin import faults
from tests.support import job


def test_a_save_is_keyed_as_its_restore_looks_and_no_two_saves_share_a_key(plain):
    restoring = {"allowed_extensions": ".md"}
    prefix = plain.memory().cache_plan("restore", restoring).merged
    keys = []
    for attempt in (1, 2, 2):
        path = plain.restore(**restoring).append("a.md", "line\n").path
        memory = plain.memory(env=job(run=9, attempt=attempt, event="schedule"))
        assert memory.cache_plan("save", {"path": path}).merged == prefix
        keys.append(memory.save(path, allowed_extensions=".md .txt").cache_key)
    assert [key.removeprefix(prefix)[:9] for key in keys] == ["9.1.work.", "9.2.work.", "9.2.work."]
    assert len(set(keys)) == 3
    assert plain.memory().cache_plan("restore", {}).merged != prefix


def test_a_change_that_the_cache_did_not_take_is_still_unsaved(plain):
    run = plain.restore().write({"a.md": "a"})
    run.save()
    (plain.home / "cache").rename(plain.new_path())
    assert run.save().changed == ["a.md"]


def test_prune_keeps_the_newest_entry_for_each_prefix_and_ref(branch):
    def add(id, level, number, ref="refs/heads/main"):
        return branch.repo.add_cache(
            f"ledger-memory-v1.{id}.{level}.0123abcd.{number}.1.job.x", ref, at=number
        )

    for number in range(1, 103):
        newest = add("notes", "merged", number)
    kept = [newest, add("notes", "merged", 1, "refs/heads/topic"), add("notes", "none", 1)]
    kept += [branch.repo.add_cache("pip-1"), branch.repo.add_cache("pip-2")]
    others = [add("notes-2", "merged", 1), add("notes-2", "merged", 2)]
    branch.github.inject(faults.fail("502", landed=True), on="write")
    pruned = branch.memory(None).prune()
    assert (len(pruned.deleted), pruned.kept, branch.repo.caches) == (101, 3, kept + others)
    assert branch.memory(None, id=None).prune().deleted == [others[0]["key"]]

    add("notes", "none", 2)
    with pytest.raises(Refused, match="actions: write"):
        branch.memory(None, token=branch.github.token(actions="read")).prune()
