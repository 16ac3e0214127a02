"""What the local actions of fakes.py stored, kept in step with the lists that the stand-in serves."""

import json
import shutil
import threading


class Store:
    def __init__(self, path, repo):
        path.mkdir()
        self.path, self.pages = path, path / "pages"
        self._repo, self._lock = repo, threading.Lock()
        self._listed = {}  # directory: its id in the stand-in

    def artifacts(self, run_id):
        """The directory of each artifact that a run uploaded, by name."""
        return {path.name: path for path in self.path.glob(f"artifacts/{run_id}/*")}

    def sync(self, _request=None):
        """List what jobs have stored, and delete the caches that are no longer listed."""
        with self._lock:
            for cache in sorted(self.path.glob("caches/*")):
                if cache not in self._listed:
                    entry = json.loads((cache / "entry.json").read_text())
                    fields = {name: entry[name] for name in ("key", "ref", "version", "size_in_bytes")}
                    self._listed[cache] = self._repo.add_cache(**fields)["id"]
                elif all(listed["id"] != self._listed[cache] for listed in self._repo.caches):
                    shutil.rmtree(cache)
            for artifact in sorted(set(self.path.glob("artifacts/*/*")) - self._listed.keys()):
                self._listed[artifact] = self._repo.add_artifact(artifact.name, int(artifact.parent.name))[
                    "id"
                ]
