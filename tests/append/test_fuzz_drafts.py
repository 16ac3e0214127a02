"""Any draft is stored as a valid record of a consistent run, or gets a `LedgerError` and stores nothing."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_action.errors import LedgerError
from ledger_action.records.drafts import SHORTHANDS
from ledger_action.runs import layout
from ledger_action.runs.chain import load_run
from ledger_action.runs.lifecycle import LIFECYCLE
from ledger_action.storage.store import Snapshot
from tests.records.samples import full_record, pointers
from tests.records.strategies import values
from tests.support import job, open_ledger


class MemoryStore:
    """As much of a store as `append` uses. Hundreds of examples could not wait for Git."""

    lags = False

    def __init__(self):
        self.snapshot = Snapshot(None, whole=True)

    def read(self, wants):
        return dict.fromkeys(wants, self.snapshot)

    def commit(self, branch, head, change):
        assert change.files.keys().isdisjoint(self.snapshot.files)
        self.snapshot = self.snapshot.after(change, f"{head}+")
        return self.snapshot.head

    def create(self, branch, change):
        return self.commit(branch, "root", change)

    def was_deleted(self, branch):
        return False

    def current_name(self, repository):
        return repository

    def permalink(self, commit, path=None):
        return None


@st.composite
def parts(draw):
    """One field of a record, nested as in a record, with its own value or with any other."""
    steps = draw(st.sampled_from(list(pointers(full_record())))).split("/")[1:]
    value = full_record()
    for step in steps:
        value = value[int(step) if step.isdecimal() else step]
    value = draw(st.just(value) | values)
    for step in reversed(steps):
        value = [value] if step.isdecimal() else {step: value}
    return value


shorthands = st.dictionaries(
    st.sampled_from([*SHORTHANDS, "key", "state", "if_state", "request", "note", "attempt"]),
    values,
    max_size=1,
)
drafts = st.builds(
    lambda state, *rest: (
        {"key": "k", "state": state} | {name: value for each in rest for name, value in each.items()}
    ),
    st.none() | st.sampled_from(["dispatched", "attempt_failed"]) | st.sampled_from(list(LIFECYCLE)),
    parts() | shorthands,
    parts() | st.just({}),
)


@settings(max_examples=300)
@given(
    st.sampled_from([None, "admitted", "dispatched", "dispatched attempt_failed dispatched"]),
    drafts,
    st.sampled_from([None, None, None, "k"]),
)
def test_drafts_through_append(opening, draft, key_prefix):
    ledger = open_ledger(job(attempt=2) | {"GITHUB_REPOSITORY": "a/b"}, local="unused")
    store = ledger._session.store = MemoryStore()
    if opening:
        ledger.append(key="k", state=opening)
    before = store.snapshot
    try:
        ledger.append(draft, key_prefix=key_prefix)
    except LedgerError:
        assert store.snapshot == before
    for folder, files in store.snapshot.folders.items():
        if layout.RUN_FOLDER.fullmatch(folder):
            assert load_run(folder, sorted(files.items())).problem is None
