"""Run a user's shell command, and be able to stop all that it started."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

from ledger_action.errors import Refused

# A cancelled runner kills us about ten seconds after its first signal, and the ledger write comes
# after this wait.
_SECONDS_TO_STOP = 1.5
# It is told the command's process group, lets the command begin, and is told when that has ended.
# Our death closes its input before the last of these.
_WATCH = 'read -r group && echo begin && ! read -r ended && kill -KILL -- "-$group"'


def run(script: str, env: Mapping[str, str], *, cwd: str | None = None) -> int:
    """Run `script` under `bash -eo pipefail` and return its exit status.

    Its output streams to wherever `sys.stdout` points, so it follows a redirection made for `--json`.
    If it fails or we are interrupted, all of its process group is stopped before this function ends.
    """
    # By full path, because Windows would otherwise prefer the WSL launcher in its system folder.
    bash = [shutil.which("bash", path=env.get("PATH")) or "bash", "--noprofile", "--norc"]
    sys.stdout.flush()
    with contextlib.ExitStack() as stack:
        try:
            watchdog = stack.enter_context(_watchdog(bash))
            child = subprocess.Popen(
                [*bash, "-eo", "pipefail", "-c", watchdog.preamble + script],
                env=env,
                cwd=cwd,
                stdout=2 if sys.stdout is sys.stderr else None,
                pass_fds=watchdog.descriptors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            message = f"Could not start the command with bash: {error}."
            raise Refused("command_not_started", message) from None
        try:
            watchdog.tell(child.pid)
            if child.wait() and sys.platform != "win32":  # what it left running could still have the effect
                _stop(child)
            return child.returncode
        except BaseException:
            _stop(child)
            raise
        finally:
            watchdog.tell(child.pid)


class _Watchdog(NamedTuple):
    preamble: str = ""  # holds the command back until it is watched
    descriptors: tuple[int, ...] = ()
    pipe: IO[bytes] | None = None

    def tell(self, group: int) -> None:
        if self.pipe:
            with contextlib.suppress(BrokenPipeError):
                self.pipe.write(b"%d\n" % group)


@contextlib.contextmanager
def _watchdog(bash: list[str]) -> Iterator[_Watchdog]:
    """A process that kills the command if we are killed.

    Recovery takes our end as proof that the effect can no longer happen, so no orphan may go on with it.
    """
    if sys.platform == "win32":  # it has no process groups to kill
        yield _Watchdog()
        return
    with subprocess.Popen(
        [*bash, "-c", _WATCH],
        env={},
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdout
        gate = process.stdout.fileno()
        yield _Watchdog(f"read -r -u {gate} _; exec {gate}<&-; ", (gate,), process.stdin)


def _stop(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True, check=False)
    else:
        try:
            with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(child.pid, signal.SIGTERM)
                child.wait(_SECONDS_TO_STOP)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
    child.wait()
