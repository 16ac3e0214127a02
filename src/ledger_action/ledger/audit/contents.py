"""Judge every file of the ledger branch at one commit. It holds one run at a time, and each run's keys."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ledger_action.errors import Problem, Refused, quoted
from ledger_action.ledger.audit.findings import Findings
from ledger_action.ledger.audit.leaks import Screen
from ledger_action.ledger.evidence import references_of
from ledger_action.ledger.scanning import Files, Progress, by_folder, share_done
from ledger_action.records.canonical import digest, text_hash
from ledger_action.records.schema import Record
from ledger_action.records.stored import load_record
from ledger_action.runs import layout
from ledger_action.runs.chain import Run, misplacement
from ledger_action.storage.git import DIRECTORY, MAX_BLOB_BYTES, REGULAR_FILE, Entry

FILES = "files: the marker, names, modes, canonical bytes, and no credential"
RUNS = "runs: the schema, chains, the lifecycle and admissions"


class _Use(NamedTuple):
    """The first record of a run to show a key."""

    key: str
    request_digest: str
    run_id: str
    path: str


@dataclass
class Contents:
    findings: Findings
    screen: Screen
    runs: int = 0
    records: int = 0
    marker: layout.Marker | None = None
    ours: dict[str, str] = field(default_factory=dict)  # a path on the evidence branch: who names it
    theirs: int = 0  # references to evidence that somebody else keeps
    _meta: dict[str, bytes] = field(default_factory=dict)
    _admissions: dict[str, tuple[layout.Admission, str]] = field(default_factory=dict)
    _uses: list[_Use] = field(default_factory=list)
    _whole: dict[str, bool] = field(default_factory=dict)  # by a run's hash: could all of it be read?
    _first_wide: str | None = None

    def check(self, files: Files, progress: Progress | None = None) -> None:
        for folder, group in by_folder(files):
            if layout.RUN_FOLDER.fullmatch(folder):
                self._run(folder, group)
                if progress:
                    progress(share_done(folder))
            else:
                for entry, content in group:
                    self._other_file(entry, content)
        self._marker()
        self._keys()
        self.findings.checked += [FILES, RUNS]

    def regular(self, entry: Entry, content: bytes | None) -> bytes | None:
        """What holds for any file of either branch. Returns the content, if there is any to judge."""
        if entry.mode == DIRECTORY:
            self.findings.problem("bad_mode", entry.path, "is an empty directory")
        elif entry.mode != REGULAR_FILE:
            self.findings.problem("bad_mode", entry.path, f"has the mode {entry.mode:06o}, not 100644")
        elif content is None:
            message = f"is larger than {MAX_BLOB_BYTES // 2**20} MiB, or is missing from the repository"
            self.findings.problem("unreadable_file", entry.path, message)
        if content is not None and (leaks := self.screen.leaks(content)):
            self.findings.inside(entry.path, *leaks)
        return content if entry.mode >> 12 == REGULAR_FILE >> 12 else None

    def foreign(self, path: str) -> None:
        self.findings.problem("foreign_file", path, "does not belong on this branch")

    def _run(self, folder: str, files: Files) -> None:
        """Unlike `load_run`, this goes on past a fault, so that one does not hide the next."""
        run, findings, hashed = Run(folder, folder), self.findings, layout.hash_in(folder)
        expected, previous, owner, whole = 1, None, None, True
        keys: dict[str, str] = {}
        references: list[Record] = []
        for entry, found in files:
            content, name = self.regular(entry, found), entry.path[len(folder) + 1 :]
            if name != layout.record_name(expected) and not layout.RECORD_PATH.fullmatch(entry.path):
                self.foreign(entry.path)
                continue
            self.records += 1
            record, own_digest = self._record(entry.path, content), content and digest(content[:-1])
            if record and (problem := misplacement(record, folder, name, owner)):
                findings.inside(entry.path, problem)
                record = None
            if record and own_digest:
                for refusal in run.objections(record, expected, previous):
                    findings.inside(entry.path, *refusal.problems)
                    whole = False
                run.take(record, own_digest)
                owner = record["run_id"]
                self._note_key(record, keys, entry.path)
                self._note_references(record, references, entry.path)
            else:
                whole = False
            expected, previous = int(name[:20]) + 1, own_digest or None

        if hashed in self._whole:
            findings.problem("duplicate_run", folder, "is a second home of a run that has one already")
        elif run.records or not whole:
            self.runs += 1
            self._whole[hashed] = whole
        self._note_layout(folder)

    def _record(self, path: str, content: bytes | None) -> Record | None:
        try:
            return None if content is None else load_record(content)
        except Refused as refusal:
            unsupported = refusal.code == "unsupported_schema_version"  # then our schema has no say
            self.findings.inside(path, *refusal.problems[: 1 if unsupported else None])
            return None

    def _note_key(self, record: Record, keys: dict[str, str], path: str) -> None:
        key, request = record["idempotency"]["dispatch_key"], record["idempotency"]["request_digest"]
        if key not in keys:
            keys[key] = request
            self._uses.append(_Use(key, request, record["run_id"], path))
        elif keys[key] != request:
            problem = Problem("admission_conflict", "must stay as it was", "/idempotency/request_digest")
            self.findings.inside(path, problem)

    def _note_references(self, record: Record, known: list[Record], path: str) -> None:
        for reference in references_of(record):
            if reference not in known:
                known.append(reference)
                del known[:-64]  # only to spare repeats, which follow one another
                if reference["storage_path"] == layout.evidence_path(reference["kind"], reference["digest"]):
                    self.ours.setdefault(reference["storage_path"], path)
                else:
                    self.theirs += 1

    def _note_layout(self, path: str) -> None:
        if self._first_wide is None and layout.is_wide(path):
            self._first_wide = path

    def _other_file(self, entry: Entry, found: bytes | None) -> None:
        path, content = entry.path, self.regular(entry, found)
        if path in (layout.MARKER, layout.WIDE_MARKER):
            self._meta[path.rpartition("/")[2]] = content or b""
        elif not layout.ADMISSION_PATH.fullmatch(path):
            self.foreign(path)
        elif content is not None:
            self._note_layout(path)
            try:
                admission = layout.read_admission(path, content)
            except Refused:
                self.findings.problem("invalid_admission", path, "is not the admission that belongs here")
                return
            if self._admissions.setdefault(admission.key, (admission, path))[0] is not admission:
                self.findings.problem("duplicate_admission", path, "admits a key that is admitted already")

    def _marker(self) -> None:
        try:
            self.marker = layout.read_marker(self._meta)
        except Refused as refusal:
            if refusal.problems:
                message = "is damaged, or was written by a newer version of ledger-action"
                self.findings.problem(refusal.code, refusal.problems[0].path, message)
            else:
                self.findings.problem(refusal.code, layout.MARKER, "is missing, so this is not a ledger")
            return
        if self._first_wide and not self.marker.wide:
            message = f"is in the wide layout, but there is no {layout.WIDE_MARKER}"
            self.findings.problem("foreign_file", self._first_wide, message)

    def _keys(self) -> None:
        """A key has one run, and an admission says which."""
        findings, shown = self.findings, set()
        holders = {key: admission.run_id for key, (admission, _) in self._admissions.items()}
        for key, request, run_id, path in self._uses:
            if (holder := holders.setdefault(key, run_id)) != run_id:
                message = f"has the key {quoted(key)}, which belongs to run {quoted(holder, 192)}"
                findings.problem("admission_conflict", path, message)
            elif key not in self._admissions:
                findings.note("unguarded_key", path, f"no admission guards the key {quoted(key)}")
            else:
                shown.add(key)
                if self._admissions[key][0].request_digest != request:
                    message = "has another request digest than its key was admitted for"
                    findings.problem("admission_conflict", path, message)
        for key, (admission, path) in self._admissions.items():
            if key not in shown:
                whole, run = self._whole.get(text_hash(admission.run_id)), quoted(admission.run_id, 192)
                if whole is None:
                    findings.note("reserved_key", path, f"admits run {run}, which has no record yet")
                elif whole:
                    findings.problem("admission_conflict", path, f"admits run {run}, which lacks this key")
