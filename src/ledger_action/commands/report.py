"""The report commands."""
