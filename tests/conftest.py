"""What every test gets: a clean environment, no network beyond loopback, and a GitHub stand-in on request."""

import os
import signal
import socket
from contextlib import suppress
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.standin import GitHub, guard, schema

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

_INHERITED = ("GITHUB_", "GH_", "RUNNER_", "LEDGER_", "GIT_CONFIG", "GIT_AUTHOR_", "GIT_COMMITTER_")
_GIT_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@pytest.fixture(scope="session", autouse=True)
def _sandbox():
    """Covers fixtures of every scope. Yields the variables that the guard replaced."""
    with suppress(schema.SchemaUnavailable):  # raised again in the tests that need the schema
        schema.download()
    with pytest.MonkeyPatch.context() as patch, socket.socket() as refusing:
        for name in [
            name for name in os.environ if name.startswith(_INHERITED) or name in _GIT_HOOK_VARIABLES
        ]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_TERMINAL_PROMPT", "0")
        refusing.bind(("127.0.0.1", 0))  # held but never listening, so every connection is refused
        port = refusing.getsockname()[1]
        replaced = {name: os.environ.get(name) for name in guard.child_variables(port)}
        guard.install(patch, port)
        yield replaced


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell starts a background job with SIGINT ignored, which the programs that we test would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _own_environment():
    """No variable that a test sets reaches the next one."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def registry_env(_sandbox):
    """The environment for a child process that has to install packages: clean, but with the network."""
    return {name: value for name, value in {**os.environ, **_sandbox}.items() if value is not None}


@pytest.fixture(autouse=True)
def _own_tokens():
    """The product remembers every token of its process, and one test's must not redact another's text."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ledger_action.credentials._in_use", frozenset())
        yield


@pytest.fixture
def github(tmp_path_factory):
    with GitHub(tmp_path_factory.mktemp("github")) as github:
        yield github


@pytest.fixture
def repo(github):
    return github.create_repo("octo-org/widgets")
