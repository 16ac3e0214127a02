"""Large ledgers to measure against. Each is built once, and kept outside the tree.

    bare = ledgers.build(10_000)                             # ten records a run; use it as `local=bare`
    ledgers.build(10_000, wide=True, commit_each=True)       # widened, with one commit a record
    ledgers.install(repo, 3_000)                             # as a branch of a stand-in's repository

What `build` returns is shared: to write to a ledger, `install` it or copy it.
"""

import hashlib
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

from benchmarks import packing, samples
from ledger_action.runs import layout

BRANCH = layout.DEFAULT_BRANCH

_START = 1_790_000_000


def cache_directory():
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home, "ledger-action", "benchmarks")


def build(runs, *, records=samples.RECORDS_PER_RUN, wide=False, commit_each=False, cache=None):
    """The path of a bare repository with a ledger of `runs` runs, whose keys are `samples.key_of(n)`."""
    sources = b"".join(Path(file).read_bytes() for file in (__file__, packing.__file__, samples.__file__))
    shape = f"{runs}x{records}-{'wide' if wide else 'flat'}-{'each' if commit_each else 'once'}"
    cache = Path(cache or cache_directory())
    path = cache / f"{shape}-{hashlib.sha256(sources).hexdigest()[:8]}.git"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _write(new := Path(scratch, "new"), runs, records, wide, commit_each)
            with suppress(OSError):  # somebody else built it meanwhile
                new.rename(path)
    return path


def install(repo, runs, **shape):
    """Give a stand-in's repository that ledger as its branch, and return the head."""
    source = build(runs, **shape)
    shutil.copytree(source / "objects" / "pack", repo.path / "objects" / "pack", dirs_exist_ok=True)
    head = _git(source, "rev-parse", BRANCH)
    repo.force_push(BRANCH, head)
    return head


def _write(path, runs, records, wide, commit_each):
    _git(path, "init", "--quiet", "--bare", "--template=", "--initial-branch=main")
    pack = packing.Pack(path)
    pack.commit({layout.MARKER: layout.marker_file(samples.REPOSITORY, BRANCH)}, "Start the ledger", _START)
    if wide:
        pack.commit({layout.WIDE_MARKER: layout.WIDE_MARKER_CONTENT}, "Widen the ledger", _START)
    additions = (files for n in range(runs) for files in islice(samples.run_files(n, wide=wide), records))
    if commit_each:
        for second, files in enumerate(additions, _START + 1):
            pack.commit(files, "Record an event", second)
    elif runs:
        pack.commit({path: data for files in additions for path, data in files.items()}, "Record", _START + 1)
    pack.finish()
    _git(path, "update-ref", f"refs/heads/{BRANCH}", pack.head)


def _git(path, *arguments):
    command = ["git", f"--git-dir={path}", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()
