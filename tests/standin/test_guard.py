"""Nothing here is aimed off loopback: other addresses only ever go to a mock."""

import os
import socket
from unittest.mock import Mock

import pytest
from requests.utils import get_environ_proxies, select_proxy

from tests.standin import guard


@pytest.mark.parametrize("host", ["api.github.com", b"example.invalid", "192.0.2.1", "2001:db8::1", ""])
def test_other_hosts_are_barred_before_the_real_call(host):
    real = Mock()
    with pytest.raises(guard.OffLoopback):
        guard.guard_lookup(real)(host, 443)
    with pytest.raises(guard.OffLoopback):
        guard.guard_method(real)(Mock(), (host, 443))
    real.assert_not_called()


def test_this_process_is_guarded(github, monkeypatch):
    monkeypatch.setattr(
        guard, "check", Mock(side_effect=guard.OffLoopback)
    )  # so that even loopback is barred
    address = "127.0.0.1", int(github.url.rpartition(":")[2])
    with pytest.raises(guard.OffLoopback):
        socket.getaddrinfo(*address)
    with socket.socket() as client, pytest.raises(guard.OffLoopback):
        client.connect(address)


def test_a_child_would_send_the_default_api_host_to_the_refusing_proxy(github):
    url = "https://api.github.com/graphql"
    assert select_proxy(url, get_environ_proxies(url)) == os.environ["https_proxy"]
    assert os.environ["https_proxy"].startswith("http://127.0.0.1:")
    assert get_environ_proxies(github.graphql_url) == {}


def test_a_child_that_is_sent_to_the_proxy_gets_nowhere(client, github, repo, tmp_path, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY")
    assert client.git(tmp_path, "ls-remote", repo.url).returncode
    assert not github.log


def test_the_registry_environment_is_clean_but_unguarded(registry_env):
    assert registry_env.get("https_proxy") != os.environ["https_proxy"]
    assert registry_env["GIT_CONFIG_GLOBAL"] == os.devnull
    assert not [name for name in registry_env if name.startswith(("GITHUB_", "GH_", "RUNNER_", "LEDGER_"))]
