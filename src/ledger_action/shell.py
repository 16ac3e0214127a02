"""Run a user's shell command, and be able to stop all that it started."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping

from ledger_action.errors import Refused

# A cancelled runner kills us about ten seconds after its first signal, and the ledger write comes
# after this wait.
_SECONDS_TO_STOP = 1.5
# It is told the command's process group, then that it has ended. Our death closes the pipe between the two.
_WATCHDOG = 'read -r group && ! read -r ended && [ "$group" != ended ] && kill -KILL -- "-$group"'


def run(script: str, env: Mapping[str, str], *, cwd: str | None = None) -> int:
    """Run `script` under `bash -eo pipefail` and return its exit status.

    Its output streams to wherever `sys.stdout` points, so it follows a redirection made for `--json`.
    If we are interrupted, the command is dead by the time the exception leaves this function.
    """
    # By full path, because Windows would otherwise prefer the WSL launcher in its system folder.
    bash = [shutil.which("bash", path=env.get("PATH")) or "bash", "--noprofile", "--norc"]
    sys.stdout.flush()
    with contextlib.ExitStack() as stack:
        try:
            tell_watchdog = stack.enter_context(_watchdog(bash))
            child = subprocess.Popen(
                [*bash, "-eo", "pipefail", "-c", script],
                env=env,
                cwd=cwd,
                stdout=2 if sys.stdout is sys.stderr else None,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            message = f"Could not start the command with bash: {error}."
            raise Refused("command_not_started", message) from None
        try:
            tell_watchdog(str(child.pid))
            return child.wait()
        except BaseException:
            _stop(child)
            raise
        finally:
            tell_watchdog("ended")


@contextlib.contextmanager
def _watchdog(bash: list[str]) -> Iterator[Callable[[str], None]]:
    """A process that kills the command if we are killed.

    Recovery takes our end as proof that the effect can no longer happen, so no orphan may go on with it.
    """
    if sys.platform == "win32":  # it has no process groups to kill
        yield lambda line: None
        return
    with subprocess.Popen(
        [*bash, "-c", _WATCHDOG],
        env={},
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:

        def tell(line: str) -> None:
            assert watchdog.stdin
            with contextlib.suppress(BrokenPipeError):
                watchdog.stdin.write(f"{line}\n".encode())

        yield tell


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
