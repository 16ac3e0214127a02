"""The same new records, in the forms that we and the baselines each take."""

import json
from itertools import islice

from benchmarks import samples
from ledger_action.records.canonical import canonical, digest
from ledger_action.runs import layout

_UNUSED = 1_000_001  # no stored ledger has a run with this number or a later one


def records(length, number=0):
    """A chain of complete records. Past the length of a sample, its last state repeats."""
    commits = islice(samples.run_files(_UNUSED + number), length)
    chain = [json.loads(list(files.values())[-1]) for files in commits]
    for sequence in range(len(chain) + 1, length + 1):
        last = chain[-1]
        changes = {
            "record_id": layout.record_id_for(last["run_id"], sequence),
            "ledger_sequence": sequence,
            "previous_record_digest": digest(canonical(last)),
            "event": last["event"] | {"event_id": f"event-{sequence}"},
        }
        chain.append(last | changes)
    return chain


def batch(runs, length):
    return [record for number in range(runs) for record in records(length, number)]


def drafts(count):
    return [{"key": f"matrix/leg-{number}", "state": "proposed"} for number in range(count)]


def files_of(*chain):
    """What a clone has to commit for these records."""
    files = {}
    for record in chain:
        run_id, sequence, claim = record["run_id"], record["ledger_sequence"], record["idempotency"]
        if sequence == 1:
            admission = layout.Admission(claim["dispatch_key"], run_id, claim["request_digest"])
            files[layout.admission_path(admission.key, wide=False)] = admission.document()
        files[f"{layout.run_folder(run_id, wide=False)}/{layout.record_name(sequence)}"] = record
    return {path: canonical(document) + b"\n" for path, document in files.items()}


def saved(documents, directory):
    path = directory / "records.json"
    path.write_text(json.dumps(documents))
    return path
