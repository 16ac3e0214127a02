"""A page as plain lines, for pipes and workflow logs."""

from collections.abc import Iterator, Sequence

from ledger_action.views.page import Block, Cell, Code, Facts, Heading, Page, Paragraph, Table, span_of
from ledger_action.views.text import for_log, one_line


def render(page: Page) -> str:
    blocks = ("".join(for_log(line) + "\n" for line in _lines(block)) for block in page)
    return "\n".join(filter(None, blocks))


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text) | Paragraph(text):
            yield span_of(text).text
        case Facts(pairs):
            yield from _aligned([(name, span_of(v).url or v) for name, v in pairs if v is not None])
        case Table(columns, rows) if rows:
            yield from _aligned([columns, *rows])
        case Code(lines):
            yield from lines


def _aligned(rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    texts = [[one_line(span_of(cell).text) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        yield "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip()
