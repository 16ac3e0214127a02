"""Small ledgers for the report's tests."""

import json
from datetime import datetime, timezone

from ledger_action.records.canonical import format_time, sorted_json
from ledger_action.runs import layout
from tests.support import BRANCH, Clock


def ago(seconds):
    return format_time(datetime.fromtimestamp(Clock().now - seconds, timezone.utc))


def step(key, state, seconds_ago=0, **fields):
    return {"key": key, "state": state, "occurred_at": ago(seconds_ago), **fields}


def record_path(key, sequence=1):
    return f"{layout.run_folder(layout.run_id_for(key), wide=False)}/{layout.record_name(sequence)}"


def page_of(key):
    return f"runs/{layout.hash_in(layout.run_folder(layout.run_id_for(key), wide=False))[:20]}.html"


def rewrite_first_record(repo, key, change):
    """Store what only another writer would."""
    record = json.loads(repo.read(BRANCH, record_path(key)))
    change(record)
    repo.commit(BRANCH, {record_path(key): sorted_json(record) + b"\n"}, "Rewrite a record")


def files_in(directory):
    found = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in found}
