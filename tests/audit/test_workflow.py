"""The scheduled audit, under act."""

from tests.audit.arranging import files_of, sound_ledger
from tests.support import BRANCH


def audit(act, **options):
    return act.run("examples/audit.yml", event="schedule", **options)


def titles(run, level):
    return [each.properties.get("title") for each in run.annotations if each.level == level]


def test_the_checkpoint_carries_over_and_catches_a_rewind(act, github, repo):
    sound, token = sound_ledger(repo), github.token(contents="read", actions="read")
    first = audit(act, token=token)
    assert titles(first, "warning") == ["No checkpoint"]

    grown = repo.commit(BRANCH, files_of(3))
    second = audit(act, token=token)
    outputs = second.job("audit").outputs("verify")
    assert (outputs["since"], outputs["head"], second.annotations) == (sound.head, grown, [])

    repo.force_push(BRANCH, sound.head)
    repo.activity.clear()  # so that only the checkpoint can tell
    third = audit(act, token=token, check=False)
    assert (third.ok, titles(third, "error")) == (False, ["verify_failed"])
    assert f"{grown} is not an ancestor" in third.job("audit").log
    assert "Retention is in order" in third.job("audit").log
    assert len(repo.caches) == 2


def test_an_empty_ledger_passes_with_a_warning_and_keeps_nothing(act, repo):
    run = audit(act)
    assert "There is no ledger to verify" in run.job("audit").log
    assert (titles(run, "warning"), repo.caches, repo.branches()) == (["No ledger"], [], ["main"])
