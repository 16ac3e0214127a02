"""A head that passed `verify`, kept outside the branch. Unlike a cache, one that is damaged is an error."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ledger_action.errors import Refused, UsageError, quoted
from ledger_action.records.canonical import format_time, parse_time

_KIND = "ledger-action-audit-checkpoint/1"
_COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_MAX_BYTES = 4096


@dataclass(frozen=True)
class Checkpoint:
    commit: str
    verified_at: datetime


def vouched_for(text: str, now: datetime) -> Checkpoint:
    """From a `since` that the caller gave."""
    if not _COMMIT.fullmatch(commit := text.strip().lower()):
        message = f"since must be a full commit id, not {quoted(text)}: a name can move, and a short id"
        raise UsageError("invalid_option", f"{message} can be forged. Use the head that verify printed.")
    return Checkpoint(commit, now)


def load(path: Path, branch: str) -> Checkpoint | None:
    try:
        with path.open("rb") as file:
            saved = json.loads(file.read(_MAX_BYTES))
        if saved["kind"] == _KIND and saved["branch"] == branch and _COMMIT.fullmatch(saved["commit"]):
            return Checkpoint(saved["commit"], parse_time(saved["verified_at"]))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refused("bad_checkpoint", f"Cannot read {quoted(path, 200)}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    message = f"{quoted(path, 200)} is not a checkpoint of verify for the branch {quoted(branch)}."
    raise Refused("bad_checkpoint", f"{message} Name another file, or restore this one.")


def save(path: Path, branch: str, checkpoint: Checkpoint) -> None:
    at = format_time(checkpoint.verified_at)
    text = json.dumps({"kind": _KIND, "branch": branch, "commit": checkpoint.commit, "verified_at": at})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"{path.name}.unfinished")
        unfinished.write_text(text + "\n", "utf-8")
        unfinished.replace(path)
    except OSError as error:
        raise Refused("bad_checkpoint", f"Cannot write {quoted(path, 200)}: {error.strerror}.") from None
