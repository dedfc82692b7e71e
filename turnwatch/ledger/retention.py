"""Expiring text first, and later whole rows, in transactions short enough to hold nobody up."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import ColumnElement, Delete, Table, Update, delete, select, tuple_, update

from turnwatch.ledger.complaint_join import longest_window
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.tables.schema import all_tables
from turnwatch.ledger.tables.service import erasures
from turnwatch.model.policy.detection import DetectionPolicy
from turnwatch.model.settings.serve import ServeSettings

_ROWS_A_TRANSACTION = 1000
# Long enough that importing an old export does not bring an erased customer back.
_ERASURES_KEPT = timedelta(days=3660).total_seconds()


def oldest_kept(settings: ServeSettings, policy: DetectionPolicy, now: float) -> float:
    return now - max(settings.ledger_retention.total_seconds(), longest_window(policy))


def expire(
    ledger: Ledger, settings: ServeSettings, policy: DetectionPolicy, now: float
) -> Iterator[int]:
    """Yield how many rows each transaction expired. The caller may stop at any point."""
    statements: list[Delete | Update] = []
    for table in all_tables().sorted_tables[::-1]:
        if "recorded_at" in table.c:
            oldest = (
                now - _ERASURES_KEPT if table is erasures else oldest_kept(settings, policy, now)
            )
            statements.append(delete(table).where(_some(table, table.c.recorded_at < oldest)))
    oldest_text = now - settings.text_retention.total_seconds()
    for table in all_tables().sorted_tables:
        if "body" in table.c and "recorded_at" in table.c:
            due = table.c.body.is_not(None) & (table.c.recorded_at < oldest_text)
            statements.append(update(table).where(_some(table, due)).values(body=None))
    for statement in statements:
        expired = _ROWS_A_TRANSACTION
        while expired == _ROWS_A_TRANSACTION:
            with ledger.begin() as connection:
                expired = connection.execute(statement).rowcount
            yield expired


def _some(table: Table, due: ColumnElement[bool]) -> ColumnElement[bool]:
    key = table.primary_key.columns
    return tuple_(*key).in_(select(*key).where(due).limit(_ROWS_A_TRANSACTION).correlate(None))
