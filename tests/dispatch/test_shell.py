"""`once` with a shell command as its effect."""

import json
import os
import signal
import subprocess

import pytest

from ledger_action import LedgerError
from tests.dispatch.scenes import KEY, attempted, never, refusal, times_out
from tests.support import CLI, action, cli, job, open_ledger


@pytest.fixture
def step(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda run=100, **env: world.step(run, env={"PATH": os.environ["PATH"], **env})


def says(text, then="true"):
    return f"printf '{text}' >> \"$LEDGER_OUTPUT\"; {then}"


def test_the_command_gets_its_variables_and_the_callers(step, tmp_path):
    key = "it's $(touch pwned) `too`"
    script = 'printf "%s\\n" "$LEDGER_DISPATCH_KEY" "$LEDGER_RUN_ID" "$LEDGER_ATTEMPT" "$MINE" > seen'
    result = step(MINE="kept").once(key, script)
    assert (tmp_path / "seen").read_text().splitlines() == [key, result.run_id, "1", "kept"]
    assert [path.name for path in tmp_path.iterdir()] == ["seen"]


@pytest.mark.parametrize(
    ("script", "exit_status", "submission", "external_id"),
    [
        ("true", 0, "submitted", None),
        (says(r"external-run-id=a=b\n"), 0, "submitted", "a=b"),
        (says(r"\xef\xbb\xbfEXTERNAL_RUN_ID = 7 \r\n\r\n"), 0, "submitted", "7"),
        ("exit 7", 3, "ambiguous", None),
        ("false; true", 3, "ambiguous", None),
        ("false | true", 3, "ambiguous", None),
        ("kill -KILL $$", 3, "ambiguous", None),
        ('rm "$LEDGER_OUTPUT"', 3, "ambiguous", None),
        ('yes x=y | head -c 2000000 > "$LEDGER_OUTPUT" || true', 3, "ambiguous", None),
        (says("external-run-id=7", "exit 1"), 3, "ambiguous", "7"),
        (says("external-run-id="), 3, "ambiguous", None),
        (says("external-run-id=null"), 3, "ambiguous", None),
        (says("submission=definate_failure"), 3, "ambiguous", None),
        (says(r"submission=definite_failure\nexternal-run-id=7", "exit 1"), 3, "ambiguous", "7"),
        (says(r"submission=definite_failure\nsubmission=", "exit 1"), 3, "ambiguous", None),
        (says("submission=definite_failure", "exit 1"), 1, "definite_failure", None),
        (says("submission=definite_failure"), 1, "definite_failure", None),
        ("echo \0", 1, "definite_failure", None),
    ],
)
def test_how_a_commands_end_is_recorded(step, script, exit_status, submission, external_id):
    try:
        ended, result = 0, step().once(KEY, script)
    except LedgerError as error:
        ended, result = error.exit_status, error.result
    assert (ended, result.status.submission, result.external_run_id) == (exit_status, submission, external_id)


@pytest.mark.parametrize(
    ("line", "retryable"), [("", True), ("retryable=false", False), ("retryable=?", False)]
)
def test_a_definite_failure_is_retryable_unless_it_says_otherwise(step, line, retryable):
    error = refusal(
        "effect_failed", step().once, KEY, says(rf"submission=definite_failure\n{line}", "exit 1")
    )
    assert error.result.status.failures[0].retryable is retryable


def test_a_misspelt_name_is_pointed_out(step, caplog):
    step().once(KEY, says("external-runid=7"))
    assert "external-runid" in caplog.text


@pytest.mark.parametrize("line", ["7F3A-b0c1-99e2", "s3cretAbc0==", "{token: 7F3A-b0c1, a=b}"])
def test_a_stray_line_is_pointed_out_but_not_shown_since_it_may_be_a_providers_reply(step, caplog, line):
    step().once(KEY, says(rf"external-run-id=7\n{line}"))
    assert caplog.messages == ["Ignored line 2 in $LEDGER_OUTPUT: not a known name=value."]


@pytest.mark.parametrize(
    ("lookup", "submission"),
    [
        (says(r"found=true\nexternal-run-id=7"), "submitted"),
        (says("found=true"), "submitted"),
        (says("found=false"), "definite_failure"),
        (says(r"found=false\nexternal-run-id=null"), "definite_failure"),
        (says("found=false", "exit 1"), "ambiguous"),
        (says(r"found=false\nexternal-run-id=7"), "ambiguous"),
        (says(r"found=true\nexternal-run-id="), "ambiguous"),
        (says("found="), "ambiguous"),
        ("echo found=false", "ambiguous"),
    ],
)
def test_how_a_lookups_end_is_recorded(step, lookup, submission):
    attempted(step(), times_out)
    attempted(step(101), "true", lookup=lookup)
    assert step().status(key=KEY).attempts[0].submission_state == submission


def test_a_finished_commands_background_work_is_left_running(step, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    step().once(KEY, "exec 3<>pipe; read -r -t 60 line <&3 >/dev/null 2>&1 &")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_WRONLY | os.O_NONBLOCK), "w") as pipe:  # needs a reader
        assert pipe.write("still there\n")


def test_a_failed_commands_background_work_is_stopped(step, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        attempted(step(), "exec 3>pipe; (sleep 20; echo effect >&3) & exit 1")
        os.set_blocking(pipe.fileno(), True)
        assert pipe.read() == ""


def test_a_cancellation_as_the_command_starts_keeps_it_from_running(step, tmp_path, monkeypatch):
    started, popen = [], subprocess.Popen

    def interrupted(arguments, **options):
        process = popen(arguments, **options)
        if arguments[-1].endswith("touch effect"):
            started.append(process)
            raise KeyboardInterrupt
        return process

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    with pytest.raises(KeyboardInterrupt):
        step().once(KEY, "touch effect")
    assert (started[0].wait(), list(tmp_path.iterdir())) == (1, [])


def start(github, repo, script):
    return subprocess.Popen(
        [*CLI, "once", "--json", "--key", KEY, "--run", script],
        env=os.environ | github.env(repo) | job(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_output_streams_while_the_command_runs_and_stays_out_of_the_json(github, repo):
    with start(
        github, repo, 'echo working; read -r id; echo "external-run-id=$id" > "$LEDGER_OUTPUT"'
    ) as caller:
        assert "working\n" in iter(caller.stderr.readline, "")
        output, _ = caller.communicate("job-1\n")
    assert (caller.returncode, json.loads(output)["external_run_id"]) == (0, "job-1")


# It ignores both signals, as does its child. Both hold our pipes, which close only once they are dead.
STUBBORN = "trap '' INT TERM; sleep 45 & echo working; wait"


def stop(github, repo, script, *signals):
    with start(github, repo, script) as caller:
        assert "working\n" in iter(caller.stderr.readline, "")
        for each in signals:
            caller.send_signal(each)
        output, _ = caller.communicate(timeout=30)
    return caller.returncode, output, open_ledger(github.env(repo) | job(101))


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGTERM], [signal.SIGINT, signal.SIGTERM]])
def test_a_cancellation_stops_a_stubborn_command_and_records_ambiguous(github, repo, signals):
    exit_status, output, successor = stop(github, repo, says("external-run-id=7", STUBBORN), *signals)
    assert (exit_status, json.loads(output)["error"]["code"]) == (3, "submission_unknown")
    result = refusal("submission_unknown", successor.once, KEY, never).result
    assert (result.status.submission, result.external_run_id) == ("ambiguous", "7")


def test_a_cancelled_command_may_say_that_it_did_nothing(github, repo):
    script = f"refuse() {{ {says('submission=definite_failure', 'exit 1')}; }}; trap refuse TERM"
    exit_status, _, successor = stop(github, repo, f"{script}; sleep 45 & echo working; wait", signal.SIGINT)
    assert (exit_status, successor.claim(KEY).attempt) == (1, 2)


def test_the_command_does_not_outlive_a_caller_that_is_killed(github, repo):
    exit_status, _, successor = stop(github, repo, STUBBORN, signal.SIGKILL)
    assert (exit_status, successor.status(key=KEY).submission) == (-signal.SIGKILL, "not_submitted")


def test_the_token_input_reaches_neither_the_command_nor_the_lookup(github, repo, tmp_path):
    attempted(open_ledger(github.env(repo) | job()), times_out)
    inputs = {"command": "once", "key": KEY, "run": "env > run.env", "settle": "0"}
    inputs["lookup"] = says("found=false", "env > lookup.env")
    ran = action(tmp_path, inputs, github.env(repo) | job(101) | {"GH_TOKEN": "the-callers-own"})

    assert (ran.status, ran.outputs["claimed"], ran.outputs["attempt"]) == (0, "true", "2")
    for name in ("run.env", "lookup.env"):
        variables = (tmp_path / name).read_text()
        assert "GH_TOKEN=the-callers-own" in variables
        assert github.default_token not in variables


def test_an_input_that_the_command_does_not_take_is_refused_before_the_claim(github, repo, tmp_path):
    ran = action(tmp_path, {"command": "claim", "key": KEY, "run": "true"}, github.env(repo) | job())
    assert (ran.status, ran.outputs["error-code"], github.log) == (2, "unknown_option", [])


def test_once_at_a_terminal_with_a_local_ledger(tmp_path):
    once = ["once", "--local", "ledger", "--key", KEY, "--run", "echo sent | tee -a effects", "--final"]
    first, second = cli(*once, cwd=tmp_path), cli(*once, "--json", cwd=tmp_path)
    assert (first.status, first.stdout.splitlines()[0]) == (0, "sent")
    assert (second.status, second.json["outcome"], second.json["status"]["open"]) == (0, "done", False)
    assert (tmp_path / "effects").read_text() == "sent\n"
