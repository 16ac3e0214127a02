"""Put the action's source and locked dependencies on the import path, and hand over to it.

Every step runs this file, so it imports next to nothing; only the first step of a job loads `install.py`.
"""

import hashlib
import os
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent


def restore_environment(settings: list[str]) -> None:
    """Apply `NAME=value` and bare `NAME` (unset), as `run.sh` found them."""
    for setting in settings:
        name, was_set, value = setting.partition("=")
        if was_set:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


def packages_directory(home: Path) -> Path:
    """One directory for each interpreter and set of pins, so versions of the action can share a job."""
    identity = f"{sys.executable}\n{sys.version}\n".encode() + (HERE / "requirements.txt").read_bytes()
    return home / f"packages-{hashlib.sha256(identity).hexdigest()[:16]}"


def may_cache_beside_source() -> bool:
    workspace = os.environ.get("GITHUB_WORKSPACE")
    in_workspace = bool(workspace and ROOT.is_relative_to(Path(workspace).resolve()))
    return not in_workspace and os.access(ROOT / "src", os.W_OK)


def launch() -> None:
    restore_environment(sys.argv[2:])
    del sys.argv[2:]

    home = Path(os.environ["RUNNER_TEMP"]).resolve() / "ledger-action"
    if not may_cache_beside_source():
        sys.pycache_prefix = str(home / "bytecode")

    packages = packages_directory(home)
    if not packages.is_dir():
        sys.path.append(str(HERE))
        from install import install

        sys.path.pop()
        install(packages)
    sys.path += [str(ROOT / "src"), str(packages)]

    from ledger_action.commands.process import spare_the_collector

    spare_the_collector()

    from ledger_action.commands.action import main

    main()


if __name__ == "__main__":
    launch()
