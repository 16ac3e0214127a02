"""docs/errors.md lists every code that the source can give, and no other."""

import ast
import re

from ledger_action.github.failures import _REFUSALS
from ledger_action.records.schema import _CODES
from tests.act.tools import ROOT

TAKES_A_CODE = {
    *(
        "Problem",
        "LedgerError",
        "Refused",
        "NotYet",
        "UsageError",
        "NeedsRecovery",
        "Unreachable",
        "Cancelled",
    ),
    *("finding", "problem", "note"),
}


def literal_codes(node):
    if isinstance(node, ast.Call) and node.args:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        value = node.args[0] if name in TAKES_A_CODE else None
    elif isinstance(node, ast.Assign) and re.match(r"\(?code\b", ast.unparse(node.targets[0])):
        value = node.value.elts[0] if isinstance(node.value, ast.Tuple) else node.value
    else:
        value = None
    choices = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
    return {each.value for each in choices if isinstance(each, ast.Constant)}


def test_the_page_and_the_source_have_the_same_codes():
    in_source = {code for code, *_ in _REFUSALS} | set(_CODES.values())
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            in_source |= literal_codes(node)
    first_cells = re.findall(r"^\| (`[^|]+)\|", (ROOT / "docs/errors.md").read_text("utf-8"), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == in_source
