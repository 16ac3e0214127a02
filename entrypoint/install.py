"""Install the locked dependencies, with nothing but the standard library to start from.

Every route takes wheels only and checks their hashes. The packages are built up in a scratch directory and
renamed into place, so the destination is complete if it exists, whoever was interrupted or got there first.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
UV = "uv.exe" if os.name == "nt" else "uv"

# Only the terminal views use these. requirements.txt leaves them out too.
TERMINAL_ONLY = ("markdown-it-py", "mdurl", "pygments", "rich")

# Installers keep the caller's settings for where packages come from, but not for what goes where.
INSTALLER_SETTING = re.compile(r"(UV|PIP)_|PYTHON|VIRTUAL_ENV$|CONDA_PREFIX$")
NETWORK_SETTING = re.compile(
    r"INDEX|FIND_LINKS|CERT|TLS|PROXY|_HOST|KEYRING|TIMEOUT|RETRIES|CACHE_DIR|OFFLINE"
)
SECRET = re.compile(r"(LEDGER_)?INPUT_|(GITHUB|GH)_TOKEN$|ACTIONS_.*TOKEN$")
MIRROR_SETTINGS = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")

FROM_HASHED_WHEELS = ("--quiet", "--no-deps", "--require-hashes", "--only-binary", ":all:")


class InstallError(Exception):
    """One route failed. The message is what the installer said."""


def install(destination: Path) -> None:
    """Create `destination` by the fastest route that works, or end the step with an error."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    # pip comes last: it is several times slower, but it knows a mirror that only pip.conf names.
    for route in (with_uv, with_pip):
        with tempfile.TemporaryDirectory(dir=destination.parent, ignore_cleanup_errors=True) as scratch:
            try:
                publish(route(Path(scratch)), destination)
                return
            except (InstallError, OSError) as error:
                failures.append(str(error))
            except KeyboardInterrupt:
                sys.exit(130)
    for line in "\n".join(dict.fromkeys(failures)).splitlines():
        print(f"| {line}")  # the bar keeps a line from being read as a workflow command
    print(
        "::error title=ledger-action::Could not install the action's dependencies; the installer's output is"
        f" above. Python {sys.version.split()[0]} needs pip, or uv on PATH, and a way to the package index:"
        " set PIP_INDEX_URL or UV_DEFAULT_INDEX if this runner uses a mirror."
    )
    sys.exit(1)


def with_uv(scratch: Path) -> Path:
    uv = [str(uv_on_path() or fetch_uv(scratch))]
    options = ["--python", sys.executable, "--no-python-downloads"]
    mirror = next(filter(None, map(os.environ.get, MIRROR_SETTINGS)), None)
    if mirror:
        options += [*FROM_HASHED_WHEELS, "--target", "packages", "-r", str(HERE / "requirements.txt")]
        run([*uv, "pip", "install", *options], scratch, UV_DEFAULT_INDEX=mirror)
        return scratch / "packages"
    # The lock has each wheel's address, so this asks no index, and with a warm cache needs no network.
    options += ["--quiet", "--frozen", "--no-build", "--no-default-groups", "--no-install-project"]
    options += [f"--no-install-package={name}" for name in TERMINAL_ONLY]
    venv = scratch / "venv"
    run([*uv, "sync", "--project", str(HERE.parent), *options], scratch, UV_PROJECT_ENVIRONMENT=str(venv))
    return venv / "Lib" / "site-packages" if os.name == "nt" else next(venv.glob("lib/*/site-packages"))


def with_pip(scratch: Path) -> Path:
    return pip_install("requirements.txt", scratch / "packages")


def uv_on_path() -> Path | None:
    # Not shutil.which, which looks in the workspace on Windows and wherever PATH has a relative entry.
    candidates = (Path(directory, UV) for directory in os.get_exec_path())
    return next((uv for uv in candidates if uv.is_absolute() and os.access(uv, os.X_OK)), None)


def fetch_uv(scratch: Path) -> Path:
    """Having pip fetch uv, and uv the rest, takes a third of the time that pip needs alone."""
    return pip_install("uv-requirements.txt", scratch / "uv") / "bin" / UV


def pip_install(requirements: str, target: Path) -> Path:
    options = ["--no-compile", "--no-user", "--no-input", "--disable-pip-version-check", *FROM_HASHED_WHEELS]
    options += ["--target", str(target), "-r", str(HERE / requirements)]
    run([sys.executable, "-I", "-m", "pip", "install", *options], target.parent, PIP_REQUIRE_VIRTUALENV="0")
    return target


def run(command: list[str], scratch: Path, **settings: str) -> None:
    """Run an installer away from the workspace and its configuration files."""
    environment = {name: value for name, value in os.environ.items() if installer_may_see(name)}
    result = subprocess.run(
        command,
        cwd=scratch,
        env=environment | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    if result.returncode != 0:
        raise InstallError(result.stdout.strip() or f"{command[0]} exited with {result.returncode}")


def installer_may_see(name: str) -> bool:
    if SECRET.match(name):
        return False
    return not INSTALLER_SETTING.match(name) or bool(NETWORK_SETTING.search(name))


def publish(packages: Path, destination: Path) -> None:
    try:
        packages.rename(destination)
    except OSError:
        if not destination.is_dir():  # otherwise a twin finished first, with the same packages
            raise
