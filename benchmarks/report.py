"""How long the report takes to build and to open: `./run python -m benchmarks.report [RUNS]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import ledgers
from tests.report.chromium import chromium
from tests.support import CLI

# The second frame is asked for only once the first, with the table in it, has been drawn.
_DRAWN = """() => new Promise((done) =>
    requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"""


class Timings(NamedTuple):
    build_seconds: float  # the whole command, with start-up and the audit, on a local ledger
    load_seconds: float  # from disk, until the first page is drawn with its table


def measure(runs=10_000):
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


if __name__ == "__main__":
    timings = measure(*map(int, sys.argv[1:]))
    print(f"built in {timings.build_seconds:.1f} s, first page in {timings.load_seconds:.2f} s")
