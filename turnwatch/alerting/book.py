"""What the paging rules remember."""

from __future__ import annotations

from typing import NamedTuple

from turnwatch.alerting.incident import Incident
from turnwatch.alerting.trend import Trend


class Placement(NamedTuple):
    """Where a finding was counted."""

    incident_id: str
    cover_id: str
    severity: str


class Book:
    """Kept in memory. `LedgerBook` fills the same tables on demand, and saves them."""

    def __init__(self) -> None:
        self.incidents: dict[str, Incident] = {}
        self.open: dict[str, Incident] = {}
        self.trends: dict[str, Trend] = {}
        self.placements: dict[str, Placement] = {}

    def add(self, incident: Incident) -> None:
        self.incidents[incident.id] = incident
        if incident.closed_at is None:
            self.open[incident.key] = incident

    def incident(self, incident_id: str) -> Incident | None:
        return self.incidents.get(incident_id)

    def open_incident(self, key: str) -> Incident | None:
        return self.open.get(key)

    def due(self, now: float) -> list[Incident]:
        return [incident for incident in self.open.values() if incident.due_at <= now]

    def covered_by(self, cover: Incident) -> list[Incident]:
        return [incident for incident in self.open.values() if incident.covered_by == cover.id]

    def trend(self, key: str) -> Trend:
        if key not in self.trends:
            self.trends[key] = Trend()
        return self.trends[key]
