"""Checks of a ledger and its surroundings: `verify`, `retention` and `doctor`. None of them writes to it."""
