"""Work out a run's level from the event that started it. What cannot be shown counts against the run."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ledger_action.github.context import Context
from ledger_action.memory.levels import APPROVED, MERGED, NONE, UNAPPROVED, lowest

# A GET below the workflow's own repository. None means that GitHub would not say.
Ask = Callable[[str], Any]

_NEEDS_WRITE_ACCESS = ("push", "workflow_dispatch", "create", "delete")
# The events that show who is behind them, and where in the payload those people's texts are.
_AUTHORED = {
    **dict.fromkeys((*_NEEDS_WRITE_ACCESS, "label", "milestone", "gollum"), ()),
    "issues": ("issue",),
    "issue_comment": ("issue", "comment"),
    "pull_request": ("pull_request",),
    "pull_request_target": ("pull_request",),
    "pull_request_review": ("pull_request", "review"),
    "pull_request_review_comment": ("pull_request", "comment"),
    "discussion": ("discussion",),
    "discussion_comment": ("discussion", "comment"),
    "release": ("release",),
}
_KNOWN = ("OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR")


@dataclass(frozen=True)
class Standing:
    level: str
    why: str


def in_workflow(context: Context) -> bool:
    return bool(context.get("GITHUB_EVENT_NAME")) or context.get("GITHUB_ACTIONS") == "true"


def standing(context: Context, ask: Ask, trusted: Collection[str], ceiling: str = MERGED) -> Standing:
    """The lower of `ceiling` and the run's own level. GitHub is asked only what can still matter."""
    event = context.get("GITHUB_EVENT_NAME")
    if ceiling == NONE:
        return Standing(NONE, "it was lowered")
    if event == "schedule" or (event in ("push", "workflow_dispatch") and _on_default_branch(context, ask)):
        return Standing(ceiling, f"{event} on the default branch" if ceiling == MERGED else "it was lowered")
    if event not in _AUTHORED or not (people := _people(context, _AUTHORED[event])):
        return Standing(NONE, f"the event {event or 'is unknown, and'} does not show who is behind it")

    found = Standing(APPROVED, "all who are involved have write access or are trusted")
    if ceiling == UNAPPROVED:
        found = Standing(UNAPPROVED, "it was lowered")
    # The least known first, since one stranger settles it.
    for login, is_known in sorted(people.items(), key=lambda person: person[1]):
        proven = event in _NEEDS_WRITE_ACCESS and not login.endswith("[bot]")
        if proven or login in trusted or (is_known and found.level == UNAPPROVED) or _can_write(login, ask):
            continue
        if not is_known:
            return Standing(NONE, f"{login} has no write access and is no known contributor")
        found = Standing(UNAPPROVED, f"{login} has no write access")
    if found.level == APPROVED and _may_be_from_a_fork(context, ask):
        found = Standing(UNAPPROVED, "the pull request is, or may be, from a fork")
    return Standing(lowest(found.level, ceiling), found.why)


def _on_default_branch(context: Context, ask: Ask) -> bool:
    default = context.event("repository", "default_branch") or (ask("") or {}).get("default_branch")
    # When a branch is deleted, the push runs with the default branch's ref.
    return (
        bool(default)
        and not context.event("deleted")
        and context.get("GITHUB_REF") == f"refs/heads/{default}"
    )


def _people(context: Context, subjects: tuple[str, ...]) -> dict[str, bool] | None:
    """Each login, and whether it is a contributor's or closer. A re-run only adds a person."""
    if not (actor := context.get("GITHUB_ACTOR")):
        return None
    actors = (actor, context.event("sender", "login"), context.get("GITHUB_TRIGGERING_ACTOR"))
    people = {str(login).lower(): False for login in actors if login}
    for subject in subjects:
        login = context.event(subject, "user", "login") or context.event(subject, "author", "login")
        if not isinstance(login, str):
            return None
        is_known = context.event(subject, "author_association") in _KNOWN
        people[login.lower()] = people.get(login.lower(), False) or is_known
    return people


def _can_write(login: str, ask: Ask) -> bool:
    """`author_association` cannot say: a member may only read, and a private member looks like a stranger."""
    answer = ask(f"collaborators/{quote(login, safe='')}/permission") or {}
    return answer.get("permission") in ("admin", "write")


def _may_be_from_a_fork(context: Context, ask: Ask) -> bool:
    pull = context.event("pull_request")
    if pull is None:
        if context.event("issue", "pull_request") is None:
            return False
        pull = ask(f"pulls/{quote(str(context.event('issue', 'number')), safe='')}") or {}
    head, base = (((pull.get(end) or {}).get("repo") or {}).get("full_name") for end in ("head", "base"))
    return not head or head != base
