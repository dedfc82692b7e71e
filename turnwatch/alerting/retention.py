"""Forgetting old incidents and messages."""

from sqlalchemy import Connection, delete

from turnwatch.ledger.tables.alerting import incidents, mutes, outbox


def prune(connection: Connection, before: float) -> None:
    """Open incidents and messages that are still being tried are kept, however old."""
    for table, expired in (
        (incidents, incidents.c.closed_at < before),
        (outbox, (outbox.c.queued_at < before) & (outbox.c.status != "pending")),
        (mutes, mutes.c.expires_at < before),
    ):
        connection.execute(delete(table).where(expired))
