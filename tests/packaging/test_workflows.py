"""Every action, workflow and example obeys workflow_rules.py, and each rule catches its mistake."""

import re

import pytest

from tests.act.export import VERSION
from tests.act.tools import ROOT
from tests.packaging.workflow_rules import OURS, calls, faults, parse, steps

ACTIONS = {"action.yml": ("", "ledger"), "memory/action.yml": ("/..", "memory")}


def workflows(directory):
    files = sorted((ROOT / directory).rglob("*.y*ml"))
    found = [path for path in files if re.search(rb"^jobs:", path.read_bytes(), re.MULTILINE)]
    return [path.relative_to(ROOT).as_posix() for path in found]


def read(name):
    return parse((ROOT / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", [*ACTIONS, *workflows(".github/workflows"), *workflows("examples")])
def test_the_file_breaks_no_rule(name):
    assert faults(read(name)) == []


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_is_one_step_that_becomes_the_entry_point(name):
    """Only the memory's cache store needs more."""
    (step,) = [step for step in steps(read(name)) if "if" not in step]
    assert step["shell"] == "bash"
    assert step["run"].strip() == 'exec bash "$GITHUB_ACTION_PATH{}/entrypoint/run.sh" {}'.format(
        *ACTIONS[name]
    )


@pytest.mark.parametrize("name", [*workflows(".github/workflows"), *workflows("examples")])
def test_our_action_is_called_at_the_right_version(name):
    """`./` would be the caller's checkout, and `v0` could be newer than a workflow that the caller pinned."""
    if name.rpartition("/")[2] in ("release.yml", "smoke.yml") and name.startswith(".github"):
        expected = None  # they test this very commit
    else:
        expected = f"v{VERSION.split('.')[0]}" if name.startswith("examples") else f"v{VERSION}"
    ours = filter(None, (OURS.fullmatch(call["uses"]) for call in calls(read(name))))
    assert {call["ref"] for call in ours} <= {expected}


def job(body):
    return f"jobs: {{a: {{permissions: {{}}, {body}}}}}"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("{inputs: {run-id: {}}, runs: {steps: [{run: x}]}}", "not mapped to LEDGER_INPUT_RUN_ID"),
        (job("steps: [{run: 'echo ${{ github.head_ref }}'}]"), "through env:"),
        (job("steps: [{uses: ./, with: {run: 'echo ${{ github.head_ref }}'}}]"), "through env:"),
        (job("if: always(), strategy: {matrix: '${{ fromJSON(needs.b.outputs.m) }}'}"), "matrix is empty"),
        (job("steps: [{uses: actions/cache/save@v6}]"), "is not the commit"),
        ("{permissions: {contents: write}, jobs: {a: {steps: []}}}", "does not list its permissions"),
        (job("steps: [{uses: idkmesh/ledger-action@v0, with: {kye: x}}]"), "no kye among its inputs"),
        (job("steps: [{id: s, uses: ./memory}, {if: steps.s.outputs.typo}]"), "has no output typo"),
        (job("steps: [{if: steps.s.outputs.commit}]"), "nothing has the id s"),
        (job("uses: ./.github/workflows/ci.yml, with: {x: y}"), "no x among its inputs"),
    ],
)
def test_a_mistake_is_caught(text, fault):
    assert any(fault in found for found in faults(parse(text)))
