"""The token reaches GitHub's Authorization header and nothing else, wherever it is planted."""

import logging
import os
import shutil
import traceback

import pytest

from ledger_action import Ledger, credentials
from ledger_action.errors import LedgerError
from tests.records.samples import changed, record
from tests.standin import faults
from tests.standin.messages import Reply, json_reply
from tests.storage.places import plant
from tests.support import BRANCH, action, cli, open_ledger


@pytest.fixture
def token(github):
    """It has no known shape, so only being in use protects it."""
    token = "Shapeless0Token1With2Both3Cases4And5Some6More7Length8To9It"
    github._tokens[token] = github._tokens[github.default_token]
    return token


def leaks(token, *texts):
    """Any sixteen characters of it count, in any letter case, as does the form that Git sends."""
    text = " ".join(map(str, texts)).lower()
    forms = (token.lower(), credentials.basic_auth(token).lower()[20:])
    return any(form[start : start + 16] in text for form in forms for start in range(len(form) - 15))


def all_said_by(call):
    try:
        return repr(call())
    except LedgerError as error:
        said = traceback.format_exception(error)[-1], "".join(traceback.format_exception(error))
        return f"{said} {error!r} {vars(error)}"


def test_the_check_itself_sees_a_leak(token):
    assert leaks(token, token[5:30].upper())
    assert leaks(token, credentials.basic_auth(token))


def test_planted_in_replies(github, repo, token, caplog):
    caplog.set_level(logging.DEBUG, "ledger_action")
    said = f"{'padding ' * 12}{token} and {credentials.basic_auth(token)}"
    replies = [
        *(json_reply({"message": said}, status) for status in (401, 403, 422)),
        json_reply({"errors": [{"message": said}]}),
        json_reply({"errors": [{"type": "FORBIDDEN", "message": said * 2}]}),
        Reply(200, said.encode()),
        Reply(502, said.encode()),
        Reply(302, b"", {"location": f"{github.url}/?token={token}"}),
    ]
    for reply in replies:
        for on in ("read", "/activity", "mutation"):
            if on == "/activity" and reply.body.startswith(b'{"errors"'):
                continue
            injection = github.inject(faults.Fault("echo", lambda *_, reply=reply: reply), on, times=None)
            ledger = open_ledger(github.env(repo, token), branch=f"b{next(github.ids)}", timeout=0.5)
            shown = all_said_by(lambda ledger=ledger: ledger.append(record()))
            github.heal()
            assert injection.hits
            assert "Error" in shown or "Declined" in shown or "Unreachable" in shown
            assert not leaks(token, shown, caplog.text), (reply, on)


def test_planted_in_inputs(github, repo, token, tmp_path):
    env = github.env(repo, token)
    plant(repo)
    (tmp_path / f"{token}.json").write_text(f'{{"key": "k", "note": {token}}}')
    (tmp_path / "a.yaml").write_text(f"key: k\n{token}: 1\n---\nkey: *{token}\n")
    (tmp_path / "a.json").write_text(f'{{"title": "{token}"}}')
    names = ("key", "run_id", "state", "if_state", "note", "connector", "event_id", "request", "draft")
    names += (
        "external_run_id",
        "source_revision",
        "routing",
        "attach",
        "allowed_states",
        "key_prefix",
        "records",
    )
    calls = [
        *(lambda name=name: open_ledger(env).append(**{"key": "k", name: token}) for name in names),
        *(lambda name=name: open_ledger(env, **{name: token}).append(key="k") for name in ("repo", "branch")),
        *(lambda file=file: open_ledger(env).append(file) for file in (token, *tmp_path.iterdir())),
        lambda: open_ledger(env).append(changed(record(), {"/event/actor/login": token})),
        lambda: open_ledger(env).append(key="k", note=f"{'a' * 230}{token}"),
        lambda: open_ledger(env).append(key="k", work_unit=tmp_path / "a.json"),
        lambda: open_ledger(env).append(key="k", attach=f"candidate_reference={tmp_path}/a.json"),
        lambda: open_ledger(env | {"GITHUB_ACTOR": token}).append(key="k"),
        lambda: open_ledger({}, local=repo.path, token=token).append(key="k", note=token),
        lambda: Ledger.validate(tmp_path),
        lambda: vars(open_ledger(env)),
    ]
    for number, call in enumerate(calls):
        assert not leaks(token, all_said_by(call)), number
    assert (repo.branches(), len(repo.commits(BRANCH))) == ([BRANCH, "main"], 1)


def test_planted_in_a_reply_to_the_command_line_and_the_action(github, repo, token, tmp_path):
    github.inject(faults.refuse(f"no entry for {token}", status=403), times=None)
    env = github.env(repo, token) | {"LEDGER_DEBUG": "1"}
    for ran in (cli("append", "--key", "k", "--json", env=env), action(tmp_path, {"key": "k"}, env)):
        shown = [line for line in ran.stdout.splitlines() if not line.startswith("::add-mask::")]
        assert ran.status == 1
        assert "no entry for ***" in str(shown)
        assert not leaks(token, shown, ran.stderr, ran.outputs, ran.summary)


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script as git")
def test_git_is_not_given_the_token_for_local_work(token, tmp_path, monkeypatch):
    (spy := tmp_path / "git").write_text(
        f'#!/bin/sh\n{{ echo "$@"; env; }} >> "{tmp_path}/seen"\nexec "{shutil.which("git")}" "$@"\n'
    )
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for name in ("GITHUB_TOKEN", "GH_TOKEN"):
        monkeypatch.setenv(name, token)
    Ledger(local=tmp_path / "ledger").append(key="k")
    assert "fast-import" in (tmp_path / "seen").read_text()
    assert not leaks(token, *(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()))
