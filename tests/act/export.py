"""The action as a runner downloads it, and a uv cache from which it installs offline."""

import compileall
import hashlib
import os
import py_compile
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.act.tools import ROOT, require

# act copies the whole export for each step, so it holds only what a job can reach.
SHIPPED = (".github", "action.yml", "entrypoint", "memory", "pyproject.toml", "src", "uv.lock")

VERSION = re.search(r'^version = "(.*)"', (ROOT / "pyproject.toml").read_text(), re.MULTILINE)[1]
PYTHON = Path(sys._base_executable).resolve()


def export_action(destination, source=ROOT):
    """Copy the action's files as they are now, committed or not."""
    destination.mkdir(parents=True)
    for name in SHIPPED:
        if (source / name).is_dir():
            shutil.copytree(source / name, destination / name, ignore=shutil.ignore_patterns("__pycache__"))
        elif (source / name).exists():
            shutil.copy(source / name, destination)
    return destination


def precompile(directory):
    """Spare every job the compiling. Bytecode checked by time would not survive being copied."""
    compileall.compile_dir(
        directory, quiet=2, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
    )


def warm_uv_cache(registry_env):
    """A cache with the action's dependencies, kept between test runs. Filling it needs the package index."""
    import fcntl  # Windows has none, and still loads this module

    uv = require("uv")
    identity = f"{sys.version} {uv.resolve()} {uv.stat().st_mtime}".encode() + (ROOT / "uv.lock").read_bytes()
    cache = ROOT / ".tools" / "uv-cache" / hashlib.sha256(identity).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "filled").open("a") as marker:
        fcntl.flock(marker, fcntl.LOCK_EX)
        if not (cache / "filled").read_text():
            _fill(cache, uv, registry_env)
            marker.write("yes")
    return cache


def _fill(cache, uv, registry_env):
    environment = {name: value for name, value in registry_env.items() if "INDEX" not in name}
    environment |= {"UV_CACHE_DIR": str(cache), "PATH": f"{uv.parent}{os.pathsep}{os.environ['PATH']}"}
    program = "import install, pathlib, sys; install.with_uv(pathlib.Path(sys.argv[1]))"
    with tempfile.TemporaryDirectory() as scratch:
        command = [PYTHON, "-B", "-c", program, scratch]
        subprocess.run(command, cwd=ROOT / "entrypoint", env=environment, check=True)
    # uv links every file of an unpacked wheel into place, so bytecode left there comes along.
    for unpacked in cache.glob("archive-*"):
        precompile(unpacked)


def runner_path(directory, *programs):
    """A PATH with Python, the given programs and the system's own, but nothing of the project's .venv."""
    directory.mkdir()
    (directory / "python3").symlink_to(PYTHON)
    for program in programs:
        (directory / program).symlink_to(require(program))
    return os.pathsep.join([str(directory), "/usr/bin", "/bin"])
