"""A run: its records folded into state, with every chain rule checked on the way.

The same fold judges a record that we are about to write and one that we have read.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ledger_action.errors import NotYet, Problem, Refused
from ledger_action.records.canonical import digest
from ledger_action.records.drafts import EXTERNAL_IDS
from ledger_action.records.schema import Record
from ledger_action.records.stored import load_record
from ledger_action.runs import layout
from ledger_action.runs.lifecycle import LIFECYCLE, reachable_from

_IDENTITY = ("repository", "project_id", "run_id", "work_unit")


@dataclass(frozen=True, slots=True)
class Failure:
    sequence: int
    code: str
    classification: str
    retryable: bool
    attempt_id: str | None


@dataclass(slots=True)
class Attempt:
    attempt_id: str
    attempt_number: int
    connector_id: str
    reason: str
    first_sequence: int
    last_sequence: int
    dispatch_key: str
    submission_state: str | None = None
    external_run_id: str | None = None
    external_session_id: str | None = None
    external_job_id: str | None = None
    failure: Failure | None = None

    @property
    def unconfirmed(self) -> bool:
        """Somebody meant to submit it, and has not said how that went."""
        return self.submission_state in (None, "not_submitted")

    @property
    def unsettled(self) -> bool:
        return self.unconfirmed or self.submission_state == "ambiguous"


@dataclass(slots=True)
class Run:
    """If `problem` is set, the state is that of the records before it, and nothing may be added."""

    run_id: str
    folder: str
    admission: layout.Admission | None = None  # of the key by which it was found
    records: list[Record] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    problem: Problem | None = None
    by_record_id: dict[str, Record] = field(default_factory=dict)
    by_event_id: dict[str, Record] = field(default_factory=dict)
    _by_attempt_id: dict[str, Attempt] = field(default_factory=dict)

    @property
    def state(self) -> str | None:
        return self.records[-1]["event"]["state"] if self.records else None

    @property
    def key(self) -> str | None:
        if self.records:
            return str(self.records[0]["idempotency"]["dispatch_key"])
        return self.admission.key if self.admission else None

    @property
    def attempt(self) -> Attempt | None:
        """The last one, which is the only one that a new record can be about."""
        return self.attempts[-1] if self.attempts else None

    def path_of(self, sequence: int) -> str:
        return f"{self.folder}/{layout.record_name(sequence)}"

    def digest_of(self, record: Record) -> str:
        sequence: int = record["ledger_sequence"]
        return self.digests[sequence - 1]

    def records_of(self, attempt: Attempt) -> list[Record]:
        span = self.records[attempt.first_sequence - 1 : attempt.last_sequence]
        return [r for r in span if r["attempt"] and r["attempt"]["attempt_id"] == attempt.attempt_id]

    def last_event(self, attempt: Attempt, event_type: str) -> Record | None:
        matching = (r for r in reversed(self.records_of(attempt)) if r["event"]["event_type"] == event_type)
        return next(matching, None)

    def add(self, record: Record, record_digest: str) -> None:
        """Extend the chain with a valid record, or raise `Refused` and change nothing."""
        previous = self.digests[-1] if self.digests else None
        for refusal in self.objections(record, len(self.records) + 1, previous):
            raise refusal
        self.take(record, record_digest)

    def objections(self, record: Record, expected: int, previous: str | None) -> Iterator[Refused]:
        """Every chain rule that `record` breaks, as number `expected` after the digest `previous`."""
        sequence, event = record["ledger_sequence"], record["event"]
        if record["record_id"] in self.by_record_id:
            message = "is already in this run, with other content; a record is never edited"
            yield Refused.because(Problem("duplicate_record_id", message, "/record_id"))
        if sequence != expected:
            problem = Problem("sequence_gap", f"is {sequence}, but {expected} comes next", "/ledger_sequence")
            yield (NotYet if sequence > expected else Refused).because(problem)
        elif previous and record["previous_record_digest"] != previous:
            message = f"must be {previous}, the digest of record {expected - 1}"
            yield Refused.because(Problem("previous_digest_mismatch", message, "/previous_record_digest"))
        if event["event_id"] in self.by_event_id:
            message = "is already in this run, with other content"
            yield Refused.because(Problem("duplicate_event_id", message, "/event/event_id"))
        if not self.records:
            return

        last = self.records[-1]
        for name in _IDENTITY:
            if record[name] != last[name]:
                message = "must stay as it is in the run's first record"
                yield Refused.because(Problem("chain_identity_changed", message, f"/{name}"))
        old, new = last["event"]["state"], event["state"]
        # Across a hole in the chain, the move cannot be judged.
        if new != old and new not in LIFECYCLE[old].moves_to and sequence == last["ledger_sequence"] + 1:
            allowed = " or ".join(LIFECYCLE[old].moves_to) or "no other state"
            message = f"a run that is {old} may move to {allowed}, not to {new}"
            kind = NotYet if new in reachable_from(old) else Refused
            yield kind.because(Problem("illegal_transition", message, "/event/state"))
        if last["human_decision"]["record"] and record["human_decision"] != last["human_decision"]:
            message = "was recorded, and must be repeated unchanged"
            yield Refused.because(Problem("human_decision_changed", message, "/human_decision"))

        if self.attempts and (given := record["attempt"]):
            number, known = given["attempt_number"], self._by_attempt_id.get(given["attempt_id"])
            if known and (known.attempt_number != number or known.connector_id != given["connector_id"]):
                message = "keeps its number and connector; another connector needs a new attempt"
                yield Refused.because(Problem("attempt_identity_changed", message, "/attempt"))
            if number < self.attempts[-1].attempt_number:
                message = f"is {number}, but the run is at attempt {self.attempts[-1].attempt_number}"
                yield Refused.because(Problem("attempt_number_regressed", message, "/attempt/attempt_number"))

    def take(self, record: Record, record_digest: str) -> None:
        """Fold a record in, unjudged. Only an audit, which goes on past a fault, has a use for that."""
        attempt = self._note_attempt(record) if record["attempt"] else None
        if given := record["failure"]:
            attempt_id = attempt.attempt_id if attempt else None
            failure = Failure(record["ledger_sequence"], **given, attempt_id=attempt_id)
            self.failures.append(failure)
            if attempt:
                attempt.failure = failure
        self.records.append(record)
        self.digests.append(record_digest)
        self.by_record_id[record["record_id"]] = self.by_event_id[record["event"]["event_id"]] = record

    def _note_attempt(self, record: Record) -> Attempt:
        given, sequence = record["attempt"], record["ledger_sequence"]
        attempt = self._by_attempt_id.get(given["attempt_id"])
        if attempt is None:
            attempt = Attempt(**given, first_sequence=sequence, last_sequence=sequence, dispatch_key="")
            self._by_attempt_id[attempt.attempt_id] = attempt
            self.attempts.append(attempt)
        attempt.last_sequence = sequence
        attempt.dispatch_key = record["idempotency"]["dispatch_key"]
        if provider := record["provider"]:
            attempt.submission_state = provider["submission_state"]
            for name in EXTERNAL_IDS:
                if provider[name] is not None:
                    setattr(attempt, name, provider[name])
        return attempt


def misplacement(record: Record, folder: str, name: str, owner: str | None) -> Problem | None:
    """Why a record does not belong in this file. `owner` is the folder's run id, once that is known."""
    run_id = record["run_id"]
    if run_id != owner and layout.run_folder(run_id, wide=layout.is_wide(folder)) != folder:
        return Problem("misplaced_record", "belongs to another run", "/run_id")
    if name != layout.record_name(record["ledger_sequence"]):
        return Problem("misplaced_record", "differs from the file's name", "/ledger_sequence")
    return None


def load_run(folder: str, files: Iterable[tuple[str, bytes]], run_id: str | None = None) -> Run:
    """Fold the files of a run's folder, given as (name, content) in order of name.

    This never raises: a run that breaks a rule gets a `problem`, and the other runs stay usable.
    """
    run = Run(run_id or folder, folder)
    for name, content in files:
        try:
            record = load_record(content)
            # Past the first record, another run id is the chain's to refuse.
            if problem := misplacement(record, folder, name, record["run_id"] if run.records else None):
                raise Refused.because(problem)
            if not run.records:
                run.run_id = record["run_id"]
            run.add(record, digest(content[:-1]))
        except Refused as refusal:
            found = refusal.problems[0]
            run.problem = Problem(found.code, f"{found.path} {found.message}".strip(), f"{folder}/{name}")
            break
    return run
