"""A memory's restore and save, against a shallow clone, commit and push: `python -m benchmarks.memory`.

Both sides change one file of the same branch on the stand-in for GitHub, under its latency model.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from ledger_action import Memory, credentials
from tests.standin import MODEL_LATENCY, GitHub
from tests.support import CLI

BRANCH = "memory-merged/notes"


def timings(sizes=(10, 1000), repeats=5):
    """A row for each number of files, with each way's median seconds, requests and speed against Git."""
    return [{"files": size, **_compared(size, repeats)} for size in sizes]


def _compared(size, repeats):
    with tempfile.TemporaryDirectory() as scratch, GitHub(Path(scratch)) as github:
        repo = github.create_repo("octo-org/widgets")
        env = {"PATH": os.environ["PATH"], "RUNNER_TEMP": scratch, **github.env(repo)}
        _fill(repo, env, Path(scratch, "first"), size)
        github.latency = MODEL_LATENCY
        token = env["GITHUB_TOKEN"]
        # Git offers a token in the URL only once it has been refused. A header spares it those two requests.
        header = f"http.extraHeader=AUTHORIZATION: basic {credentials.basic_auth(token)}"
        ways = {
            "library": partial(_by_library, env, "merged"),
            "library, four levels": partial(_by_library, env, "none"),
            "command line": partial(_by_command_line, env),
            "git": partial(_by_git, env, repo.url.replace("://", f"://x-access-token:{token}@"), []),
            "git, tuned": partial(_by_git, env, repo.url, ["-c", header]),
        }
        runs = {name: [] for name in ways}
        for turn in range(repeats + 1):  # by turns, so that a busy moment slows every way alike
            for name, way in ways.items():
                github.log.clear()
                started = time.perf_counter()
                way(Path(scratch, f"{name}-{turn}"))
                runs[name].append((time.perf_counter() - started, len(github.log)))
    # The first turn pays for imports, and for making the lowest level's branch.
    found = {
        name: {"seconds": round(statistics.median(s for s, _ in rest), 3), "requests": rest[-1][1]}
        for name, (_, *rest) in runs.items()
    }
    for way in found.values():
        way["times_git"], way["times_tuned_git"] = (
            round(found[name]["seconds"] / way["seconds"], 2) for name in ("git", "git, tuned")
        )
    return found


def _fill(repo, env, directory, size):
    repo.commit(BRANCH, {f"{n}.md": f"A thing worth remembering about {n}.\n" * 28 for n in range(size)})
    _by_library(env, "merged", directory)


def _edit(directory):
    with (directory / "0.md").open("a") as file:
        print(directory.name, file=file)


def _by_library(env, level, directory):
    """Opened twice, so that the save knows only what the restore's note tells it."""
    Memory("notes", level=level, env=env).restore(directory)
    _edit(directory)
    Memory("notes", level=level, env=env).save(directory, max_file_count=2000)


def _by_command_line(env, directory):
    options = ["--id=notes", "--level=merged", f"--path={directory}", "--max-file-count=2000"]
    subprocess.run([*CLI, "memory", "restore", *options], env=env, check=True, capture_output=True)
    _edit(directory)
    subprocess.run([*CLI, "memory", "save", *options], env=env, check=True, capture_output=True)


def _by_git(env, url, settings, directory):
    git = ["git", *settings, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run([*git, "clone", "-q", "--depth=1", "-b", BRANCH, url, directory], env=env, check=True)
    _edit(directory)
    for arguments in (["commit", "-qam", "Save"], ["push", "-q"]):
        subprocess.run([*git, *arguments], cwd=directory, env=env, check=True)


if __name__ == "__main__":
    print(json.dumps(timings(), indent=1))
