"""A baseline: the requests that IDKMesh's branch store makes, on GitHub's REST Git Data API.

Only the protocol is here. It checks no record and imports only the standard library, so it is if anything
quicker than the real thing. As a program, it admits and appends the JSON list of records on standard input.
"""

import base64
import hashlib
import http.client
import json
import os
import sys
from urllib.parse import urlsplit

BRANCH = "idkmesh-ledger"
TRIES = 8


class GaveUp(Exception):
    pass


class Store:
    def __init__(self, env):
        self._connection = http.client.HTTPConnection(urlsplit(env["GITHUB_API_URL"]).netloc)
        self._headers = {"Authorization": f"Bearer {env['GITHUB_TOKEN']}"}
        self._base = f"/repos/{env['GITHUB_REPOSITORY']}/git"

    def write_run(self, first, *rest):
        self.admit(first)
        for record in rest:
            self.append(record)

    def admit(self, record):
        """The admission and the first record are two commits, with a look at the run between them."""
        key, run_id = record["idempotency"]["dispatch_key"], record["run_id"]
        admission = {
            "dispatch_key": key,
            "kind": "idkmesh-ledger-admission",
            "ledger_ref": f"refs/idkmesh/ledger/{_hash(run_id)}",
            "request_digest": record["idempotency"]["request_digest"],
            "run_id": run_id,
            "schema_version": "0.1",
        }
        path = f"admissions/{_hash(key)}.json"
        self._add(path, admission, reading=path)
        self.read_run(run_id)
        self.append(record)

    def append(self, record):
        folder = _folder(record["run_id"])
        self._add(f"{folder}{record['ledger_sequence']:020}.json", record, reading=folder)

    def read_run(self, run_id):
        return list(self._read(_folder(run_id))[2].values())

    def close(self):
        self._connection.close()

    def _add(self, path, document, reading):
        content = json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False) + "\n"
        for _ in range(TRIES):
            head, tree, found = self._read(reading)
            if path in found:
                return
            blob = self._ask("POST", "blobs", content=content, encoding="utf-8")["sha"]
            entry = {"path": path, "mode": "100644", "type": "blob", "sha": blob}
            tree = self._ask("POST", "trees", base_tree=tree, tree=[entry])["sha"]
            commit = self._ask("POST", "commits", message="Record", tree=tree, parents=[head])["sha"]
            if "object" in self._ask("PATCH", f"refs/heads/{BRANCH}", sha=commit, force=False):
                return
        raise GaveUp("other writers came first")

    def _read(self, prefix):
        head = self._ask("GET", f"ref/heads/{BRANCH}")["object"]["sha"]
        tree = self._ask("GET", f"commits/{head}")["tree"]["sha"]
        listing = self._ask("GET", f"trees/{tree}?recursive=1")
        if listing["truncated"]:
            raise GaveUp("the tree is too large to list")
        blobs = {entry["path"]: entry["sha"] for entry in listing["tree"] if entry["type"] == "blob"}
        self._document(blobs[".idkmesh-ledger/store.json"])
        return head, tree, {path: self._document(blobs[path]) for path in blobs if path.startswith(prefix)}

    def _document(self, blob):
        return json.loads(base64.b64decode(self._ask("GET", f"blobs/{blob}")["content"]))

    def _ask(self, method, path, **body):
        self._connection.request(
            method, f"{self._base}/{path}", json.dumps(body) if body else None, self._headers
        )
        return json.load(self._connection.getresponse())


def _folder(run_id):
    return f"runs/{_hash(run_id)}/records/"


def _hash(text):
    return hashlib.sha256(text.encode()).hexdigest()


if __name__ == "__main__":
    Store(os.environ).write_run(*json.load(sys.stdin))
