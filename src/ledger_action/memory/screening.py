"""Show a change to the user's own command, which can block it."""

import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ledger_action import shell
from ledger_action.errors import Refused, quoted
from ledger_action.memory import disk
from ledger_action.memory.checks import Changes


def screen(command: str, changes: Changes, level: str, env: Mapping[str, str]) -> None:
    """It sees copies, so what is saved is what was checked."""
    with tempfile.TemporaryDirectory(prefix="ledger-", ignore_cleanup_errors=True) as scratch:
        before, after, patch = (Path(scratch, name) for name in ("before", "after", "patch"))
        disk.write(before, {path: change.before for path, change in changes.items()})
        disk.write(after, {path: change.after for path, change in changes.items()})
        diff = ["git", "diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text"]
        with patch.open("wb") as output, suppress(FileNotFoundError):
            subprocess.run(
                [*diff, "--no-renames", "before", "after"], cwd=scratch, stdout=output, check=False
            )
        if not patch.stat().st_size:  # a screen that reads it would pass anything
            raise Refused("git_failed", "Could not make the patch for screen. Is Git installed?")
        shown = {"BEFORE": before, "AFTER": after, "PATCH": patch, "LEVEL": level}
        status = shell.run(command, {**env, **{f"LEDGER_MEMORY_{k}": str(v) for k, v in shown.items()}})
    if status:
        files = quoted(", ".join(sorted(changes)), 300)
        message = f"The screen command exited with status {status}, so the change to {files} was not saved."
        raise Refused("screen_blocked", message)
