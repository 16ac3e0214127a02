"""A page for a person at a terminal. Nothing else imports rich, which the action does not install."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from rich import progress, table
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.text import Text

from ledger_action.views.page import (
    Block,
    Cell,
    Code,
    Facts,
    Heading,
    Moment,
    Page,
    Paragraph,
    Span,
    Table,
    Timeline,
    given,
    span_of,
)
from ledger_action.views.text import one_line, web_address

_STYLES = {"plain": "none", "good": "green", "warning": "yellow", "bad": "red", "muted": "dim"}
_SIGNS = {"good": "✓ ", "warning": "! ", "bad": "✗ "}
_GAP = 2
_NARROWEST_VALUE = 20
_RUNS_WITHOUT_A_BAR = 200
_NEARLY_DONE = 0.97
_MAX_ROWS = 500  # more than anybody scrolls through, and rich takes its time over each


def show(page: Page, console: Console | None = None) -> None:
    console = console or Console()
    previous: Block | None = None
    with console:
        for block in filter(_has_content, page):
            is_section = isinstance(previous, Heading) and previous is not page[0]
            if previous and not is_section:
                console.line()
            _show(block, console)
            previous = block


def show_errors(messages: Sequence[str], *, after_a_page: bool) -> None:
    console = Console(stderr=True)
    console.line(int(after_a_page))
    for message in messages:
        console.print(Text.assemble(("error: ", "bold red"), _text(message)))


def _has_content(block: Block) -> bool:
    match block:
        case Facts(pairs):
            return bool(given(pairs))
        case Table(rows=parts) | Code(parts) | Timeline(parts):
            return bool(parts)
    return True


def _show(block: Block, console: Console) -> None:
    match block:
        case Heading(text, tone):
            sign = "" if console.options.ascii_only else _SIGNS.get(tone, "")
            console.print(_text(Span(sign + text, tone=tone)), style="bold")
        case Paragraph(text):
            console.print(_text(text))
        case Facts(pairs):
            _show_facts(given(pairs), console)
        case Table():
            _show_table(block, console)
        case Timeline(moments):
            _show_timeline(moments, console)
        case Code(lines):
            for line in lines:
                console.print(_text(line), style="cyan", soft_wrap=True)


def _show_facts(pairs: Sequence[tuple[str, Span]], console: Console) -> None:
    width = max(cell_len(one_line(name)) for name, _ in pairs) + _GAP
    for name, value in pairs:
        label = _text(Span(name, tone="muted"))
        label.align("left", width)
        _hang(label, Text(" " * width), value, console)


def _hang(first: Text, rest: Text, value: Cell, console: Console) -> None:
    """Wrap words beside a margin. An id or an address stays in one piece, so that it can be copied."""
    text, room = _text(value), console.width - first.cell_len
    lines = text.wrap(console, room) if " " in text.plain and room >= _NARROWEST_VALUE else [text]
    for number, line in enumerate(lines):
        line.rstrip()
        console.print(Text.assemble(rest if number else first, line), soft_wrap=True)


def _show_table(block: Table, console: Console) -> None:
    """As room runs out: drop optional columns, wrap between words, and at last give each row a block."""
    rows = block.rows[:_MAX_ROWS]
    columns = {n: [_text(name), *(_text(row[n]) for row in rows)] for n, name in enumerate(block.columns)}
    columns = {n: texts for n, texts in columns.items() if any(texts[1:])}

    def fits(width_of: Callable[[list[Text]], int]) -> bool:
        return sum(width_of(texts) + _GAP for texts in columns.values()) - _GAP <= console.width

    def widest_word(texts: list[Text]) -> int:
        """One that would take over a third of the screen may be folded."""
        widest = max((cell_len(word) for text in texts for word in text.plain.split()), default=0)
        return min(widest, max(console.width // 3, _NARROWEST_VALUE))

    for name in reversed(block.optional):
        if not fits(lambda texts: max(text.cell_len for text in texts)):
            columns.pop(block.columns.index(name), None)
    if fits(widest_word):
        grid = table.Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False, header_style="dim")
        for texts in columns.values():
            one_word = max(text.cell_len for text in texts) <= widest_word(texts)
            grid.add_column(texts[0], overflow="fold", no_wrap=one_word)
        for cells in zip(*(texts[1:] for texts in columns.values()), strict=True):
            grid.add_row(*cells)
        console.print(grid)
    else:
        show([Facts([(block.columns[n], row[n]) for n in columns]) for row in rows], console)
    if more := len(block.rows) - len(rows):
        console.print(Text(f"... and {more:,} more. Send the output to a pager or a file to see all.", "dim"))


def _show_timeline(moments: Sequence[Moment], console: Console) -> None:
    dot, rail = "*|" if console.options.ascii_only else "●│"
    width = max(len(span_of(each.number).text) for each in moments)
    for moment in moments:
        number = _text(moment.number)
        number.align("right", width)
        head = Text.assemble(
            number, " ", (dot, _STYLES[moment.what.tone]), " ", _text(moment.what), style="bold"
        )
        console.print(Text.assemble(head, "  ", _text(Span(moment.when, tone="muted"))))
        margin = Text(f"{'':{width}} {' ' if moment is moments[-1] else rail} ", "dim")
        for detail in moment.details:
            _hang(margin, margin, detail, console)


def _text(cell: Cell) -> Text:
    """A `Text` is never searched for rich's markup or emoji, as a string would be."""
    span = span_of(cell)
    text = Text(one_line(span.text))
    text.stylize(Style.parse(_STYLES[span.tone]) + Style(link=web_address(span.url)))
    return text


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """A small ledger gets no bar. It leaves just before the end, as what follows may print."""
    bar = progress.Progress(
        progress.TextColumn(label),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(label, total=1)
    reports = count()

    def advance(share: float) -> None:
        bar.update(task, completed=share)
        if share < _NEARLY_DONE and next(reports) >= _RUNS_WITHOUT_A_BAR:
            bar.start()
        elif bar.live.is_started:
            bar.stop()

    try:
        yield advance
    finally:
        advance(1)
