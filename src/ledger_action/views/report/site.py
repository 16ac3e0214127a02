"""Write the report's pages: one for each run as it streams past, and then the overview."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ledger_action.ledger.audit.verifying import Verification
from ledger_action.records.canonical import format_time, text_hash
from ledger_action.runs import layout
from ledger_action.runs.chain import Run
from ledger_action.runs.plans import Attention
from ledger_action.runs.status import Links, Status
from ledger_action.views.page import counted
from ledger_action.views.report import charts
from ledger_action.views.report.figures import Figures, Standing, standing_of, times_of
from ledger_action.views.report.folder import INDEX, RUN_NAME_DIGITS, RUNS, Folder
from ledger_action.views.report.timeline import SUBMISSIONS, short_digest, steps_of
from ledger_action.views.text import one_line

_PACKAGE = "ledger_action.views.report"
_ASSETS = ("report.css", "report-charts.css", "report.js")

# The most urgent first.
_ATTENTION: dict[Attention, str] = {
    "unknown": "Outcome unknown",
    "inconsistent": "Inconsistent",
    "failed": "Failed",
    "retry": "Can be retried",
    "stalled": "Stalled",
}


@dataclass(frozen=True)
class Source:
    """The ledger that a report shows. `links` says at which commit."""

    repository: str
    branch: str
    links: Links
    verified: bool
    failed: bool  # a ledger that was never written is neither
    built_at: datetime


class Row(NamedTuple):
    """A run in the overview's table. `report.js` reads these fields by position."""

    page: str
    name: str
    state: str
    standing: Standing
    connector: str
    attempts: int
    failures: int
    updated: str
    other_words: str  # searched, and not shown


class _Case(NamedTuple):
    row: Row
    attention: Attention
    next_step: str


class Site:
    def __init__(self, folder: Folder, source: Source) -> None:
        self._folder = folder
        self._source = source
        self._templates = _templates(source)
        self._rows: dict[str, Row] = {}
        self._cases: list[_Case] = []
        self.figures = Figures()

    def add(self, run: Run, status: Status) -> None:
        times, row = times_of(run), _row_of(run, status, self._page_for(run))
        self._rows[row.page] = row
        self.figures.add(run, status, times)
        if status.attention:
            self._cases.append(_Case(row, status.attention, status.next_step))
        steps = list(steps_of(run, times, self._source.links))
        page = self._templates.get_template("run.html").render(root="../", row=row, run=status, steps=steps)
        self._folder.add(f"{RUNS}/{row.page}.html", page)

    def finish(self, audit: Verification) -> None:
        for name in _ASSETS:
            self._folder.add(name, (files(_PACKAGE) / "static" / name).read_text(encoding="utf-8"))
        cases = sorted(self._cases, key=lambda case: _newness(case.row), reverse=True)
        cases.sort(key=lambda case: list(_ATTENTION).index(case.attention))
        rows = sorted(self._rows.values(), key=_newness, reverse=True)
        page = self._templates.get_template("index.html").render(
            root="",
            audit=audit,
            cases=cases,
            rows=rows,
            connectors=sorted({row.connector for row in rows} - {""}),
            figures=self.figures,
            charts=charts,
        )
        self._folder.add(INDEX, page)

    def _page_for(self, run: Run) -> str:
        """It follows from the run's id, so a link lasts. A damaged ledger can hold one id in both layouts."""
        page = layout.hash_in(run.folder)[:RUN_NAME_DIGITS]
        return text_hash(run.folder)[:RUN_NAME_DIGITS] if page in self._rows else page


def _newness(row: Row) -> tuple[str, str]:
    return row.updated, row.name


def _row_of(run: Run, status: Status, page: str) -> Row:
    words = [
        status.run_id,
        *(record["event"]["actor"]["login"] for record in run.records),
        *(failure.code for failure in status.failures),
    ]
    for each in status.attempts:
        words += filter(None, (each.external_run_id, each.external_session_id, each.external_job_id))
    return Row(
        page=page,
        name=one_line(status.key or status.run_id),
        state=status.state,
        standing=standing_of(status),
        connector=one_line(status.connector or ""),
        attempts=len(status.attempts),
        failures=len(status.failures),
        updated=(status.updated_at or "")[:19],
        other_words=one_line(" ".join(dict.fromkeys(words))),
    )


def _as_text(value: object) -> object:
    """Every value that a template prints passes through here, so none can be left unredacted."""
    if isinstance(value, float):
        return round(value, 2)
    return value if isinstance(value, Markup) else one_line(str(value))


def _templates(source: Source) -> Environment:
    templates = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lru_cache(maxsize=1024, typed=True)(_as_text),  # most values come up on every page
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {
        "words": lambda name: name.replace("_", " "),
        "minute": lambda time: time[:16].replace("T", " "),
        "number": "{:,}".format,
        "counted": counted,
        "short_digest": short_digest,
    }
    commit = source.links.commit
    templates.globals |= {
        "source": source,
        "built_at": format_time(source.built_at),
        "commit": commit,
        "commit_url": commit and source.links.permalink(commit, None),
        "submissions": SUBMISSIONS,
        "attention_labels": _ATTENTION,
    }
    return templates
