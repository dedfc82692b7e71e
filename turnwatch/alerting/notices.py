"""What the outbox stores: one thing to tell a destination. It holds no transcript text."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

DESTINATIONS = ("pagerduty", "slack", "webhook", "console")
NoticeType = Literal[
    "incident.paged",
    "incident.updated",
    "incident.resolved",
    "finding.state_mismatch",
    "finding.cleared",
    "finding.confirmed",
    "test",
]
Scope = Literal["findings", "flood", "trickle", "digest"]
Cause = Literal[
    "first", "failed_call", "rise", "daily_limit", "quiet", "withdrawn", "closed", "superseded"
]


class Summary(Struct):
    """An incident as it stood when a notice was made."""

    id: str
    scope: Scope
    severity: str
    agent: str
    kind: str
    action: str
    opened_at: float
    findings: int
    new_findings: int
    groups: dict[str, int]  # the largest parts of a flood, a trickle or a digest


class Notice(Struct):
    type: NoticeType
    at: float
    incident: Summary | None = None
    finding_id: str = ""
    cause: Cause | None = None
    dedup_key: str = ""
    by: str = ""
    note: str = ""
    version: int = 1
