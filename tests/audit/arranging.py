"""A small sound ledger, put straight into a stand-in's repository, and ways to forge one."""

import json
from dataclasses import dataclass

from benchmarks import samples
from ledger_action.ledger import evidence
from ledger_action.records.canonical import canonical, digest
from ledger_action.runs import layout
from tests.support import BRANCH

EVIDENCE_BRANCH = layout.evidence_branch(BRANCH)
MARKER = {layout.MARKER: layout.marker_file(samples.REPOSITORY, BRANCH)}
DOCUMENT = evidence.Attachment("candidate_reference", b'{"pull_request":7,"score":0.5}')
TOKEN = "ghp_" + "x7" * 18


def path_of(run, sequence):
    folder = layout.run_folder(layout.run_id_for(samples.key_of(run)), wide=False)
    return f"{folder}/{layout.record_name(sequence)}"


def admission_of(run, *, wide=False):
    return layout.admission_path(samples.key_of(run), wide=wide)


def files_of(run, **shape):
    return {path: content for files in samples.run_files(run, **shape) for path, content in files.items()}


def edited(content, change):
    """The stored form of a document, after `change` has been made to it."""
    document = json.loads(content)
    change(document)
    return canonical(document) + b"\n"


def rechained(files, run, change):
    """`files`, with `change` made to every record of a run, and digests that fit again."""
    files, previous = dict(files), None
    for path in (path_of(run, sequence) for sequence in range(1, 11) if path_of(run, sequence) in files):
        record = json.loads(files[path]) | {"previous_record_digest": previous}
        change(record)
        files[path], previous = canonical(record) + b"\n", digest(canonical(record))
    return files


def _with_our_candidate(record):
    if record["candidate_reference"]:
        record["candidate_reference"] = DOCUMENT.reference


FILES = MARKER | rechained(files_of(1), 1, _with_our_candidate) | files_of(2)
EVIDENCE_FILES = {evidence.MARKER: evidence.MARKER_CONTENT, DOCUMENT.path: DOCUMENT.content + b"\n"}


@dataclass
class Sound:
    """Two decided runs, a commit each. The first has its candidate on the evidence branch."""

    root: str
    first: str
    head: str


def sound_ledger(repo):
    repo.commit(EVIDENCE_BRANCH, EVIDENCE_FILES)
    root = repo.commit(BRANCH, MARKER)
    first = repo.commit(BRANCH, {path: data for path, data in FILES.items() if path not in files_of(2)})
    return Sound(root, first, repo.commit(BRANCH, files_of(2)))


def codes(findings):
    return {finding.code for finding in findings}


def found(findings):
    return {(finding.code, finding.path) for finding in findings}
