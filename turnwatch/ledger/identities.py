"""The ids of customers and conversations, as the ledger stores them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select

from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.statements import select_in, upsert
from turnwatch.ledger.tables.service import identities

_LONGEST_NAME = 500  # a PostgreSQL index entry holds about 2,700 bytes


def storable(name: str) -> str:
    """PostgreSQL refuses NUL, and one such name must not fail its whole batch for ever."""
    return name[: _LONGEST_NAME // 2].replace("\0", "\ufffd")


def stored_id(ledger: Ledger, identifier: str) -> str:
    """What to look a customer or conversation up by: its id, or the token that replaced it."""
    if ledger.is_temporary:
        return identifier
    if len(identifier) > _LONGEST_NAME or "\0" in identifier:
        return ledger.masker.token("id", identifier, size=12)
    return ledger.masker.identifier(identifier)


def remember(ledger: Ledger, connection: Connection, ids: Mapping[str, str], now: float) -> None:
    """Keep, encrypted, each id that is stored as a token."""
    rows = [
        {"token": token, "sealed": ledger.keys.seal(original.encode(), token), "recorded_at": now}
        for original, token in ids.items()
        if token != original
    ]
    upsert(connection, identities, rows)


def reveal(ledger: Ledger, connection: Connection, stored: Iterable[str]) -> dict[str, str]:
    """The original of each stored id, for contacting the customer."""
    originals = {identifier: identifier for identifier in stored}
    for row in select_in(connection, select(identities), identities.c.token, originals):
        originals[row.token] = ledger.keys.unseal(row.sealed, row.token).decode()
    return originals
