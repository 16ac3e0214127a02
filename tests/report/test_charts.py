"""The figures behind the charts, on ledgers small enough to count by hand."""

import pytest

from ledger_action.ledger.scanning import scan
from ledger_action.views.report import charts
from ledger_action.views.report.figures import Figures, times_of
from tests.report.ledgers import step
from tests.support import Clock, open_ledger

DAY = 86_400


@pytest.fixture
def figures_of(tmp_path):
    def count(*drafts):
        ledger, figures = open_ledger({}, local=tmp_path / "ledger"), Figures()
        ledger.append(*drafts)
        statuses = {status.run_id: status for status in ledger.list().runs}
        with scan(ledger._session) as found:
            for run in found.runs:
                figures.add(run, statuses[run.run_id], times_of(run))
        return figures

    return count


def test_a_connector_answers_only_for_its_own_known_failures(figures_of):
    figures = figures_of(
        step("retried", "dispatched,attempt_failed", connector="alpha", retryable=True),
        step("retried", "dispatched", attempt=2, connector="beta"),
        step("given-up", "dispatched,attempt_failed,cancelled", connector="alpha"),
        step("withdrawn", "dispatched,cancelled", connector="alpha", failure_code="operator.cancelled"),
        step(
            "checks-broke",
            "dispatched,candidate_observed,normalized,verification_requested,verification_error",
            connector="alpha",
        ),
        step("unsure", "dispatched", connector="alpha", submission="ambiguous"),
        step("pending", "dispatched", connector="gamma", submission="not_submitted"),
    )
    assert [(bar.name, bar.value, bar.detail) for bar in charts.by_connector(figures).bars] == [
        ("alpha", "50%", "2 of 4 failed, 1 unknown"),
        ("beta", "0%", "0 of 1 failed"),
        ("gamma", "n/a", "1 unknown"),
    ]
    assert [(bar.name, bar.detail) for bar in charts.by_state(figures).bars] == [
        ("dispatched", "2 under way, 1 needing attention"),
        ("verification_error", "1 under way"),
        ("cancelled", "2 finished"),
    ]


def test_a_stay_runs_from_entering_a_state_to_leaving_it(figures_of):
    figures = figures_of(
        step("a", "admitted", 1000),
        step("a", "admitted", 950, note="still waiting"),
        step("a", "dispatched", 880),
        step("b", "admitted", 1000),
        step("b", "cancelled", 400),
        step("wrong-clock", "admitted", 100),
        step("wrong-clock", "cancelled", 200),
    )
    (bar,) = charts.time_in_state(figures).bars
    assert (bar.name, bar.detail) == ("admitted", "median 6 min, 90th percentile 10 min, of 2")


def test_each_day_has_a_column_and_a_wild_date_does_not_flatten_them(figures_of):
    figures = figures_of(
        step("a", "dispatched", 14 * DAY),
        step("a", "attempt_failed", 13 * DAY),
        step("b", "admitted"),
        step("c", "admitted"),
        {"key": "past", "state": "admitted", "occurred_at": "1970-01-01T00:00:00Z"},
        {"key": "future", "state": "admitted", "occurred_at": "9999-12-31T23:59:59Z"},
    )
    chart = charts.over_time(figures, Clock().now)
    assert (chart.period, len(chart.columns), chart.left_out) == ("day", 15, 2)
    assert [(c.label, c.started, c.failed) for c in chart.columns if c.started or c.failed] == [
        ("2027-01-01", 1, 0),
        ("2027-01-02", 0, 1),
        ("2027-01-15", 2, 0),
    ]


@pytest.mark.parametrize("span", [0, 3600, 3 * DAY, 40 * DAY, 300 * DAY, 5 * 365 * DAY])
def test_any_span_gives_a_legible_chart(span):
    now = Clock().now
    chart = charts.over_time(Figures(started=[now - span, now]), now)
    assert 7 <= len(chart.columns) <= 70
    assert sum(column.started for column in chart.columns) == 2
    assert 3 <= len({tick.label for tick in chart.dates}) == len(chart.dates) <= 5


def test_a_rate_is_not_rounded_to_none_or_all():
    assert [charts.percent(rate) for rate in (0, 0.2, 99.8, 100)] == ["0%", "<1%", ">99%", "100%"]
