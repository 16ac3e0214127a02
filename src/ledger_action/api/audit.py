"""The calls that check a ledger and its surroundings. They change nothing."""

from ledger_action.api.base import Base


class AuditCalls(Base):
    pass
