"""Keeps tests on loopback: this process by wrapping `socket`, and its children by a proxy that refuses."""

import functools
import ipaddress
import socket

_PROXIES = ["http_proxy", "https_proxy", "all_proxy"]
_LOOPBACK = "127.0.0.1,localhost,::1"


class OffLoopback(PermissionError):
    pass


def check(host):
    name = host.decode() if isinstance(host, bytes) else host
    try:
        allowed = name in (None, "localhost") or ipaddress.ip_address(name).is_loopback
    except ValueError:
        allowed = False
    if not allowed:
        raise OffLoopback(f"Tests may only reach loopback, not {name!r}.")


def guard_lookup(function):
    @functools.wraps(function)
    def guarded(host, *args, **kwargs):
        check(host)
        return function(host, *args, **kwargs)

    return guarded


def guard_method(method):
    @functools.wraps(method)
    def guarded(self, *args):
        if isinstance(address := args[-1], tuple):  # anything else is a Unix socket's path
            check(address[0])
        return method(self, *args)

    return guarded


def child_variables(refusing_port):
    proxies = dict.fromkeys(_PROXIES, f"http://127.0.0.1:{refusing_port}") | {"no_proxy": _LOOPBACK}
    shouted = {name.upper(): value for name, value in proxies.items()}
    # Git's other transports would ignore the proxy, and so would Node's fetch unless told.
    return proxies | shouted | {"GIT_ALLOW_PROTOCOL": "file:http:https", "NODE_USE_ENV_PROXY": "1"}


def install(monkeypatch, refusing_port):
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        monkeypatch.setattr(socket, name, guard_lookup(getattr(socket, name)))
    for name in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, name, guard_method(getattr(socket.socket, name)))
    for name, value in child_variables(refusing_port).items():
        monkeypatch.setenv(name, value)
