"""The library: every command of the action and the command line, under the same name."""

from ledger_action.api.audit import AuditCalls
from ledger_action.api.dispatch import DispatchCalls
from ledger_action.api.records import RecordCalls
from ledger_action.api.report import ReportCalls
from ledger_action.api.runs import RunCalls


class Ledger(RecordCalls, DispatchCalls, RunCalls, AuditCalls, ReportCalls):
    """A run ledger. Every refusal is a `LedgerError`, with a stable `code`."""
