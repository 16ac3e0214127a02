"""Opening a ledger, which every group of calls shares."""

import os
from collections.abc import Mapping

from ledger_action.api import arguments
from ledger_action.github.context import Context, repository_name
from ledger_action.github.patience import DEFAULT_TIMEOUT
from ledger_action.github.people import People
from ledger_action.ledger.session import Session
from ledger_action.ledger.sources import File
from ledger_action.runs import layout
from ledger_action.runtime import Runtime, require_seconds
from ledger_action.storage.hosted import GitHubStore
from ledger_action.storage.opening import open_store
from ledger_action.storage.store import branch_name


class Base:
    def __init__(
        self,
        repo: str | None = None,
        *,
        local: File | None = None,
        branch: str = layout.DEFAULT_BRANCH,
        token: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        recreate: bool = False,
        env: Mapping[str, str] | None = None,
        runtime: Runtime | None = None,
    ) -> None:
        """Open the ledger on GitHub (`repo`) or in a Git repository on disk (`local`).

        Opening one makes no request, and reading creates nothing. `timeout` bounds the retries of each
        read or write, in seconds, as all times here are. `env` stands in for `os.environ`.
        """
        arguments.refuse_text_for_flags(recreate=recreate)
        require_seconds(timeout=timeout)
        context, runtime = Context(dict(os.environ if env is None else env)), runtime or Runtime()
        store = open_store(context, repo=repo, local=local, token=token, timeout=timeout)
        github = store.github if isinstance(store, GitHubStore) else None
        self._session = Session(
            store=store,
            context=context,
            runtime=runtime,
            branch_name=branch_name(branch),
            timeout=timeout,
            recreate=recreate,
            repo=None if repo is None else repository_name(repo),
            github=github,
            witness=People(github, runtime) if github else None,
        )
