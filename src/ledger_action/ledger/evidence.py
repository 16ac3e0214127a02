"""Documents that records refer to. They live on a branch of their own, named by their digest."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from ledger_action.errors import NotYet, Problem, Refused, UsageError, quoted
from ledger_action.ledger.session import Session
from ledger_action.ledger.sources import File, read_text
from ledger_action.records.canonical import digest, sorted_json
from ledger_action.records.documents import only_value, parse_json
from ledger_action.records.rules import content_problems
from ledger_action.records.schema import Record
from ledger_action.records.spelling import field_name
from ledger_action.runs import layout
from ledger_action.storage.branch import Write
from ledger_action.storage.store import Change, Snapshot, Want

KINDS = ("candidate_reference", "result_manifest", "verification_result", "human_decision_record")
MAX_EVIDENCE_BYTES = 400_000  # GitHub cuts text at 512,000 bytes

MARKER = ".ledger-evidence/store.json"
MARKER_CONTENT = b'{"kind":"ledger-action-evidence-store","schema_version":"1"}\n'

_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")

Attach = str | Iterable[str] | Mapping[str, File | Mapping[str, Any] | Sequence[File | Mapping[str, Any]]]


@dataclass(frozen=True)
class Attachment:
    kind: str
    content: bytes  # exactly what is hashed

    @property
    def path(self) -> str:
        return layout.evidence_path(self.kind, digest(self.content))

    @property
    def reference(self) -> dict[str, str]:
        return {"kind": self.kind, "digest": digest(self.content), "storage_path": self.path}


@dataclass(frozen=True)
class Fetched:
    kind: str
    digest: str
    url: str | None
    document: Any


def read_attachments(attach: Attach) -> list[Attachment]:
    """From `KIND=FILE` lines, or from a mapping of kinds to files and documents."""
    pairs: list[tuple[str, Any]] = []
    if isinstance(attach, Mapping):
        for kind, given in attach.items():
            pairs += [(kind, each) for each in (given if isinstance(given, list | tuple) else [given])]
    else:
        for line in filter(str.strip, attach.splitlines() if isinstance(attach, str) else attach):
            kind, _, file = line.partition("=")
            if not file.strip():
                raise UsageError("invalid_option", f"Write attach as KIND=FILE, not {quoted(line.strip())}.")
            pairs.append((kind, file.strip()))
    return list(dict.fromkeys(_attachment(kind, source) for kind, source in pairs))


def known_kind(text: str) -> str:
    if (kind := field_name(text)) not in KINDS:
        message = f"{quoted(text)} is not a kind of evidence. The kinds are {', '.join(KINDS)}."
        raise UsageError("invalid_option", message)
    return kind


def _attachment(kind: str, source: File | Mapping[str, Any]) -> Attachment:
    kind = known_kind(kind)
    if not isinstance(source, str | PathLike | Mapping):
        message = f"The {kind} to attach must be a file or a mapping, not {type(source).__name__}."
        raise UsageError("invalid_option", message)
    file = None if isinstance(source, Mapping) else str(source)
    document = (
        dict(source)
        if isinstance(source, Mapping)
        else only_value(parse_json(read_text(str(source)), file), file)
    )
    if problems := content_problems(document):
        raise Refused.because(*(problem.at(file, None) for problem in problems))
    content = sorted_json(document)
    if len(content) > MAX_EVIDENCE_BYTES:
        message = (
            f"is {len(content):,} bytes, and evidence may be {MAX_EVIDENCE_BYTES:,}; attach a summary of it"
        )
        raise Refused.because(Problem("too_large", message, file=file))
    return Attachment(kind, content)


def draft_fields(attachments: Sequence[Attachment]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for kind in KINDS:
        references = [attachment.reference for attachment in attachments if attachment.kind == kind]
        if references and kind == "verification_result":
            fields["verification_results"] = references
        elif len(references) > 1:
            raise UsageError(
                "invalid_option", f"A record has one {kind}, and {len(references)} were attached."
            )
        elif references and kind == "human_decision_record":
            fields["human_decision"] = {"record": references[0]}
        elif references:
            fields[kind] = references[0]
    return fields


def store(session: Session, attachments: Sequence[Attachment]) -> None:
    files = {attachment.path: attachment.content + b"\n" for attachment in attachments}

    def decide(snapshot: Snapshot) -> Write[None] | None:
        if snapshot.head and snapshot.file(MARKER) != MARKER_CONTENT:
            message = (
                f"{quoted(session.evidence_branch.name)} is not an evidence branch that this version knows."
            )
            raise Refused("not_a_ledger", f"{message} Rename it, or choose another ledger branch.")
        for path, content in files.items():
            if snapshot.file(path) not in (None, content):
                raise _altered(path)
        missing = {path: content for path, content in files.items() if snapshot.file(path) is None}
        return Write(Change("Keep evidence", missing), None) if missing else None

    seed = Change("Start the evidence branch", {MARKER: MARKER_CONTENT})
    session.evidence_branch.transact(Want.of(files=[MARKER, *files]), decide, seed=lambda _: seed)


def fetch(session: Session, wanted: str, kind: str | None) -> Fetched:
    """The document with this digest, or the only one whose digest starts so, checked against it."""
    wanted = "sha256:" + wanted.strip().lower().removeprefix("sha256:")
    if not re.fullmatch(r"sha256:[0-9a-f]{12,64}", wanted):
        raise UsageError("invalid_option", "A digest is sha256: and 12 to 64 hex digits, as status shows it.")
    kinds = [kind] if kind else KINDS
    if not _DIGEST.fullmatch(wanted):
        wanted = _completed(session, wanted, kinds)
    paths = {each: layout.evidence_path(each, wanted) for each in kinds}

    def decide(snapshot: Snapshot) -> Fetched:
        for each, path in paths.items():
            if snapshot.head and (content := snapshot.file(path)) is not None:
                if not is_intact(content, wanted):
                    raise _altered(path)
                url = session.store.permalink(snapshot.head, path)
                return Fetched(each, wanted, url, _document_in(content, path))
        raise _missing(wanted)

    return session.evidence_branch.transact(Want.of(files=paths.values()), decide, fresh=True).value


def _completed(session: Session, start: str, kinds: Sequence[str]) -> str:
    folders = [layout.evidence_path(kind, start).rpartition("/")[0] for kind in kinds]

    def decide(snapshot: Snapshot) -> str:
        named = {f"sha256:{name.removesuffix('.json')}" for each in folders for name in snapshot.folder(each)}
        fitting = [each for each in named if each.startswith(start) and _DIGEST.fullmatch(each)]
        if not fitting:
            raise _missing(start)
        if len(fitting) > 1:
            message = (
                f"{len(fitting)} documents start with {start}. Give the whole digest, from status --json."
            )
            raise UsageError("invalid_option", message)
        return fitting[0]

    return session.evidence_branch.transact(Want.of(folders=folders), decide, fresh=True).value


def _document_in(content: bytes, path: str) -> Any:
    """Any writer can store bytes under their true digest. Serve only what `attach` could have stored."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise Refused.because(Problem("invalid_json", "has its digest, but is not JSON", path)) from None
    if problems := content_problems(document):
        raise Refused.because(*(problem.at(path, None) for problem in problems))
    if sorted_json(document) + b"\n" != content:
        raise Refused.because(Problem("not_canonical", "is not compact JSON with sorted keys", path))
    return document


def references_of(record: Record) -> Iterator[Record]:
    single = (record["candidate_reference"], record["result_manifest"], record["human_decision"]["record"])
    return filter(None, (*single, *record["verification_results"]))


def is_intact(content: bytes, expected_digest: str) -> bool:
    return content.endswith(b"\n") and digest(content[:-1]) == expected_digest


def _missing(wanted: str) -> NotYet:
    return NotYet("evidence_missing", f"The evidence branch has no {wanted}. Somebody else may keep it.")


def _altered(path: str) -> Refused:
    return Refused.because(Problem("evidence_altered", "does not match its digest; run verify", path))
