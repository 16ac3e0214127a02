"""The page for an error of any command."""

from ledger_action.errors import LedgerError
from ledger_action.views.page import Heading, Page, Paragraph, Table, Tone

_TITLES: dict[int, tuple[str, Tone]] = {
    1: ("Failed", "bad"),
    2: ("Wrong usage", "bad"),
    3: ("Needs attention", "warning"),
    4: ("GitHub did not answer in time", "bad"),
}


def describe_error(error: LedgerError) -> Page:
    title, tone = _TITLES.get(error.exit_status, ("Stopped", "warning"))
    page: Page = [Heading(f"{title}: {error.code}", tone), Paragraph(error.message)]
    if len(error.problems) > 1:
        rows = [
            (place_of(each.file, each.line), each.path, each.message, each.code) for each in error.problems
        ]
        page.append(Table(("File", "Path", "Problem", "Code"), rows))
    return page


def place_of(file: str | None, line: int | None) -> str | None:
    return f"{file}:{line}" if file and line else file
