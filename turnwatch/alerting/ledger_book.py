"""The paging rules' memory, kept in the ledger."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import json
from sqlalchemy import ColumnElement, Connection, delete, select

from turnwatch.alerting.book import Book, Placement
from turnwatch.alerting.incident import Incident
from turnwatch.alerting.trend import Trend
from turnwatch.ledger.statements import chunks, select_in, upsert
from turnwatch.ledger.tables.alerting import incident_findings, incidents, trends

_IS_OPEN = incidents.c.closed_at.is_(None)
_COPIED = [column.name for column in incidents.c if column.name != "state"]


class LedgerBook(Book):
    """Lives for one write transaction, in which only the named findings may be taken."""

    def __init__(self, connection: Connection, finding_ids: Iterable[str] = ()) -> None:
        super().__init__()
        self._connection = connection
        placed = incident_findings.c["finding_id", "incident_id", "cover_id", "severity"]
        rows = select_in(connection, select(*placed), placed.finding_id, finding_ids)
        self._stored = {row.finding_id: Placement._make(row[1:]) for row in rows}
        self.placements = dict(self._stored)

    def incident(self, incident_id: str) -> Incident | None:
        if incident_id not in self.incidents:
            self._load(incidents.c.id == incident_id)
        return super().incident(incident_id)

    def open_incident(self, key: str) -> Incident | None:
        if key not in self.open:
            self._load(_IS_OPEN & (incidents.c.key == key))
        return super().open_incident(key)

    def due(self, now: float) -> list[Incident]:
        self._load(_IS_OPEN & (incidents.c.due_at <= now))
        return super().due(now)

    def covered_by(self, cover: Incident) -> list[Incident]:
        self._load(_IS_OPEN & (incidents.c.covered_by == cover.id))
        return super().covered_by(cover)

    def trend(self, key: str) -> Trend:
        if key not in self.trends and (
            state := self._connection.scalar(select(trends.c.state).where(trends.c.key == key))
        ):
            self.trends[key] = json.decode(state, type=Trend)
        return super().trend(key)

    def save(self, now: float) -> None:
        connection = self._connection
        incident_rows = [
            {name: getattr(incident, name) for name in _COPIED}
            | {"state": json.encode(incident).decode()}
            for incident in self.incidents.values()
        ]
        trend_rows = [
            {"key": key, "state": json.encode(trend).decode(), "recorded_at": now}
            for key, trend in self.trends.items()
        ]
        placement_rows = [
            {"finding_id": finding_id, **placement._asdict(), "recorded_at": now}
            for finding_id, placement in self.placements.items()
            if placement != self._stored.get(finding_id)
        ]
        upsert(connection, incidents, incident_rows)
        upsert(connection, trends, trend_rows)
        upsert(connection, incident_findings, placement_rows)
        for removed in chunks(self._stored.keys() - self.placements.keys()):
            connection.execute(
                delete(incident_findings).where(incident_findings.c.finding_id.in_(removed))
            )

    def _load(self, condition: ColumnElement[bool]) -> None:
        query = select(incidents.c.id, incidents.c.state).where(condition)
        for incident_id, state in self._connection.execute(query):
            if incident_id not in self.incidents:
                self.add(json.decode(state, type=Incident))
