"""The `act` and `loopback_only` fixtures. pyproject.toml loads this plugin for every test."""

import functools
import subprocess
import sys

import pytest

from tests.act import namespace
from tests.act.export import export_action, precompile, runner_path, warm_uv_cache
from tests.act.harness import Act, Machine
from tests.act.third_party import write_actions
from tests.act.tools import require, unavailable


@pytest.fixture(scope="session")
def uv_cache(registry_env):
    return warm_uv_cache(registry_env)


@pytest.fixture(scope="session")
def act_machine(request, tmp_path_factory):
    program = require("act")
    home = tmp_path_factory.mktemp("act-machine")
    path = runner_path(home / "bin", "uv", "node", "git")
    action = export_action(home / "ledger-action")
    precompile(action)
    return Machine(program, path, request.getfixturevalue("uv_cache"), action, write_actions(home))


@pytest.fixture
def loopback_only():
    """Run the test, its servers and its child processes where no other host can be reached."""
    if not namespace.can_enter():
        unavailable("this system does not let the user make a network namespace")
    with namespace.loopback_only():
        yield


@pytest.fixture(autouse=True)
def _enter_namespace_before_any_server_starts(request):
    if "loopback_only" in request.fixturenames:
        request.getfixturevalue("loopback_only")


@pytest.fixture
def act(act_machine, loopback_only, github, repo, tmp_path_factory):
    return Act(act_machine, github, repo, tmp_path_factory.mktemp("act"))


def pytest_collection_modifyitems(items):
    """Without root, hand each test that needs a namespace to a pytest that is root of a user namespace."""
    for item in items:
        needs_namespace = "loopback_only" in getattr(item, "fixturenames", ())
        if needs_namespace and not namespace.can_enter() and namespace.child_can_enter():
            item.setup = lambda: None
            item.runtest = functools.partial(_run_as_namespace_root, item)


def _run_as_namespace_root(item):
    if "act" in item.fixturenames:
        require("act")
    command = [*namespace.AS_NAMESPACE_ROOT, sys.executable, "-m", "pytest", "-n0", "-q", "-rs", item.nodeid]
    # The default temporary directory is named after the user, and root's is not ours.
    command += ["--basetemp", item.config._tmp_path_factory.mktemp("namespace-root")]
    child = subprocess.run(command, cwd=item.config.rootpath, capture_output=True, text=True)
    if child.returncode != 0:
        pytest.fail(child.stdout + child.stderr, pytrace=False)
    if "1 skipped" in child.stdout:
        pytest.skip(child.stdout.splitlines()[-2])
