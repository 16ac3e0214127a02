"""A page as GitHub's Markdown, for step summaries and comments.

Backslashes are not enough there: GitHub finds mentions, issue numbers, addresses and emoji in the text
that Markdown leaves. It passes over code, so every word that is more than a word is set as code.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from ledger_action.views.page import (
    Block,
    Cell,
    Code,
    Facts,
    Heading,
    Page,
    Paragraph,
    Table,
    Timeline,
    given,
    span_of,
)
from ledger_action.views.text import one_line, web_address

_SIGNS = {"good": "✅ ", "warning": "⚠️ ", "bad": "❌ "}
_FENCE = "```"
_LETTERS = r"(?:[A-Za-z]|[^\x00-\x7f])+"
_NUMBER = r"[0-9]+(?:[-.,][0-9]+)*[A-Za-z%]?|[0-9]{2}(?::[0-9]{2}){1,2}"
# Beside any punctuation or symbol, ASCII or not, an underscore can start or end emphasis.
_JOINT = r"(?:[-']|(?<=\w)_(?=\w))"
_WORD = re.compile(rf"""[("']*(?:{_LETTERS}(?:{_JOINT}{_LETTERS})*|{_NUMBER})[)"',.;:!?]*""")
_LIKE_A_COMMIT = re.compile(r"[0-9a-fA-F]{7}")


def render(page: Page, limit: int, when_cut: str) -> str:
    """At most `limit` bytes of UTF-8. If the page takes more, it ends early, with the words `when_cut`."""
    notice = f"\n> {text(when_cut)}\n"
    room = limit - len(f"{_FENCE}\n{notice}".encode())
    lines: list[str] = []
    in_code = False
    for line in chain.from_iterable(_lines(block, first=n == 0) for n, block in enumerate(page)):
        if (room := room - len(line.encode()) - 1) < 0:
            ending = f"{_FENCE}\n{notice}" if in_code else notice
            return "".join(lines) + ending if lines or len(ending.encode()) <= limit else ""
        in_code ^= line == _FENCE
        lines.append(line + "\n")
    return "".join(lines)


def text(words: str) -> str:
    """One line that reads as `words`, wherever it is put."""
    runs = groupby(one_line(words).split(), _is_mere_word)
    line = " ".join(" ".join(run) if mere else _code(" ".join(run)) for mere, run in runs)
    return re.sub(r"^([0-9]+)([.)])", r"\1\\\2", line)  # it would start a list


def _is_mere_word(word: str) -> bool:
    return bool(_WORD.fullmatch(word)) and not _LIKE_A_COMMIT.search(word)


def _code(words: str) -> str:
    """A backtick would end the code and a bar a table's cell, so those stand between pieces of code."""
    inner = words.rstrip(".,;:") or words
    pieces = re.sub(
        r"([`|])|( +)|[^`| ](?:[^`|]*[^`| ])?",
        lambda found: f"&#{ord(found[1])};" if found[1] else found[2] or f"`{found[0]}`",
        inner,
    )
    return pieces + words[len(inner) :]


def _lines(block: Block, *, first: bool) -> Iterator[str]:
    match block:
        case Heading(title, tone):
            yield f"{'###' if first else '####'} {_SIGNS.get(tone, '')}{text(title)}"
        case Paragraph(words):
            yield _cell(words)
        case Facts(pairs):
            yield from (f"- **{text(name)}:** {_cell(value)}" for name, value in given(pairs))
        case Table(columns, rows) if rows:
            yield from _table(columns, (map(_cell, row) for row in rows))
        case Timeline(moments) if moments:
            yield from _table(
                ("Record", "State", "When", "Details"),
                (
                    (*map(_cell, (each.number, each.what, each.when)), "<br>".join(map(_cell, each.details)))
                    for each in moments
                ),
            )
        case Code(lines) if lines:
            yield _FENCE
            for line in map(one_line, lines):  # a fence that is indented by four spaces closes nothing
                yield f"    {line}" if line.lstrip().startswith(_FENCE) else line
            yield _FENCE
        case _:
            return
    yield ""


def _table(columns: Sequence[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    for row in chain([map(text, columns), ["---"] * len(columns)], rows):
        yield f"| {' | '.join(row)} |"


def _cell(cell: Cell) -> str:
    span = span_of(cell)
    shown = text(span.text)
    if url := web_address(span.url):
        shown = f"[{shown}]({url})"
    return f"**{shown}**" if shown and span.tone == "bad" else shown
