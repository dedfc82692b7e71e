"""The findings that share one page."""

from __future__ import annotations

from collections import Counter

from msgspec import Struct

from turnwatch.alerting.notices import Scope, Summary
from turnwatch.alerting.trend import HOUR, MINUTE, WINDOW

QUIET = HOUR
_DIGEST_SETTLES = 5.0
_KEPT_GROUPS = 1000
_SHOWN_GROUPS = 10
_OTHER_GROUPS = "others"


class Incident(Struct):
    """A `flood` or a `trickle` speaks for the incidents it covers, a `digest` for old events."""

    id: str
    key: str
    scope: Scope
    severity: str
    agent: str
    kind: str
    action: str
    opened_at: float
    last_finding_at: float
    findings: int = 0
    example_id: str = ""  # the finding that the next message shows
    groups: dict[str, int] = {}
    failing_tools: dict[str, float] = {}  # when a claim last followed each tool's failure
    covered_by: str = ""  # the flood or trickle that speaks for it
    targets: set[str] = set()  # those that have been told, by it or by its cover
    told: set[str] = set()  # those that it told itself, and so owes updates and a resolve
    waiting: set[str] = set()  # those that a digest has yet to tell
    waiting_since: float = 0
    pages: int = 0
    paged_at: float = 0
    reported: int = 0
    reported_at: float = 0
    rise_check_at: float | None = None
    closed_at: float | None = None
    closed_because: str = ""
    closed_by: str = ""
    version: int = 1

    @property
    def dedup_key(self) -> str:
        return f"turnwatch-{self.id}-{self.pages}"

    @property
    def resolve_at(self) -> float:
        return self.last_finding_at + QUIET

    @property
    def announce_at(self) -> float | None:
        if not self.waiting:
            return None
        return min(self.last_finding_at + _DIGEST_SETTLES, self.waiting_since + MINUTE)

    @property
    def update_at(self) -> float | None:
        """Updates come after 5, 10, 20 and 40 minutes, and then slow to one an hour."""
        if not self.told or self.findings == self.reported:
            return None
        return self.reported_at + min(max(WINDOW, self.reported_at - self.paged_at), HOUR)

    @property
    def due_at(self) -> float:
        times = (self.resolve_at, self.announce_at, self.update_at, self.rise_check_at)
        return min(time for time in times if time is not None)

    def count(self, group: str, change: int) -> None:
        self.findings += change
        if self.scope == "findings":
            return
        if group not in self.groups and (change < 0 or len(self.groups) >= _KEPT_GROUPS):
            group = _OTHER_GROUPS
        self.groups[group] = self.groups.get(group, 0) + change

    def summary(self) -> Summary:
        groups = +Counter(self.groups)
        groups.pop(_OTHER_GROUPS, None)
        largest = dict(groups.most_common(_SHOWN_GROUPS))
        if self.groups and (rest := self.findings - sum(largest.values())) > 0:
            largest[_OTHER_GROUPS] = rest
        return Summary(
            self.id,
            self.scope,
            self.severity,
            self.agent,
            self.kind,
            self.action,
            self.opened_at,
            self.findings,
            self.findings - self.reported,
            largest,
        )
