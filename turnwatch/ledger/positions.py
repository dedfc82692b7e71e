"""How far the ledger has read Kafka's topics.

Kafka's own group offsets would stay ahead of a ledger that is restored from a backup.
"""

from __future__ import annotations

from collections.abc import Mapping

from sqlalchemy import Connection, select

from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.statements import upsert
from turnwatch.ledger.tables.service import feed_offsets


def load_positions(ledger: Ledger) -> dict[str, int]:
    with ledger.read() as connection:
        return {row.source: row.position for row in connection.execute(select(feed_offsets))}


def save_positions(connection: Connection, positions: Mapping[str, int]) -> None:
    upsert(connection, feed_offsets, [{"source": s, "position": at} for s, at in positions.items()])
