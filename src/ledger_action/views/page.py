"""A description of what to show, with no markup in it. All of its text may come from strangers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "good", "warning", "bad", "muted"]


@dataclass(frozen=True)
class Span:
    text: str
    url: str | None = None
    tone: Tone = "plain"


Cell = Span | str | int | None


@dataclass(frozen=True)
class Heading:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Paragraph:
    text: Span | str


@dataclass(frozen=True)
class Facts:
    """Names and values. One whose value is None is left out."""

    pairs: Sequence[tuple[str, Cell]]


@dataclass(frozen=True)
class Table:
    """One with no rows is left out. A narrow terminal drops the `optional` columns, from the last."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    optional: Sequence[str] = ()


@dataclass(frozen=True)
class Code:
    """Lines to copy, never wrapped."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Moment:
    number: Cell
    what: Span
    when: str
    details: Sequence[Cell] = ()


@dataclass(frozen=True)
class Timeline:
    moments: Sequence[Moment]


Block = Heading | Paragraph | Facts | Table | Code | Timeline
Page = list[Block]


def span_of(cell: Cell) -> Span:
    return cell if isinstance(cell, Span) else Span("" if cell is None else str(cell))


def given(pairs: Sequence[tuple[str, Cell]]) -> list[tuple[str, Span]]:
    return [(name, span_of(value)) for name, value in pairs if value is not None]


def link(url: str | None) -> Span | None:
    return Span(url, url) if url else None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
