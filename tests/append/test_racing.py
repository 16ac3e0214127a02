"""Many writers at once, with no concurrency group."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger_action import Ledger
from ledger_action.runtime import Runtime
from tests.records.samples import chain, compact, files_of, record
from tests.standin import faults
from tests.storage.places import plant
from tests.support import BRANCH, open_ledger

# The writers are forked once the imports are paid for. Their waits are a twentieth of the real ones.
WRITERS = """
import json, multiprocessing, sys, time
import github, gql.transport.requests, jsonschema
from ledger_action import Ledger
from ledger_action.runtime import Runtime

def write(documents):
    runtime = Runtime(monotonic=lambda: time.monotonic() * 20, sleep=lambda pause: time.sleep(pause / 20))
    ledger = Ledger(local=sys.argv[1] or None, repo="octo-org/widgets", runtime=runtime, timeout=6000)
    start.wait()
    return [ledger.append(document).outcome for document in documents]

work, forking = json.load(sys.stdin), multiprocessing.get_context("fork")
start = forking.Barrier(len(work))
with forking.Pool(len(work)) as pool:
    print(json.dumps(pool.map(write, work, chunksize=1)))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(("store", "count"), [("github", 16), ("local", 6)])
def test_processes_race_through_faults_and_every_record_lands_once(github, repo, store, count):
    injection = github.inject(faults.transient(), chance=0.2, seed=7)
    # A record that all bring, a run of its own, and a draft for the run that all share.
    work = [
        [record("same"), chain(str(n), 2), {"key": "shared", "event_type": f"w{n}"}] for n in range(count)
    ]
    command = [sys.executable, "-c", WRITERS, repo.path if store == "local" else ""]
    printed = subprocess.check_output(command, env=os.environ | github.env(repo), input=compact(work))
    outcomes = json.loads(printed)
    github.heal()

    assert sorted(each[0] for each in outcomes) == ["appended", *["replayed"] * (count - 1)]
    assert [each[1:] for each in outcomes] == [["appended"] * 2] * count
    expected = files_of(record("same"), *(each for number in range(count) for each in chain(str(number), 2)))
    assert repo.files(BRANCH).items() >= expected.items()
    shared = open_ledger(github.env(repo)).log(key="shared").records
    assert sorted(each["event"]["event_type"] for each in shared) == sorted(f"w{n}" for n in range(count))
    assert len(repo.commits(BRANCH)) == 2 + 2 * count
    if store == "github":
        assert {request.kind for request in injection.hits} >= {"read", "mutation"}


def test_fifty_jobs_that_save_at_once_all_land(github, repo):
    plant(repo)
    hurried = Runtime(monotonic=lambda: time.monotonic() * 20, sleep=lambda pause: time.sleep(pause / 20))

    def save(number):
        return Ledger(env=github.env(repo), runtime=hurried, timeout=6000).append(key=f"job-{number}")

    with ThreadPoolExecutor(50) as pool:
        appended = list(pool.map(save, range(50)))
    assert {each.commit for each in appended} == {each.oid for each in repo.commits(BRANCH)[:-1]}
    assert len(repo.files(BRANCH)) == 1 + 2 * 50
