"""The trust levels. A run writes at its own level, and reads that one and those above it."""

from ledger_action.errors import UsageError, quoted

MERGED, APPROVED, UNAPPROVED, NONE = LEVELS = ("merged", "approved", "unapproved", "none")


def level_named(text: str, option: str = "level") -> str:
    if (name := text.strip().lower()) not in LEVELS:
        raise UsageError(
            "invalid_option", f"{option} must be one of {', '.join(LEVELS)}, not {quoted(text)}."
        )
    return name


def lowest(*levels: str) -> str:
    return max(levels, key=LEVELS.index)


def readable_from(level: str) -> tuple[str, ...]:
    """Highest first, and ending with `level` itself."""
    return LEVELS[: LEVELS.index(level) + 1]
