"""Bring a run to where a test starts, and read how a call was refused."""

from contextlib import suppress

import pytest

from ledger_action import LedgerError, NotSubmitted
from ledger_action.runs import layout
from ledger_action.storage.store import Change
from tests.simulation.store import REPOSITORY
from tests.support import BRANCH

KEY = "triage/issue-7"
HOUR = 3600


def refusal(code, call, *arguments, **options):
    with pytest.raises(LedgerError) as caught:
        call(*arguments, **options)
    assert caught.value.code == code, caught.value
    return caught.value


def never(dispatch):
    pytest.fail(f"called with {dispatch}")


def busy(dispatch):
    raise NotSubmitted("busy")


def times_out(dispatch):
    raise TimeoutError


def attempted(ledger, effect, key=KEY, **options):
    """A `once`, whatever its end."""
    with suppress(LedgerError):
        ledger.once(key, effect, **options)


def failed_after_submission(ledger, key=KEY, *, retryable=True):
    attempt = ledger.once(key, lambda dispatch: f"job-{dispatch.attempt}", retry=True).attempt
    ledger.append(key=key, state="attempt_failed", attempt=attempt, retryable=retryable)


def lone_admission(key=KEY, run_id="theirs/1"):
    """The files that IDKMesh leaves if it dies between its two commits."""
    admission = layout.Admission(key, run_id, "sha256:" + "1" * 64)
    return {layout.admission_path(key, wide=False): layout.canonical(admission.document()) + b"\n"}


def commit(world, files):
    """Write to the branch behind the product's back."""
    if not world.history.versions:
        files = files | {layout.MARKER: layout.marker_file(REPOSITORY, BRANCH)}
    world.history.commit(world.history.head_at(world.now), Change("By another writer", files))


def junk_record(key=KEY, sequence=2):
    return {
        f"{layout.run_folder(layout.run_id_for(key), wide=False)}/{layout.record_name(sequence)}": b"{}\n"
    }


def records(world, key=KEY):
    return world.terminal().log(key=key).records
