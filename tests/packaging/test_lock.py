"""What the action installs is what uv.lock says, from the public index."""

import os
import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from entrypoint.install import TERMINAL_ONLY
from tests.act.tools import ROOT, require


def names(requirements):
    return set(re.findall(r"^([\w-]+)==", requirements, flags=re.MULTILINE))


def test_the_exported_pins_equal_the_lock(tmp_path):
    path = f"{require('uv').parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["bash", ROOT / "entrypoint/export.sh", tmp_path], env=os.environ | {"PATH": path}, check=True
    )
    stale = [
        name
        for name in ("requirements.txt", "uv-requirements.txt")
        if (tmp_path / name).read_text() != (ROOT / "entrypoint" / name).read_text()
    ]
    assert not stale, "run: ./run entrypoint/export.sh"


def test_uv_and_pip_leave_out_the_same_packages():
    command = [require("uv"), "export", "--frozen", "--no-default-groups", "--no-emit-project"]
    everything = names(subprocess.check_output(command, cwd=ROOT, text=True))
    assert everything - names((ROOT / "entrypoint/requirements.txt").read_text()) == set(TERMINAL_ONLY)


def test_the_lock_is_up_to_date_with_the_project(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    command = [require("uv"), "lock", "--check", "--offline", "--cache-dir", tmp_path]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, f"run: uv lock\n{result.stderr}"


@pytest.mark.parametrize(
    "system", ["manylinux_2_39", "unknown-linux-musl", "apple-darwin", "pc-windows-msvc"]
)
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_every_kind_of_runner_has_wheels(tmp_path, processor, system):
    if (processor, system) == ("aarch64", "pc-windows-msvc") and sys.version_info < (3, 12):
        pytest.skip("wheels for Windows on Arm begin with Python 3.12")
    command = [
        require("uv"),
        "sync",
        "--dry-run",
        "--frozen",
        "--offline",
        "--no-build",
        "--no-default-groups",
    ]
    command += ["--no-install-project", "--python", sys.executable, f"--python-platform={processor}-{system}"]
    environment = os.environ | {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "venv")}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_lock_names_only_the_public_index():
    """Locking behind a mirror writes the mirror's addresses, which no one else could install from."""
    urls = re.findall(r'"(\w+://[^"]+)"', (ROOT / "uv.lock").read_text())
    assert {urlsplit(url)[:2] for url in urls} == {("https", "pypi.org"), ("https", "files.pythonhosted.org")}
