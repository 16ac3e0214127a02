"""A report replaces an earlier one, and never touches a file that it did not write."""

import pytest

from ledger_action import Refused, UsageError
from ledger_action.views.report.site import Site
from tests.report.ledgers import files_in, page_of, step
from tests.support import open_ledger


@pytest.fixture
def ledger(tmp_path):
    ledger = open_ledger({}, local=tmp_path / "ledger")
    ledger.append(step("first", "admitted"))
    return ledger


def test_a_rebuild_clears_its_stale_pages_and_keeps_all_else(ledger, tmp_path, out):
    ledger.report(out)
    theirs = {
        "CNAME": b"example.com",
        "runs/notes.txt": b"mine",
        f"runs/{'0' * 20}.html": b"named like a run's page",
        "runs/kept.html": (out / page_of("first")).read_bytes(),
    }
    for name, content in theirs.items():
        (out / name).write_bytes(content)

    other = open_ledger({}, local=tmp_path / "other")
    other.append(step("second", "admitted"))
    other.report(out)
    other.report(tmp_path / "fresh")
    assert files_in(out) == files_in(tmp_path / "fresh") | theirs
    assert not list(out.glob(".*"))


@pytest.mark.parametrize("name", ["index.html", "report.css", page_of("first")])
def test_a_file_in_the_way_stops_it_before_anything_changes(ledger, out, name):
    ledger.report(out)
    (out / name).write_text("my own")
    before = files_in(out)
    ledger.append(step("second", "admitted"))
    with pytest.raises(Refused, match=name) as refusal:
        ledger.report(out)
    assert refusal.value.code == "file_in_the_way"
    assert files_in(out) == before


@pytest.mark.parametrize("name", ["runs", "index.html", "report.js"])
def test_a_link_is_neither_followed_nor_replaced(ledger, tmp_path, out, name):
    ledger.report(elsewhere := tmp_path / "elsewhere")
    before = files_in(elsewhere)
    out.mkdir()
    (out / name).symlink_to(elsewhere / name)
    ledger.append(step("second", "admitted"))
    with pytest.raises(Refused, match="was not written by report"):
        ledger.report(out)
    assert files_in(elsewhere) == before
    assert (out / name).is_symlink()


def test_a_build_that_is_cancelled_leaves_the_last_report_whole(ledger, out, monkeypatch):
    def cancel(*_):
        raise KeyboardInterrupt

    ledger.report(out)
    before = files_in(out)
    ledger.append(step("second", "admitted"))
    monkeypatch.setattr(Site, "finish", cancel)
    with pytest.raises(KeyboardInterrupt):
        ledger.report(out)
    assert files_in(out) == before


def test_out_must_name_a_directory(ledger, out):
    out.write_text("a file")
    with pytest.raises(Refused, match="Give another directory") as refusal:
        ledger.report(out)
    assert (refusal.value.code, out.read_text()) == ("cannot_write", "a file")
    with pytest.raises(UsageError, match="out is empty"):
        ledger.report("")
