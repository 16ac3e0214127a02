"""Programs that tests need and a fresh machine may lack."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def unavailable(reason):
    """Skip the test, except in CI, where a skip would hide that nothing was checked."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and CI may not skip this test", pytrace=False)
    pytest.skip(reason)


def require(program):
    """The path of a program on PATH or under .tools/, where `.ci/run` and `./run` install theirs."""
    directories = [*os.get_exec_path(), *map(str, ROOT.glob(".tools/*/bin"))]
    found = shutil.which(program, path=os.pathsep.join(directories))
    return Path(found) if found else unavailable(f"{program} is not installed (.ci/install installs it)")
