"""How long the report takes to build and to open."""

import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import ledgers
from benchmarks.tables import Table, duration, verdict
from tests.report.chromium import chromium
from tests.support import CLI

# The second frame is asked for only once the first, with the table in it, has been drawn.
_DRAWN = """() => new Promise((done) =>
    requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"""


class Timings(NamedTuple):
    build_seconds: float  # the whole command, with start-up and the audit, on a local ledger
    load_seconds: float  # from disk, until the first page is drawn with its table


def report(bench):
    runs = bench.pick(10_000, 2)
    table, (built, loaded) = (
        Table("report", (f"The report of {runs:,} runs", "Time", "Target")),
        measure(runs),
    )
    table.add("Build it, with its audit", duration(built), verdict("under 20 s", built < 20))
    table.add("Draw its first page in Chromium", duration(loaded), verdict("under 1 s", loaded < 1))
    return [table]


def measure(runs):
    ledger = ledgers.build(runs)
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        subprocess.run(
            [*CLI, "report", "--local", ledger, "--out", out], check=True, stdout=subprocess.DEVNULL
        )
        built = time.perf_counter() - began
        with chromium() as browser:
            page = browser.new_page()
            page.goto(Path(out, "index.html").as_uri())
            loaded = page.evaluate(_DRAWN) / 1000
            assert page.locator("#shown").inner_text().endswith(f"of {runs:,}")
            assert page.locator("#verdict").inner_text() == "✓ Verified"
    return Timings(built, loaded)
