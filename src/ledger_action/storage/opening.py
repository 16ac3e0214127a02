"""Choose the store that the caller named."""

from os import PathLike
from pathlib import Path

from ledger_action import credentials
from ledger_action.errors import UsageError
from ledger_action.github.client import GitHub
from ledger_action.github.context import Context, repository_name
from ledger_action.storage.hosted import GitHubStore
from ledger_action.storage.local import LocalStore


def open_store(
    context: Context,
    *,
    repo: str | None,
    local: str | PathLike[str] | None,
    token: str | None,
    timeout: float,
) -> GitHubStore | LocalStore:
    credentials.protect((token or "").strip())
    if local is not None:
        if not str(local).strip():
            raise UsageError("invalid_option", "The path of the local repository is empty.")
        return LocalStore(Path(local))
    name = context.default_repository() if repo is None else repository_name(repo)
    if name is None:
        raise UsageError("missing_option", "Say where the state is kept: --repo OWNER/NAME, or --local PATH.")
    return GitHubStore(GitHub(context, name, token, timeout))
