"""Where things are on the ledger branch, and what the small files there hold. All of it is frozen.

IDKMesh's layout keeps every run in one directory. Once a ledger is widened, new runs and admissions
go under `wide/`, fanned out by the first digits of their hash. Readers always look in both places.
"""

import re
from dataclasses import dataclass
from typing import Any

from ledger_action.errors import Problem, Refused
from ledger_action.records.canonical import canonical, text_hash
from ledger_action.records.rules import content_problems
from ledger_action.records.schema import SCHEMA_VERSION
from ledger_action.records.stored import parse_stored

DEFAULT_BRANCH = "idkmesh-ledger"
META = ".idkmesh-ledger"
MARKER = f"{META}/store.json"
WIDE_MARKER = f"{META}/wide.json"
WIDE_MARKER_CONTENT = b'{"kind":"ledger-action-wide-layout","schema_version":"1"}\n'

ADVISED_WIDTH = 3000  # GitHub's advice for the entries of one directory
MAX_RUN_RECORDS = 2500  # a run is one directory too

_FAN = "(?:[0-9a-f]/){4}"
RUN_FOLDER = re.compile(rf"(?:runs/|wide/runs/{_FAN})[0-9a-f]{{64}}/records")
RECORD_PATH = re.compile(rf"{RUN_FOLDER.pattern}/[0-9]{{20}}\.json")
ADMISSION_PATH = re.compile(rf"(?:admissions/|wide/admissions/{_FAN})[0-9a-f]{{64}}\.json")
_EVIDENCE_PATH = "evidence/{kind}/{hex:.2}/{hex}.json"


def _place(directory: str, name: str, wide: bool) -> str:
    hashed = text_hash(name)
    # Sixteen entries a level keep the trees that each commit rewrites small at any size.
    return f"wide/{directory}/{'/'.join(hashed[:4])}/{hashed}" if wide else f"{directory}/{hashed}"


def run_folder(run_id: str, *, wide: bool) -> str:
    return _place("runs", run_id, wide) + "/records"


def hash_in(run_folder: str) -> str:
    return run_folder.removesuffix("/records")[-64:]


def record_name(sequence: int) -> str:
    return f"{sequence:020}.json"


def admission_path(key: str, *, wide: bool) -> str:
    return _place("admissions", key, wide) + ".json"


def run_folders(run_id: str) -> tuple[str, str]:
    return run_folder(run_id, wide=False), run_folder(run_id, wide=True)


def admission_paths(key: str) -> tuple[str, str]:
    return admission_path(key, wide=False), admission_path(key, wide=True)


def evidence_branch(ledger_branch: str) -> str:
    return f"{ledger_branch}-evidence"


def evidence_path(kind: str, digest: str) -> str:
    return _EVIDENCE_PATH.format(kind=kind, hex=digest.removeprefix("sha256:"))


def run_id_for(key: str) -> str:
    """A run's id follows from its key, so that one query finds both the admission and the run."""
    return f"run/{text_hash(key)[:32]}"


def record_id_for(run_id: str, sequence: int) -> str:
    return f"ledger/{text_hash(run_id)[:24]}/{sequence:06}"


def _marker(repository: str, branch: str) -> dict[str, str]:
    return {
        "branch": branch,
        "kind": "idkmesh-github-ledger-store",
        "repository": repository,
        "schema_version": SCHEMA_VERSION,
    }


def marker_file(repository: str, branch: str) -> bytes:
    marker = _marker(repository, branch)
    if problems := content_problems(marker):
        raise Refused.because(*problems)
    return canonical(marker) + b"\n"


@dataclass(frozen=True)
class Marker:
    repository: str
    branch: str
    wide: bool


def read_marker(meta: dict[str, bytes]) -> Marker:
    """Judge the files of `.idkmesh-ledger/`. One that we do not know may change the rules, so refuse."""
    files = {f"{META}/{name}": content for name, content in meta.items()}
    if MARKER not in files:
        message = f"The branch has no {MARKER}, so it is not a ledger. Choose another branch."
        raise Refused("not_a_ledger", message)
    known = {WIDE_MARKER: WIDE_MARKER_CONTENT}
    found = _text_fields(files[MARKER], "repository", "branch")
    if found and found == _marker(found["repository"], found["branch"]):
        known[MARKER] = files[MARKER]
    for path, content in files.items():
        if known.get(path) != content:
            message = "is damaged, or was written by a newer version; upgrade ledger-action, or run verify"
            raise Refused.because(Problem("unsupported_ledger", message, path))
    assert found is not None
    return Marker(found["repository"], found["branch"], WIDE_MARKER in files)


@dataclass(frozen=True)
class Admission:
    """A key's one run, for ever."""

    key: str
    run_id: str
    request_digest: str

    def document(self) -> dict[str, str]:
        return {
            "dispatch_key": self.key,
            "kind": "idkmesh-ledger-admission",
            "ledger_ref": f"refs/idkmesh/ledger/{text_hash(self.run_id)}",
            "request_digest": self.request_digest,
            "run_id": self.run_id,
            "schema_version": SCHEMA_VERSION,
        }


def read_admission(path: str, content: bytes) -> Admission:
    if found := _text_fields(content, "dispatch_key", "run_id", "request_digest"):
        admission = Admission(found["dispatch_key"], found["run_id"], found["request_digest"])
        if found == admission.document() and path == admission_path(admission.key, wide=is_wide(path)):
            return admission
    message = "is not the admission that belongs at this path; run verify, and use another key"
    raise Refused.because(Problem("invalid_admission", message, path))


def width_advice(entries: int) -> str | None:
    """For a ledger in IDKMesh's layout whose widest directory has this many entries."""
    if entries < ADVISED_WIDTH * 0.8:
        return None
    return (
        f"One directory of the ledger has {entries:,} entries, and GitHub advises {ADVISED_WIDTH:,} at most."
        " Run `widen --yes`, unless IDKMesh's own library has to read this branch."
    )


def is_wide(path: str) -> bool:
    return path.startswith("wide/")


def _text_fields(content: bytes, *names: str) -> dict[str, Any] | None:
    try:
        found = parse_stored(content)
    except Refused:
        return None
    return found if isinstance(found, dict) and all(isinstance(found.get(n), str) for n in names) else None
