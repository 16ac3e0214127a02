"""Whatever a stranger writes, it stays text in every medium."""

import csv
import io
import re
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from ledger_action import Ledger
from ledger_action.views import listings, markdown, plain, terminal
from ledger_action.views.page import Code, Facts, Heading, Moment, Paragraph, Span, Table, Timeline
from ledger_action.views.text import for_log, one_line

PIECES = [
    *"`|\\*_~#>-+=@&;:[]()<!$.,\"' \t\n\r\x00\x1b\x9b\x85\u2028\u202e\xa0\ud800",
    *("```", "``" * 50, "---", "1. ", "2) ", "    ", "<!--", "<img src=x>", "&amp;", "[a](b)", "[^1]"),
    *("@octocat", "#12", "GH-12", "deadbeef", "www.example.com", "http://a.b", "a@b.co", ":smile:"),
    *("::error::", "##[error]", "\x1b[31m", "\x1b]8;;x\x07", "[red]", "=1+1", "word", "é", "日本"),
    *("«_", "_»", "“", "€"),
]
strange = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# What GitHub makes a link, mention, emoji or formula of, in the text that Markdown leaves.
GITHUB_FINDS = re.compile(r"[@#$]|GH-[0-9]|www\.|://|:[a-z_+]+:|[0-9a-f]{7}")
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff]")
TOKEN = "ghp_" + "a1" * 18


def page_of(text):
    return [
        Heading(text),
        Paragraph(text),
        Facts([(text, text), ("link", Span(text, "https://example.test/" + text))]),
        Table((text, "b"), [(text, text)]),
        Timeline([Moment(1, Span(text), text, [text])]),
        Code([text]),
    ]


def tokens_of(page, limit=10**6):
    for token in PARSER.parse(markdown.render(page, limit, "It was cut.")):
        yield from token.children if token.children is not None else [token]


def structure(page):
    return [(token.type, token.tag) for token in tokens_of(page) if token.type not in ("text", "code_inline")]


@given(strange)
@settings(max_examples=200)
@example("\\|` `")
@example("«_approved_» “_by_” €_a_€ ")
def test_markdown_gains_no_structure(text):
    text += "x"
    assert structure(page_of(text)) == structure(page_of("x"))
    assert not any(
        GITHUB_FINDS.search(each.content) for each in tokens_of(page_of(text)) if each.type == "text"
    )


@given(strange)
@settings(max_examples=300)
def test_markdown_reads_as_the_text(text):
    for block in (Paragraph(text), Table([""], [[text]])):
        assert "".join(token.content for token in tokens_of([block])) == " ".join(one_line(text).split())


@pytest.mark.parametrize("url", ["javascript:alert(1)", "file:///etc/passwd", "//example.test"])
def test_only_web_addresses_become_links(url):
    assert markdown.render([Paragraph(Span("here", url))], 1000, "") == "here\n\n"


@given(st.integers(0, 700))
def test_markdown_keeps_to_its_limit_and_says_so(limit):
    page = [Heading("日本"), Table(["a"], [["é" * 9]] * 8), Code(["line"] * 30), Paragraph("the end")]
    text = markdown.render(page, limit, "It was cut.")
    words = [token.content for token in tokens_of(page, limit) if token.type == "text"]
    assert len(text.encode()) <= limit
    assert words[-1] in ("the end", "It was cut.") if limit > 20 else "the end" not in text


@given(strange)
def test_a_log_gets_no_workflow_command(text):
    shown = plain.render(page_of(text))
    assert not CONTROL.search(shown)
    assert "##[" not in shown
    assert not any(line.lstrip().startswith("::") for line in shown.splitlines())


def on_terminal(page, width=200):
    console = Console(file=io.StringIO(), force_terminal=True, color_system="standard", width=width)
    terminal.show(page, console)
    return console.file.getvalue()


@given(strange, st.sampled_from([10, 40, 200]))
@settings(max_examples=60)
def test_a_terminal_gets_no_escape_but_ours(text, width):
    ours = r"\x1b\[[0-9;]*m|\x1b\]8;(?:id=\d+;https://example\.test/[!-~]*|;)\x1b\\"
    assert not CONTROL.search(re.sub(ours, "", on_terminal(page_of(text), width)))
    assert "\x1b" not in on_terminal([Paragraph(text)], width)


def test_richs_own_markup_stays_text():
    assert on_terminal(page_of("[red]:smile:[/red]")).count("[red]:smile:[/red]") == 12


def test_no_medium_shows_a_credential():
    page = page_of(TOKEN)
    assert TOKEN not in plain.render(page) + on_terminal(page) + markdown.render(page, 10**6, "")


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    ledger = Ledger(local=tmp_path_factory.mktemp("csv") / "ledger")
    ledger.append(key="k")
    return ledger.list()


@given(text=strange)
@example(text='a;"=1+1')
@example(text="::error::boo")
@example(text="a ##[error]boo")
def test_csv_has_no_formula_or_workflow_command_and_keeps_its_shape(listing, text):
    run = replace(listing.runs[0], key=text, actor=text, external_run_id=text)
    written = listings.as_csv(replace(listing, runs=[run]))
    header, row = csv.reader(io.StringIO(written))
    assert len(row) == len(header)
    assert row[0].replace("'", "") == for_log(text).replace("'", "")
    assert "##[" not in written
    assert not any(line.lstrip().startswith("::") for line in written.splitlines())
    cells = [*row, *written.split(";")]
    assert not any(cell.lstrip(' "').startswith(tuple("=+-@\t\r")) for cell in cells)
