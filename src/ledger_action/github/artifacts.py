"""The repository's Actions artifacts."""

from dataclasses import dataclass
from datetime import datetime

from ledger_action.github.client import GitHub
from ledger_action.records.canonical import parse_time

PAGE = 100


@dataclass(frozen=True)
class Artifact:
    id: int
    name: str
    workflow_run: int | None
    digest: str | None
    created_at: datetime | None
    expires_at: datetime | None
    expired: bool


def artifacts(github: GitHub, page: int, size: int = PAGE) -> list[Artifact]:
    """One page of them, counted from 1."""
    return [
        Artifact(
            each["id"],
            each["name"],
            (each.get("workflow_run") or {}).get("id"),
            each.get("digest"),
            each["created_at"] and parse_time(each["created_at"]),
            each["expires_at"] and parse_time(each["expires_at"]),
            each["expired"],
        )
        for each in github.rest("GET", "actions/artifacts", per_page=size, page=page)["artifacts"]
    ]
