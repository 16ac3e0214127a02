"""Durable state for GitHub Actions: a run ledger, dispatch that happens once, and memory for agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ledger_action.errors import LedgerError, NeedsRecovery, Problem, Refused, Unreachable, UsageError

if TYPE_CHECKING:
    from ledger_action.api import Ledger
    from ledger_action.ledger.dispatching import Claim
    from ledger_action.ledger.effects import Dispatch
    from ledger_action.memory.api import Memory
    from ledger_action.runs.settlement import NotSubmitted, Submitted
    from ledger_action.runs.status import Status

__all__ = [
    "Claim",
    "Dispatch",
    "Ledger",
    "LedgerError",
    "Memory",
    "NeedsRecovery",
    "NotSubmitted",
    "Problem",
    "Refused",
    "Status",
    "Submitted",
    "Unreachable",
    "UsageError",
]

# Every workflow step pays for start-up, so each half of the product is imported when it is asked for.
_HOMES = {
    "Claim": "ledger.dispatching",
    "Dispatch": "ledger.effects",
    "Ledger": "api",
    "Memory": "memory.api",
    "NotSubmitted": "runs.settlement",
    "Status": "runs.status",
    "Submitted": "runs.settlement",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
