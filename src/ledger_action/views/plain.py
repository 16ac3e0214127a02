"""A page as plain lines, for pipes and workflow logs."""

from collections.abc import Iterator, Sequence

from ledger_action.views.page import (
    Block,
    Cell,
    Code,
    Facts,
    Heading,
    Page,
    Paragraph,
    Span,
    Table,
    Timeline,
    given,
    span_of,
)
from ledger_action.views.text import for_log, one_line

_WIDEST_PADDING = 60  # one long cell does not push every other row apart


def render(page: Page) -> str:
    blocks = ("".join(for_log(line) + "\n" for line in _lines(block)) for block in page)
    return "\n".join(filter(None, blocks))


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text) | Paragraph(text):
            yield _with_address(span_of(text))
        case Facts(pairs):
            yield from _aligned([(name, _with_address(value)) for name, value in given(pairs)])
        case Table(columns, rows) if rows:
            yield from _aligned([columns, *rows])
        case Timeline(moments):
            heads = _aligned([(each.number, each.when, each.what) for each in moments])
            for head, moment in zip(heads, moments, strict=True):
                yield head
                yield from (f"    {span_of(detail).text}" for detail in moment.details)
        case Code(lines):
            yield from lines


def _with_address(span: Span) -> str:
    return f"{span.text}  {span.url}" if span.url not in (None, span.text) else span.text


def _aligned(rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    texts = [[one_line(span_of(cell).text) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*texts, strict=True)]
    for row in texts:
        yield "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip()
