"""Compare a clone's own branch, which is what `verify` reads, with origin's, which is what a fetch moves."""

from contextlib import suppress

from ledger_action.ledger.audit.findings import Findings
from ledger_action.ledger.audit.history import is_ancestor
from ledger_action.storage.git import GitError, GitRepository

_KEEP = "Keep this clone: it may be the only copy."


def check_against_origin(git: GitRepository, name: str, ours: str, findings: Findings) -> None:
    remote = f"refs/remotes/origin/{name}"
    if (theirs := git.first_ref(remote)) == ours:
        return
    if theirs is None:
        if git.text("for-each-ref", "--format=%(upstream)", f"refs/heads/{name}") == remote:
            findings.problem("branch_deleted", "", f"origin no longer has {name}. {_KEEP}", ours)
    elif (shared := _once_shared(git, remote, ours)) and not is_ancestor(git, shared, theirs):
        message = f"origin/{name} had {shared}, and was rewound or rewritten. {_KEEP}"
        findings.problem("history_rewritten", "", message, shared)
    elif not is_ancestor(git, theirs, ours):
        message = f"origin/{name} has commits that this clone's own {name} lacks, so they went unchecked."
        findings.problem("stale_clone", "", f"{message} Update or delete the local branch.", theirs)
    else:
        ahead = int(git.text("rev-list", "--count", ours, f"^{theirs}", "--"))
        findings.not_checked.append(
            f"why origin lacks {ahead:,} of the commits of {name}: they were never pushed, or it was rewound"
        )


def _once_shared(git: GitRepository, remote: str, ours: str) -> str | None:
    """Our newest commit that the remote is known to have had. Only its reflog tells lost from unpushed."""
    if git.text("rev-parse", "--is-shallow-repository") == "true":
        return None  # a cut in the remote's history would look like a loss
    with suppress(GitError):
        return git.text("merge-base", "--fork-point", remote, ours)
    return None
