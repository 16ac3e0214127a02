"""Judge the evidence branch: each document against its name, and each reference against the documents."""

import re

from ledger_action.ledger import evidence
from ledger_action.ledger.audit.contents import Contents
from ledger_action.ledger.scanning import Files

EVIDENCE = "evidence: each document against its digest, and that none is missing"

_DOCUMENT = re.compile(rf"evidence/(?:{'|'.join(evidence.KINDS)})/([0-9a-f]{{2}})/(\1[0-9a-f]{{62}})\.json")


def check_evidence(files: Files | None, ledger: Contents, branch: str) -> None:
    """`files` is None if there is no such branch."""
    findings, wanted, marked = ledger.findings, ledger.ours, False
    for entry, found in files or ():
        content = ledger.regular(entry, found)
        wanted.pop(entry.path, None)
        if entry.path == evidence.MARKER:
            marked = content == evidence.MARKER_CONTENT
        elif not (named := _DOCUMENT.fullmatch(entry.path)):
            ledger.foreign(entry.path)
        elif content is not None and not evidence.is_intact(content, f"sha256:{named[2]}"):
            findings.problem("evidence_altered", entry.path, "does not match the digest in its name")
    if files is not None and not marked:
        findings.problem("unsupported_ledger", evidence.MARKER, f"is missing or damaged on {branch}")

    absent = f"; there is no branch {branch} (in a clone, fetch it)" if files is None else ""
    for document, record in wanted.items():
        findings.problem("evidence_missing", record, f"refers to {document}, which is not there{absent}")
    findings.checked.append(EVIDENCE)
    if ledger.theirs:
        findings.note("external_evidence", "", f"References to evidence kept elsewhere: {ledger.theirs:,}.")
        findings.not_checked.append("evidence that is kept elsewhere: only its digests are in the ledger")
