"""What the pages say, and how they fit a terminal."""

import contextlib
import io
import shlex
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from ledger_action import LedgerError, NeedsRecovery, NotSubmitted
from ledger_action.github.comments import MAX_COMMENT_BYTES
from ledger_action.ledger.commenting import Card
from ledger_action.views import listings, plain, results, runs, terminal
from ledger_action.views.comment import body_of
from ledger_action.views.page import Table
from tests.support import cli, job, open_ledger

ROUTING = {
    "policy_version": "2027.1",
    "ineligible_connectors": [{"connection_id": "local-llm", "reasons": ["tier too low"]}],
    "selection_reason": ["the cheapest that fits"],
}


def refuse(dispatch):
    raise NotSubmitted("no quota")


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    env = job() | {"GITHUB_REPOSITORY": "octo-org/widgets"}
    ledger = open_ledger(env, local=tmp_path_factory.mktemp("pages") / "my ledger")
    with contextlib.suppress(LedgerError):
        ledger.once("long", refuse, connector="jules", routing=ROUTING)
    ledger.once("long", lambda dispatch: "session-8", note="the quota was raised")
    attach = {"candidate_reference": {"pull": 1}, "result_manifest": {"files": 2}}
    ledger.append(key="long", state="candidate_observed,normalized", attach=attach)
    ledger.append(key="long", attach={"candidate_reference": {"pull": 2}})
    with contextlib.suppress(LedgerError):
        ledger.once("it's $lost", lambda dispatch: 1 / 0)
    return ledger


def on_terminal(page, width):
    console = Console(file=io.StringIO(), width=width)
    terminal.show(page, console)
    return console.file.getvalue()


def test_status_tells_the_whole_story(ledger):
    log = ledger.log(key="long")
    for text in (plain.render(runs.in_full(log)), on_terminal(runs.in_full(log), 200)):
        for part in (
            log.status.next_step,
            "the cheapest that fits",
            "local-llm: tier too low",
            "Attempt 1 on jules: definite_failure",
            "Failure: submission.failed",
            "Attempt 2 on jules: submitted, session-8",
            "Note: the quota was raised",
        ):
            assert part in text
        assert [line.split()[0] for line in text.splitlines() if "stale" in line] == ["result_manifest"]


def test_recover_gives_the_owner_and_lines_that_work_as_printed(ledger):
    with pytest.raises(NeedsRecovery) as raised:
        ledger.recover()
    (run,) = raised.value.result.runs
    narrow = on_terminal(listings.recovery(raised.value.result), 40)
    assert run.owner_url in narrow
    assert set(run.remedies) <= set(narrow.splitlines())
    line = next(line for line in narrow.splitlines() if "--as not-submitted" in line)
    assert cli(*shlex.split(line)[1:], "--settle", "0").status == 0


@pytest.mark.parametrize(("width", "columns"), [(140, "Plan"), (50, "State"), (16, "State")])
def test_a_list_fits_and_keeps_what_matters(ledger, width, columns):
    text = on_terminal(listings.listing(ledger.list(key_prefix="long")), width)
    assert columns in text
    assert "normalized" in text
    assert ("Plan" in text) == (width == 140)
    assert max(map(cell_len, text.splitlines())) <= max(width, len("State  normalized"))


def test_a_terminal_says_how_many_rows_it_left_out():
    assert "and 7 more" in on_terminal([Table(["n"], [[number] for number in range(507)])], 80)


def test_an_empty_ledger_and_an_empty_match_differ(ledger, tmp_path):
    assert "If there was one, run verify" in plain.render(
        listings.listing(open_ledger({}, local=tmp_path / "x").list())
    )
    assert "No runs match" in plain.render(listings.listing(ledger.list(key_prefix="none")))


def test_the_winner_of_a_claim_is_told_to_act_and_a_twin_to_wait(tmp_path):
    first, twin = (open_ledger(job(run), local=tmp_path / "ledger").claim("k") for run in (1, 2))
    assert "Perform the effect" in plain.render(results.claimed(first))
    assert "Do not submit it again" in plain.render(results.claimed(twin))


def test_a_comment_is_cut_to_fit_and_keeps_the_next_step(ledger):
    status = ledger.status(key="long")
    card = Card("ledger", replace(status, failures=status.failures * 6000))
    body = body_of(card)
    assert MAX_COMMENT_BYTES - 200 < len(body.encode()) <= MAX_COMMENT_BYTES
    assert card.version_in(body) == card.version
    assert "was cut" in body
    assert "Next: " in body
