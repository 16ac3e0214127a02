"""The first step of a job installs the dependencies: by any route, checked, whole or not at all."""

import os
import re
import signal
from pathlib import Path

import pytest


def pin_one_local_wheel(runner):
    (runner.action / "entrypoint/requirements.txt").write_text(runner.wheel("rfc8785", {"rfc8785.py": ""}))


def test_installers_see_the_network_settings_and_no_secret(runner, tmp_path):
    runner.program("uv", f'env > "{tmp_path}/seen"; exec "$real" "$@"')
    runner.step(INPUT_TOKEN="the-token", GITHUB_TOKEN="the-token", UV_NO_VERIFY_HASHES="1", NO_PROXY="a")
    seen = (tmp_path / "seen").read_text()
    assert "NO_PROXY=a" in seen
    assert "the-token" not in seen
    assert "UV_NO_VERIFY_HASHES" not in seen


def test_without_uv_pip_fetches_the_pinned_one(runner, tmp_path):
    script = f'#!/bin/sh\n: > "{tmp_path}/used"\nexec "{(runner.bin / "uv").resolve()}" "$@"\n'
    (runner.bin / "uv").unlink()
    pin = runner.wheel("uv", {"uv-1.data/scripts/uv": script})
    (runner.action / "entrypoint/uv-requirements.txt").write_text(pin)
    runner.step(PIP_REQUIRE_VIRTUALENV="1", PIP_USER="1")
    assert (tmp_path / "used").exists()


def test_pip_takes_over_when_uv_fails(runner):
    runner.program("uv", "exit 2")
    pin_one_local_wheel(runner)
    assert runner.step()["dependency"].endswith("rfc8785.py")


def test_uv_uses_the_mirror_that_was_set_for_pip(runner, tmp_path):
    pin_one_local_wheel(runner)
    page = tmp_path / "simple/rfc8785/index.html"
    page.parent.mkdir(parents=True)
    page.write_text('<a href="../../wheels/rfc8785-1-py3-none-any.whl">rfc8785-1-py3-none-any.whl</a>')
    runner.step(PIP_INDEX_URL=(tmp_path / "simple").as_uri(), UV_CACHE_DIR=str(tmp_path / "cache"))
    assert (runner.installs()[0] / "rfc8785-1.dist-info/INSTALLER").read_text().strip() == "uv"


def test_a_wheel_with_another_hash_is_refused_by_every_route(runner):
    lock = runner.action / "uv.lock"
    entry = r'(rfc8785-[^"]+\.whl", hash = "sha256:)\w+'
    lock.write_text(re.sub(entry, r"\g<1>" + "0" * 64, lock.read_text()))
    pin_one_local_wheel(runner)
    runner.wheel("rfc8785", {"rfc8785.py": "tampered = True"})
    *said, error = runner.failure().splitlines()
    assert any("DO NOT MATCH THE HASHES" in line for line in said)
    assert all(line.startswith("| ") for line in said)
    assert error.startswith("::error title=ledger-action::Could not install")
    assert not runner.installs()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_install_is_done_again(runner, tmp_path, ending):
    os.mkfifo(tmp_path / "installed")
    runner.program("uv", f'"$real" "$@"; echo > "{tmp_path}/installed"; exec sleep 60')
    with runner.start() as step:
        (tmp_path / "installed").read_text()
        os.killpg(step.pid, ending)
        assert step.communicate(timeout=30)[0] == ""
    assert not runner.installs()
    runner.program("uv", 'exec "$real" "$@"')
    runner.step()
    assert len(runner.installs()) == 1


def test_steps_that_install_at_once_share_one_result(runner, tmp_path):
    (tmp_path / "arrived").mkdir()
    wait_for_twin = f'cd "{tmp_path}/arrived"; : > $$; until [ "$(ls | wc -l)" -eq 2 ]; do sleep 0.02; done'
    runner.program("uv", f'({wait_for_twin}); exec "$real" "$@"')
    twins = [runner.start(), runner.start()]
    outputs = [twin.communicate(timeout=60)[0] for twin in twins]
    assert [twin.returncode for twin in twins] == [0, 0], outputs
    assert [path for path in runner.temp.glob("ledger-action/*") if path.is_dir()] == runner.installs()


def test_two_versions_in_one_job_keep_their_own_code_and_packages(runner, tmp_path):
    other = runner.add_action(tmp_path / "other")
    with (other / "entrypoint/requirements.txt").open("a") as pins:
        pins.write("# other pins\n")
    first, second, third = runner.step(), runner.step(other), runner.step()
    assert Path(second["action"]).is_relative_to(other)
    assert first["dependency"] == third["dependency"] != second["dependency"]
