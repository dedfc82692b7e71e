"""The engine's rows. They hold unmasked text, so they are stored encrypted."""

from __future__ import annotations

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, delete, select

from turnwatch.ledger.keys import Keys
from turnwatch.ledger.statements import chunks, upsert
from turnwatch.ledger.tables.service import engine_state

_SEALED = select(engine_state.c.sealed).where(engine_state.c.key == bindparam("key"))


def has_state(connection: Connection) -> bool:
    return connection.scalar(select(engine_state.c.key).limit(1)) is not None


def load_row(keys: Keys, connection: Connection, key: str) -> bytes | None:
    sealed = connection.scalar(_SEALED, {"key": keys.digest(key)})
    return None if sealed is None else keys.unseal(sealed, key)


def save_rows(keys: Keys, connection: Connection, changes: Mapping[str, bytes | None]) -> None:
    kept = [
        {"key": keys.digest(key), "sealed": keys.seal(row, key)}
        for key, row in changes.items()
        if row is not None
    ]
    upsert(connection, engine_state, kept)
    for chunk in chunks(keys.digest(key) for key, row in changes.items() if row is None):
        connection.execute(delete(engine_state).where(engine_state.c.key.in_(chunk)))
