"""The part of `verify` that needs GitHub's word: signatures, force pushes and deletions."""

from collections import Counter
from datetime import datetime
from functools import partial

from ledger_action.errors import quoted
from ledger_action.github import provenance, rules
from ledger_action.github.client import GitHub
from ledger_action.github.failures import Declined
from ledger_action.github.provenance import Rewrite
from ledger_action.ledger.audit.copy import Copy
from ledger_action.ledger.audit.findings import Findings
from ledger_action.ledger.audit.history import Lineage, is_ancestor
from ledger_action.ledger.session import Session
from ledger_action.records.canonical import format_time

SIGNATURES_WITHOUT_SINCE = 1000  # ten requests

_NO_VERDICT = ("GPGVERIFY_UNAVAILABLE", "GPGVERIFY_ERROR", "OCSP_PENDING", "OCSP_ERROR")
_OF_EVIDENCE = "Review that commit, and attach again whatever evidence is missing."


def check_activity(
    session: Session, github: GitHub, copy: Copy | None, accepted: datetime | None, findings: Findings
) -> None:
    """What happened before `accepted` was there to see when the caller last vouched for the branch."""
    try:
        events = [
            event
            for branch in (session.branch_name, session.evidence_branch.name)
            for kind in provenance.REWRITES
            for event in session.branch.patiently(partial(provenance.rewrites, github, branch, kind))
        ]
    except Declined as declined:
        findings.not_checked.append(f"force pushes and deletions: GitHub said {quoted(declined.said, 200)}")
        return
    events.sort(key=lambda event: event.at, reverse=True)
    recent = [event for event in events if not (accepted and event.at < accepted)]
    for event in events[len(recent) :]:
        findings.note("earlier_rewrite", "", _told(event), event.before)
    head = copy.head if copy else None
    of_ledger = [event for event in recent if event.branch == session.branch_name]
    lost = [event for event in of_ledger if not (copy and is_ancestor(copy.git, event.before, head))]
    for event in sorted(recent, key=lambda event: event not in lost):
        advice = _way_back(event, events, lost, head) if event in of_ledger else _OF_EVIDENCE
        code = "force_push" if event.kind == "force_push" else "branch_deleted"
        findings.problem(code, "", f"{_told(event)} {advice}", event.before)
    findings.checked.append(
        "activity: force pushes and deletions of both branches, as far back as GitHub's log goes"
    )


def _told(event: Rewrite) -> str:
    did = "force-pushed" if event.kind == "force_push" else "deleted"
    return (
        f"{event.actor} {did} {quoted(event.branch)} at {format_time(event.at)}; its head was {event.before}."
    )


def _way_back(event: Rewrite, events: list[Rewrite], lost: list[Rewrite], head: str | None) -> str:
    """Restoring the wrong commit drops records, whose effects can then recur. `events` are newest first."""
    if event not in lost:
        return "That commit is in the history again, so there is nothing to restore."
    if any(each.before == event.after for each in events[events.index(event) + 1 :]):
        return "That put back a head that was lost earlier. Append the records that only this commit holds."
    if (heads := len({each.before for each in lost})) > 1:
        advice = f"The branch has lost {heads} heads: compare them, and restore the one that holds the most."
    else:
        advice = "Restore that commit, and no older one."
    return advice if head in (None, event.after) else f"{advice} First save what was recorded since."


def check_signatures(session: Session, github: GitHub, head: str, line: Lineage, findings: Findings) -> None:
    """GitHub tells of 100 commits a request, so a scheduled run asks only about those that are new."""
    count = min(line.commits, SIGNATURES_WITHOUT_SINCE) if line.after_since is None else line.after_since
    doubtful: dict[str, str] = {}
    cursor = None
    try:
        for left in range(count, 0, -provenance.PAGE):
            page, cursor = session.branch.patiently(
                partial(provenance.signatures, github, head, left, cursor)
            )
            doubtful |= {commit: state for commit, state in page.items() if state != "VALID"}
    except Declined as declined:
        findings.not_checked.append(f"signatures: GitHub said {quoted(declined.said, 200)}")
        return

    for state, commits in Counter(state for state in doubtful.values() if state in _NO_VERDICT).items():
        findings.not_checked.append(f"signatures of {commits:,} commits: GitHub said {state}")
    unsigned = {commit: state for commit, state in doubtful.items() if state not in _NO_VERDICT}
    demanded = bool(unsigned) and _demands_signatures(session, github, findings)
    for commit, state in unsigned.items():
        if demanded:
            message = f"The branch demands signatures, and this commit's is {state}."
            findings.problem("bad_signature", "", message, commit)
        else:
            findings.note("unsigned_commit", "", f"This commit's signature is {state}.", commit)
    findings.checked.append(f"signatures: the newest {count:,} of {line.commits:,} commits")
    if older := line.commits - count:
        why = "pass an older commit as since" if line.after_since is None else "since vouches for them"
        findings.not_checked.append(f"signatures of the oldest {older:,} commits: {why}")


def _demands_signatures(session: Session, github: GitHub, findings: Findings) -> bool:
    try:
        in_force = session.branch.patiently(lambda: rules.rules_on(github, session.branch_name))
    except Declined as declined:
        findings.not_checked.append(f"whether signatures are demanded: GitHub said {quoted(declined.said)}")
        return False
    return any(rule.type == "required_signatures" for rule in in_force)
