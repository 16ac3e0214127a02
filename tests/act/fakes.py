"""Artifacts, caches and Pages as copies of directories. A job runs this file with a function's name.

Everything lives under ACT_STORE: `artifacts/RUN_ID/NAME/`, `caches/ID/`, `pages/`.
"""

import fnmatch
import glob
import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

STORE = Path(os.environ["ACT_STORE"])


def given(name, default=""):
    return os.environ.get(f"INPUT_{name.upper()}", "").strip() or default


def lines(name):
    return [line.strip() for line in given(name).splitlines() if line.strip()]


def write(channel, name, value):
    with Path(os.environ[channel]).open("a") as file:
        print(f"{name}={value}", file=file)


def fail(message):
    print(f"::error::{message}")
    sys.exit(1)


def copy(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)


def expand(patterns):
    """The paths that the patterns name, and the files at or under them, less those of `!` patterns."""
    roots, files = [], set()
    for pattern in patterns:
        text = str(Path(pattern.lstrip("!")).expanduser().absolute())
        matches = [Path(match) for match in glob.glob(text, recursive=True)]  # noqa: PTH207 (absolute)
        found = {file for match in matches for file in (match, *match.rglob("*")) if file.is_file()}
        if pattern.startswith("!"):
            files -= found
        elif found:
            files |= found
            literal = Path(text)
            while glob.has_magic(str(literal)):
                literal = literal.parent
            roots.append(literal)
    return roots, sorted(files)


def artifacts(run_id=None):
    return STORE / "artifacts" / (run_id or os.environ["GITHUB_RUN_ID"])


def upload_artifact(name="artifact", path="", if_none="warn"):
    name = given("name", name)
    if set(name) & set('":<>|*?\r\n\\/'):
        fail(f"The artifact name is not valid: {name}")
    roots, files = expand(lines("path") or [path])
    if files:
        base = Path(os.path.commonpath(roots))
        base = base.parent if base.is_file() else base
    if files and given("include-hidden-files") != "true":
        files = [file for file in files if not any(part[0] == "." for part in file.relative_to(base).parts)]
    if not files:
        level = {"warn": "::warning::", "error": "::error::", "ignore": ""}[
            given("if-no-files-found", if_none)
        ]
        print(f"{level}No files were found with the provided path: {given('path')}")
        sys.exit(level == "::error::")
    artifact = artifacts() / name
    if given("overwrite") == "true":
        shutil.rmtree(artifact, ignore_errors=True)
    try:
        artifact.mkdir(parents=True)
    except FileExistsError:
        fail(f"An artifact named {name} already exists on the workflow run")
    for file in files:
        copy(file, artifact / file.relative_to(base))
    write("GITHUB_OUTPUT", "artifact-id", artifact.stat().st_ino)


def download_artifact():
    # Without a token the real action ignores run-id.
    available = artifacts(given("run-id") if given("github-token") else None)
    destination = Path(given("path", ".")).expanduser().absolute()
    name, pattern = given("name"), given("pattern", "*")
    if name and not (available / name).is_dir():
        fail(f"Artifact not found for name: {name}")
    matching = [path for path in sorted(available.glob("*")) if fnmatch.fnmatchcase(path.name, pattern)]
    chosen = [available / name] if name else matching
    # A lone artifact gets no folder of its own, even when a pattern chose it.
    merge = len(chosen) == 1 or given("merge-multiple") == "true"
    for artifact in chosen:
        shutil.copytree(artifact, destination if merge else destination / artifact.name, dirs_exist_ok=True)
    write("GITHUB_OUTPUT", "download-path", destination)


def upload_pages_artifact():
    upload_artifact(name="github-pages", path="_site", if_none="error")


def deploy_pages():
    site = artifacts() / given("artifact_name", "github-pages")
    if not site.is_dir():
        fail(f"No artifacts named {site.name} were found for this workflow run")
    shutil.rmtree(STORE / "pages", ignore_errors=True)
    shutil.copytree(site, STORE / "pages")
    write("GITHUB_OUTPUT", "page_url", (STORE / "pages").as_uri() + "/")


def cache_version():
    # Hosted runners all have the same temporary directory, and act's jobs do not.
    paths = "|".join(lines("path")).replace(os.environ["RUNNER_TEMP"], "RUNNER_TEMP")
    return hashlib.sha256(paths.encode()).hexdigest()


def cache_entries(ref):
    """The entries saved on this ref for the same `path` input, newest first."""
    found = [json.loads(path.read_text()) for path in STORE.glob("caches/*/entry.json")]
    usable = [entry for entry in found if (entry["ref"], entry["version"]) == (ref, cache_version())]
    return sorted(usable, key=lambda entry: entry["id"], reverse=True)


def find_cache(key):
    for ref in (os.environ["GITHUB_REF"], os.environ["ACT_DEFAULT_REF"]):
        entries = cache_entries(ref)
        matches = [entry for entry in entries if entry["key"] == key]
        for prefix in (key, *lines("restore-keys")):
            matches += [entry for entry in entries if entry["key"].startswith(prefix)]
        if matches:
            return matches[0]
    return None


def restore_cache():
    key = given("key") or fail("Input required and not supplied: key")
    write("GITHUB_OUTPUT", "cache-primary-key", key)
    entry = find_cache(key)
    if entry is None:
        if given("fail-on-cache-miss") == "true":
            fail(f"Failed to restore cache entry: {key}")
        print(f"Cache not found for input keys: {key}")
        return
    if given("lookup-only") != "true":
        for number, name in enumerate(entry["files"]):
            copy(STORE / "caches" / str(entry["id"]) / str(number), Path(name))
    write("GITHUB_OUTPUT", "cache-matched-key", entry["key"])
    write("GITHUB_OUTPUT", "cache-hit", json.dumps(entry["key"] == key))
    write("GITHUB_STATE", "matched", entry["key"])


def save_cache():
    key, ref = given("key"), os.environ["GITHUB_REF"]
    _, files = expand(lines("path"))
    if not files:
        print("::warning::Path Validation Error: the paths to cache do not exist")
    elif os.environ["ACT_CACHE_SAVES"] != "allowed":
        print("::warning::cache write denied: token has no writable scopes")
    elif any(entry["key"] == key for entry in cache_entries(ref)):
        print(f"::warning::Unable to reserve cache with key {key}")
    else:
        scratch = Path(tempfile.mkdtemp(dir=STORE))
        for number, file in enumerate(files):
            copy(file, scratch / str(number))
        entry = {
            "id": time.time_ns() // 1000,
            "ref": ref,
            "key": key,
            "version": cache_version(),
            "size_in_bytes": sum(file.stat().st_size for file in files),
            # Relative, as in the real archive: each job has its own directories, laid out alike.
            "files": [os.path.relpath(file) for file in files],
        }
        (scratch / "entry.json").write_text(json.dumps(entry))
        (STORE / "caches").mkdir(exist_ok=True)
        scratch.rename(STORE / "caches" / str(entry["id"]))


def save_cache_after_job():
    if os.environ.get("STATE_matched") != given("key"):  # noqa: SIM112 (the runner keeps the case)
        save_cache()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
