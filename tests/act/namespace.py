"""A network namespace with nothing in it but loopback.

Linux keeps the namespace per thread, and new threads and processes inherit it. So once the test's thread has
entered one, the servers that the test starts and the programs that it runs are all inside.
"""

import ctypes
import functools
import os
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

CLONE_NEWNET = 0x40000000
SIOCGIFFLAGS, SIOCSIFFLAGS = 0x8913, 0x8914
IFF_UP = 0x1
IFREQ = struct.Struct("16sH22x")

AS_NAMESPACE_ROOT = ["unshare", "--user", "--map-root-user"]


@functools.cache
def can_enter():
    """Whether this process may make a namespace itself, as root may."""
    return _succeeds(["unshare", "--net", "true"])


@functools.cache
def child_can_enter():
    """Whether a child may, by becoming root of a user namespace. A process with threads cannot become one."""
    return _succeeds([*AS_NAMESPACE_ROOT, "unshare", "--net", "true"])


def is_closed():
    with socket.socket() as probe:
        # Some kernels give every namespace idle tunnel devices, so ask which ones are up.
        return [name for _, name in socket.if_nameindex() if _is_up(probe, name)] == ["lo"]


@contextmanager
def loopback_only():
    with Path("/proc/thread-self/ns/net").open() as outside:
        _libc("unshare", CLONE_NEWNET)
        try:
            with socket.socket() as control:
                _interface_flags(control, SIOCSIFFLAGS, "lo", IFF_UP)
            yield
        finally:
            # Root of a user namespace may not go back. That process runs this one test, so it need not.
            with suppress(PermissionError):
                _libc("setns", outside.fileno(), CLONE_NEWNET)


def _is_up(control, name):
    return _interface_flags(control, SIOCGIFFLAGS, name) & IFF_UP


def _interface_flags(control, request, name, flags=0):
    import fcntl  # Windows has none, and still loads this module

    return IFREQ.unpack(fcntl.ioctl(control, request, IFREQ.pack(name.encode(), flags)))[1]


def _libc(function, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _succeeds(command):
    try:
        return sys.platform == "linux" and subprocess.run(command, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False
