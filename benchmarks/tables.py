"""Results as Markdown tables, and their places in a page."""

import re
from dataclasses import dataclass, field

MISSED = "**missed**"


@dataclass
class Table:
    name: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]] = field(default_factory=list)

    def add(self, *cells):
        """Cells that are left off the end stay empty."""
        self.rows.append((*map(str, cells), *[""] * (len(self.header) - len(cells))))

    @property
    def misses(self):
        return [row[0] for row in self.rows if any(MISSED in cell for cell in row)]

    def __str__(self):
        lines = (f"| {' | '.join(row)} |" for row in (self.header, *self.rows))
        return "\n".join([next(lines), "|---" * len(self.header) + "|", *lines])


def verdict(target, met):
    return f"{target}: {'met' if met else MISSED}"


def duration(seconds):
    if seconds < 0.1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:,.{2 if seconds < 10 else 1 if seconds < 100 else 0}f} s"


def size(count):
    return f"{count / 1e3:,.1f} KB" if count < 1e6 else f"{count / 1e6:,.1f} MB"


def placed(table, page):
    """`page` with `table` between its two markers."""
    opening, closing = f"<!-- measured: {table.name} -->", "<!-- end of table -->"
    found = re.search(f"{re.escape(opening)}.*?{closing}", page, re.DOTALL)
    if not found:
        raise LookupError(f"The page has no place for this table. Add {opening} and {closing} to it.")
    return f"{page[: found.start()]}{opening}\n\n{table}\n\n{closing}{page[found.end() :]}"
