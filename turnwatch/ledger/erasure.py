"""Erasing one customer, and keeping them erased."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from turnwatch.ledger.database import drop_old_pages
from turnwatch.ledger.identities import reveal, stored_id
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.statements import chunks, select_in, upsert
from turnwatch.ledger.tables.observations import OBSERVATION_TABLES, customer_links
from turnwatch.ledger.tables.schema import all_tables
from turnwatch.ledger.tables.service import erasures, identities, pending_erasures
from turnwatch.ledger.tables.verification import checks, outcomes
from turnwatch.model.errors import UserError
from turnwatch.model.masking import ObservedT


@dataclass
class Erased:
    conversations: int
    rows: int


def erase_customer(ledger: Ledger, customer_id: str, now: float) -> Erased:
    """Delete the customer's conversations from every table that has a `conversation_id`.

    The id is the agent's own, or the token that the ledger shows for it.
    """
    if not customer_id.strip():
        raise UserError("the customer id is empty")
    with ledger.begin() as connection:
        erased = _erase(ledger, connection, stored_id(ledger, customer_id.strip()), now)
    with ledger.read() as connection:
        drop_old_pages(connection)
    return erased


def _erase(ledger: Ledger, connection: Connection, customer: str, now: float) -> Erased:
    conversations = {
        conversation
        for table in (customer_links, *OBSERVATION_TABLES)
        for conversation in connection.scalars(
            select(table.c.conversation_id).where(table.c.customer_id == customer)
        )
    }
    originals = reveal(ledger, connection, conversations)
    rows = erase_conversations(ledger, connection, originals, now)
    connection.execute(delete(identities).where(identities.c.token == customer))
    digest = _digest(ledger, "customer", customer)
    upsert(connection, erasures, [{"digest": digest, "recorded_at": now}])
    return Erased(len(conversations), rows)


def erase_conversations(
    ledger: Ledger, connection: Connection, originals: Mapping[str, str], now: float
) -> int:
    """`originals` has each one's own id by its stored id. Return the number of rows deleted."""
    rows = 0
    columns = [t.c.conversation_id for t in all_tables().sorted_tables if "conversation_id" in t.c]
    for chunk in chunks(originals):
        entities = select(checks.c.entity_key).where(checks.c.conversation_id.in_(chunk))
        connection.execute(delete(outcomes).where(outcomes.c.entity_key.in_(entities)))
        for column in reversed(columns):
            rows += connection.execute(delete(column.table).where(column.in_(chunk))).rowcount
        connection.execute(delete(identities).where(identities.c.token.in_(chunk)))
    by_digest = {_digest(ledger, "conversation", stored): own for stored, own in originals.items()}
    pending = [
        {"digest": digest, "sealed": ledger.keys.seal(own.encode(), digest), "recorded_at": now}
        for digest, own in by_digest.items()
    ]
    upsert(connection, pending_erasures, pending)
    upsert(connection, erasures, [{"digest": digest, "recorded_at": now} for digest in by_digest])
    return rows


def awaiting_the_engine(ledger: Ledger, connection: Connection) -> dict[str, str]:
    """Some erased conversations that the engine may still remember, by their row's digest."""
    rows = connection.execute(select(pending_erasures).limit(500))
    return {row.digest: ledger.keys.unseal(row.sealed, row.digest).decode() for row in rows}


def mark_forgotten(connection: Connection, digests: Collection[str]) -> None:
    if digests:
        connection.execute(delete(pending_erasures).where(pending_erasures.c.digest.in_(digests)))


def without_erased(
    ledger: Ledger, connection: Connection, observations: Sequence[ObservedT]
) -> Sequence[ObservedT]:
    """Drop what belongs to an erased conversation, or dates from before its customer's erasure.

    The observations have their stored ids. A customer who comes back later is recorded again.
    """
    if not observations or connection.scalar(select(erasures.c.digest).limit(1)) is None:
        return observations
    names = {("customer", o.customer_id) for o in observations}
    names |= {("conversation", o.conversation_id) for o in observations}
    by_digest = {_digest(ledger, *name): name for name in names}
    rows = select_in(connection, select(erasures), erasures.c.digest, by_digest)
    erased_at = {by_digest[row.digest]: row.recorded_at for row in rows}
    return [
        o
        for o in observations
        if ("conversation", o.conversation_id) not in erased_at
        and o.timestamp > erased_at.get(("customer", o.customer_id), float("-inf"))
    ]


def _digest(ledger: Ledger, kind: str, stored: str) -> str:
    return ledger.keys.digest(f"{kind}:{stored}")
