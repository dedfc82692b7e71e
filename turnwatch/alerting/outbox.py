"""Messages that wait in the ledger until a destination has accepted them."""

from __future__ import annotations

from collections.abc import Iterable
from secrets import token_hex
from typing import Any, NamedTuple

from msgspec import json
from sqlalchemy import Connection, Row, func, insert, select, text, update

from turnwatch.alerting.notices import Notice
from turnwatch.ledger.statements import select_in
from turnwatch.ledger.tables.alerting import outbox

# Literals, since a partial index is not used for a bound parameter.
_IS_PENDING = text("status = 'pending'")
_IS_FAILED = text("status = 'failed'")
_ABOUT_FINDINGS = ("finding.state_mismatch", "finding.confirmed", "finding.cleared")


class Backlog(NamedTuple):
    pending: int
    oldest_queued_at: float | None
    failed: int
    error: str  # of the message that holds up the rest, or else of the last that was given up


def enqueue(connection: Connection, messages: Iterable[tuple[Notice, str]]) -> None:
    """Queue each notice for the destination that is named beside it."""
    rows = [
        {
            "id": token_hex(16),
            "destination": destination,
            "type": notice.type,
            "incident_id": notice.incident.id if notice.incident else "",
            "finding_id": notice.finding_id,
            "notice": json.encode(notice).decode(),
            "thread": "",
            **_fresh(notice.at),
        }
        for notice, destination in messages
    ]
    if rows:
        connection.execute(insert(outbox), rows)


def first_pending(connection: Connection, destination: str) -> Row[Any] | None:
    query = select(outbox).where(outbox.c.destination == destination, _IS_PENDING)
    return connection.execute(query.order_by(outbox.c.position).limit(1)).first()


def thread_of(connection: Connection, message: Row[Any]) -> str:
    """The thread that the incident's latest page started at this destination."""
    if not message.incident_id:
        return ""
    query = select(outbox.c.thread).where(
        outbox.c.incident_id == message.incident_id,
        outbox.c.destination == message.destination,
        outbox.c.thread != "",
    )
    return connection.scalar(query.order_by(outbox.c.position.desc()).limit(1)) or ""


def record_attempt(connection: Connection, message: Row[Any], **columns: Any) -> None:
    this = outbox.c.position == message.position
    connection.execute(update(outbox).where(this).values(attempts=message.attempts + 1, **columns))


def reported_findings(connection: Connection, finding_ids: Iterable[str]) -> set[str]:
    """Those that the webhook was told of one by one, and that have not been cleared since."""
    query = select(outbox.c.finding_id, outbox.c.type).where(outbox.c.type.in_(_ABOUT_FINDINGS))
    rows = select_in(
        connection, query.order_by(outbox.c.position), outbox.c.finding_id, finding_ids
    )
    latest = {row.finding_id: row.type for row in rows}
    return {finding_id for finding_id, told in latest.items() if told != "finding.cleared"}


def retry_failed(connection: Connection, now: float) -> int:
    """Queue again, in their old order, the messages that were given up. Return their number."""
    # A page that is sent late must not outlive the resolve that has overtaken it.
    late = select(outbox.c.incident_id).where(_IS_FAILED, outbox.c.destination == "pagerduty")
    overtook = update(outbox).where(
        outbox.c.incident_id.in_(late.correlate(None)),
        outbox.c.destination == "pagerduty",
        outbox.c.type == "incident.resolved",
        outbox.c.status == "delivered",
    )
    connection.execute(overtook.values(_fresh(now)))
    return connection.execute(update(outbox).where(_IS_FAILED).values(_fresh(now))).rowcount


def backlog(connection: Connection, destination: str) -> Backlog:
    here = outbox.c.destination == destination
    pending, oldest = connection.execute(
        select(func.count(), func.min(outbox.c.queued_at)).where(here, _IS_PENDING)
    ).one()
    failed, last_failed = connection.execute(
        select(func.count(), func.max(outbox.c.position)).where(here, _IS_FAILED)
    ).one()
    first = first_pending(connection, destination)
    error = (first and first.error) or connection.scalar(
        select(outbox.c.error).where(outbox.c.position == last_failed)
    )
    return Backlog(pending, oldest, failed, error or "")


def _fresh(now: float) -> dict[str, Any]:
    return {"status": "pending", "queued_at": now, "attempts": 0, "next_attempt_at": 0, "error": ""}
