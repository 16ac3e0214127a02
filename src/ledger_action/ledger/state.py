"""The ledger at one commit, as a decision sees it, with the files that the decision would add."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ledger_action.errors import NotYet, Problem, Refused, quoted
from ledger_action.records.canonical import canonical, digest
from ledger_action.records.drafts import Draft
from ledger_action.records.rules import record_problems
from ledger_action.records.schema import Record
from ledger_action.runs import layout
from ledger_action.runs.chain import Run, load_run
from ledger_action.runs.filling import Stamp, fill
from ledger_action.runs.layout import Admission
from ledger_action.storage.store import Change, Snapshot, Unread, Want


def want_for(keys: Iterable[str | None], run_ids: Iterable[str | None]) -> Want:
    """All that a decision about these keys and runs normally needs, whatever the ledger's size."""
    return Want.of(
        files=(path for key in keys if key for path in layout.admission_paths(key)),
        folders=(layout.META, *(folder for run in run_ids if run for folder in layout.run_folders(run))),
    )


def likely_run_id(key: str | None, run_id: str | None) -> str:
    """Only a run that another writer opened turns out to have another id."""
    return run_id or layout.run_id_for(key or "")


class LedgerState:
    """`current_name` tells what a repository is called today. It is asked only when two names differ."""

    def __init__(self, snapshot: Snapshot, current_name: Callable[[str], str | None]) -> None:
        self.snapshot = snapshot
        self.marker = layout.read_marker(dict(snapshot.folder(layout.META))) if snapshot.head else None
        self.added: dict[str, bytes] = {}
        self.added_bytes = 0
        self._current_name = current_name
        self._runs: dict[str, Run] = {}
        self._admissions: dict[str, Admission | None] = {}
        self._written: list[Record] = []
        self._assumed_absent: list[str] | None = None
        self._refuse_a_forks_copy()

    @property
    def wide(self) -> bool:
        return self.marker is not None and self.marker.wide

    def admission(self, key: str) -> Admission | None:
        if key not in self._admissions:
            paths = layout.admission_paths(key)
            if self._assumed_absent is not None and self.snapshot.lacks(Want.of(files=paths)):
                self._assumed_absent += paths
                return None
            self.need(Want.of(files=paths))
            found = [(path, content) for path in paths if (content := self.snapshot.file(path)) is not None]
            self._admissions[key] = layout.read_admission(*found[0]) if found else None
        return self._admissions[key]

    def run(self, run_id: str) -> Run:
        """It has no records if the ledger has none."""
        if run_id not in self._runs:
            folders = layout.run_folders(run_id)
            self.need(Want.of(folders=folders))
            folder = next(filter(self.snapshot.folder, folders), layout.run_folder(run_id, wide=self.wide))
            self._runs[run_id] = load_run(folder, sorted(self.snapshot.folder(folder).items()), run_id)
        return self._runs[run_id]

    def find(self, key: str | None, run_id: str | None = None) -> Run:
        """The run that `key` was admitted for, else the one with `run_id` or with the key's own id."""
        admission = self.admission(key) if key else None
        run = self.run(admission.run_id if admission else likely_run_id(key, run_id))
        if key and not admission and run.records and not _first_showing(run, key):
            raise _conflict(
                f"does not belong to run {run.run_id}, which has the key {quoted(run.key)}", "/key"
            )
        run.admission = admission or run.admission
        return run

    def existing(self, key: str | None, run_id: str | None) -> Run:
        run = self.find(key, run_id)
        if not (run.records or run.admission or run.problem):
            raise unknown_run(key, run_id)
        return run

    def need(self, want: Want) -> None:
        """Ask for several things at once, so that they cost one request."""
        if lacking := self.snapshot.lacks(want):
            raise Unread(lacking)

    @contextmanager
    def looking_ahead(self) -> Iterator[None]:
        """Take unread keys to be free; then drop whatever came of that, and ask for all of them at once.

        A new attempt can have a key of its own, which shows only when its record is filled in.
        """
        assumed: list[str] = []
        self._assumed_absent = assumed
        try:
            yield
        finally:
            self._assumed_absent = None
            self.need(Want.of(files=assumed))

    def rival(self, key: str, run_id: str, request_digest: str | None) -> str | None:
        """The other run that holds `key`, if any. The same key for another request is refused."""
        if (admission := self.admission(key)) is None:
            return None
        if request_digest not in (None, admission.request_digest):
            message = (
                f"differs from the request that {quoted(key)} was admitted for; new work needs a new key"
            )
            raise _conflict(message, "/idempotency/request_digest")
        return admission.run_id if admission.run_id != run_id else None

    def refuse_another_repositorys(self, run: Run, ours: str) -> None:
        """Repositories that share a ledger share its keys, so one could take another's run for its own."""
        theirs = run.records[0]["repository"] if run.records else ours
        if theirs.lower() == ours.lower():
            return
        today = self._current_name(theirs)
        if today is None and self.marker and theirs.lower() == self.marker.repository.lower():
            today = self.snapshot.repository
        if (today or theirs).lower() != ours.lower():
            raise _conflict(f"belongs to a run of {theirs}; put the repository's name in the key", "/key")

    def add_draft(self, run: Run, draft: Draft, stamp: Stamp) -> Record:
        refuse_unless_writable(run)
        record = fill(draft, run, stamp)
        if problems := record_problems(record):
            raise Refused.because(*problems)
        self.add(run, record, canonical(record))
        return record

    def add(self, run: Run, record: Record, content: bytes) -> None:
        """Add a valid record, and the admission of a key that it is the first to show."""
        refuse_unless_writable(run)
        key, request = record["idempotency"]["dispatch_key"], record["idempotency"]["request_digest"]
        shown = _first_showing(run, key)
        if shown and shown["idempotency"]["request_digest"] != request:
            raise _conflict("must stay as it was for this key", "/idempotency/request_digest")
        if not shown and (rival := self.rival(key, run.run_id, request)):
            raise _conflict(f"belongs to run {rival}", "/idempotency/dispatch_key")
        run.add(record, digest(content))
        if not shown and self.admission(key) is None:
            self._admissions[key] = admission = Admission(key, run.run_id, request)
            self.added[layout.admission_path(key, wide=self.wide)] = canonical(admission.document()) + b"\n"
        self.added[run.path_of(record["ledger_sequence"])] = content + b"\n"
        self.added_bytes += len(content)
        self._written.append(record)

    def change(self) -> Change:
        """The message holds no free text: the letters of a run id cannot mention anybody or add a line."""
        runs, last = len({record["run_id"] for record in self._written}), self._written[-1]
        if runs > 1:
            return Change(f"Record {len(self._written)} events of {runs} runs", self.added)
        return Change(f"Record {last['event']['state']} for {last['run_id']}", self.added)

    def _refuse_a_forks_copy(self) -> None:
        if not (self.marker and self.snapshot.is_fork and self.snapshot.repository):
            return
        here, home = self.snapshot.repository.lower(), self.marker.repository
        if home.lower() != here and (self._current_name(home) or home).lower() != here:
            raise Refused(
                "forked_ledger",
                f"This branch is a fork's copy of the ledger of {quoted(home)}, and its runs did not happen"
                " here. Name another branch, and the fork gets a ledger of its own.",
            )


def refuse_unless_writable(run: Run) -> None:
    if problem := run.problem:
        code = problem.code if problem.code == "unsupported_schema_version" else "inconsistent_run"
        message = f"run {run.run_id} is not written to, because {problem}; run verify, and use a new key"
        raise Refused.because(Problem(code, message))


def unknown_run(key: str | None, run_id: str | None, advice: str | None = None) -> Refused:
    advice = advice or "check the spelling and the branch" + ("" if key else ", or pass a key as key")
    name = f"the key {quoted(key, 256)}" if key else f"the id {quoted(run_id, 192)}"
    return NotYet.because(Problem("unknown_run", f"No run has {name}; {advice}."))


def _first_showing(run: Run, key: str) -> Record | None:
    return next((record for record in run.records if record["idempotency"]["dispatch_key"] == key), None)


def _conflict(message: str, path: str) -> Refused:
    return Refused.because(Problem("admission_conflict", message, path))
