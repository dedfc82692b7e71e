"""Keeping an agent, action or tool from paging for a while. Its findings are still recorded."""

from __future__ import annotations

from datetime import timedelta
from secrets import token_hex
from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from turnwatch.ledger.tables.alerting import mutes
from turnwatch.model.errors import UserError
from turnwatch.model.observations import Finding
from turnwatch.model.policy.rules import glob_matches

LONGEST_MUTE = timedelta(days=90)


class Mute(NamedTuple):
    """`agent`, `action` and `tool` are globs, and all three must match."""

    id: str
    agent: str
    action: str
    tool: str
    reason: str
    created_by: str
    created_at: float
    expires_at: float

    def covers(self, finding: Finding) -> bool:
        return (
            glob_matches(self.agent, finding.agent)
            and glob_matches(self.action, finding.action)
            and glob_matches(self.tool, finding.tool)
        )


def add_mute(
    connection: Connection,
    now: float,
    duration: timedelta,
    *,
    reason: str,
    agent: str = "",
    action: str = "",
    tool: str = "",
    by: str = "",
) -> Mute:
    """Raises `UserError`. Pass a name that comes from a finding through `glob.escape`."""
    names = [name.strip() for name in (agent, action, tool)]
    if not any(names):
        raise UserError("name an agent, an action or a tool to mute")
    if not reason.strip():
        raise UserError("give a reason for the mute")
    if not timedelta(0) < duration <= LONGEST_MUTE:
        raise UserError(
            f"a mute lasts more than 0s and at most {LONGEST_MUTE.days}d; "
            "for longer, use `silence` or a route in the policy"
        )
    agent, action, tool = (name or "*" for name in names)
    expiry = now + duration.total_seconds()
    mute = Mute(token_hex(4), agent, action, tool, reason.strip(), by, now, expiry)
    connection.execute(insert(mutes).values(mute._asdict()))
    return mute


def active_mutes(connection: Connection, now: float) -> list[Mute]:
    query = select(mutes).where(mutes.c.expires_at > now).order_by(mutes.c.expires_at)
    return [Mute(**row._asdict()) for row in connection.execute(query)]


def lift_mute(connection: Connection, mute_id: str, now: float) -> None:
    """Raises `UserError` unless that mute is active."""
    lift = update(mutes).where(mutes.c.id == mute_id, mutes.c.expires_at > now)
    if not connection.execute(lift.values(expires_at=now)).rowcount:
        raise UserError(f"no active mute has the id {mute_id!r}")
