"""Run a user's shell command, and be able to stop all that it started."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping

from ledger_action.errors import Refused

# A cancelled runner kills us about ten seconds after its first signal, and the ledger write comes
# after this wait.
_SECONDS_TO_STOP = 1.5


def run(script: str, env: Mapping[str, str], *, cwd: str | None = None) -> int:
    """Run `script` under `bash -eo pipefail` and return its exit status.

    Its output streams to wherever `sys.stdout` points, so it follows a redirection made for `--json`.
    If we are interrupted, the command is dead by the time the exception leaves this function.
    """
    # By full path, because Windows would otherwise prefer the WSL launcher in its system folder.
    bash = shutil.which("bash", path=env.get("PATH")) or "bash"
    sys.stdout.flush()
    try:
        child = subprocess.Popen(
            [bash, "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            env=env,
            cwd=cwd,
            stdout=2 if sys.stdout is sys.stderr else None,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise Refused("command_not_started", f"Could not start the command with bash: {error}.") from None
    try:
        return child.wait()
    except BaseException:
        _stop(child)
        raise


def _stop(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True, check=False)
    else:
        try:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(child.pid, signal.SIGTERM)
                child.wait(_SECONDS_TO_STOP)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
    child.wait()
