"""An action on hold: the HTTP gate allows no word of its completion until it is verified."""

from __future__ import annotations

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from turnwatch.ledger.statements import upsert
from turnwatch.ledger.tables.review import holds
from turnwatch.model.errors import UserError

LONGEST_HOLD = timedelta(days=7)


class Hold(NamedTuple):
    agent: str
    action: str
    reason: str
    created_by: str
    created_at: float
    expires_at: float


def place_hold(
    connection: Connection,
    now: float,
    duration: timedelta,
    agent: str,
    action: str,
    *,
    reason: str,
    by: str,
) -> Hold:
    """It replaces any hold on the same agent and action. Raises `UserError`."""
    if not timedelta(0) < duration <= LONGEST_HOLD:
        raise UserError(f"a hold lasts more than 0s and at most {LONGEST_HOLD.days}d")
    hold = Hold(agent, action, reason, by, now, now + duration.total_seconds())
    upsert(connection, holds, [hold._asdict()])
    return hold


def active_holds(connection: Connection, now: float) -> list[Hold]:
    query = select(holds).where(holds.c.expires_at > now).order_by(holds.c.expires_at)
    return [Hold(**row._asdict()) for row in connection.execute(query)]


def lift_hold(connection: Connection, agent: str, action: str) -> None:
    connection.execute(delete(holds).where(holds.c.agent == agent, holds.c.action == action))
