"""Every benchmark still runs, and has its place on the page."""

import re
import subprocess
import sys

import pytest

from benchmarks.__main__ import BENCHMARKS, PAGE
from benchmarks.tables import Table, placed, verdict
from ledger_action.commands.catalog import commands_of
from tests.act.export import warm_uv_cache
from tests.act.tools import ROOT, require


def test_a_quick_run_gives_the_tables_of_the_page_and_times_every_command(registry_env):
    require("chromium")
    warm_uv_cache(registry_env)
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", "--quick"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr

    printed = re.findall(r"^## (.+)\n\n\|.+\n\|---.+\n\|.*\d", done.stdout, re.MULTILINE)
    assert printed == ["machine", *BENCHMARKS]
    assert sorted(re.findall(r"<!-- measured: (.+) -->", PAGE.read_text())) == sorted(printed)
    commands = done.stdout.partition("## commands")[2].partition("##")[0]
    expected = {*commands_of("ledger"), *(f"memory {name}" for name in commands_of("memory"))}
    assert set(re.findall(r"^\| `(.+?)`", commands, re.MULTILINE)) == expected


def test_a_table_replaces_its_own_part_of_a_page():
    table = Table("b", ("Work", "Target"))
    table.add("slow", verdict("under 1 s", met=False))
    table.add("unjudged")
    before, after = "<!-- measured: a -->old<!-- end of table -->\n", "\nProse.<!-- end of table -->"
    page = placed(table, f"{before}<!-- measured: b -->\nold\n<!-- end of table -->{after}")

    rows = "| Work | Target |\n|---|---|\n| slow | under 1 s: **missed** |\n| unjudged |  |"
    assert page == f"{before}<!-- measured: b -->\n\n{rows}\n\n<!-- end of table -->{after}"
    assert (placed(table, page), table.misses) == (page, ["slow"])
    with pytest.raises(LookupError):
        placed(table, before)
