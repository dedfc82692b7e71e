"""Erasing one customer, and keeping them erased."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from turnwatch.ledger.identities import reveal, stored_id
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.statements import chunks, select_in, upsert
from turnwatch.ledger.tables.observations import OBSERVATION_TABLES, findings
from turnwatch.ledger.tables.schema import all_tables
from turnwatch.ledger.tables.service import erasures, identities
from turnwatch.model.errors import UserError
from turnwatch.model.masking import ObservedT


@dataclass
class Erased:
    conversation_ids: list[str]  # as the agent sent them
    finding_ids: list[str]
    rows: int


def erase_customer(ledger: Ledger, connection: Connection, customer_id: str, now: float) -> Erased:
    """Delete the customer's conversations from every table that has a `conversation_id`."""
    if not customer_id:
        raise UserError("the customer id is empty")
    customer = stored_id(ledger, customer_id)
    conversations = {
        conversation
        for table in OBSERVATION_TABLES
        for conversation in connection.scalars(
            select(table.c.conversation_id).where(table.c.customer_id == customer)
        )
    }
    found = select_in(connection, select(findings.c.id), findings.c.conversation_id, conversations)
    originals = reveal(ledger, connection, conversations)
    erased = Erased(sorted(originals.values()), [row.id for row in found], rows=0)
    columns = [t.c.conversation_id for t in all_tables().sorted_tables if "conversation_id" in t.c]
    for chunk in chunks(conversations):
        for column in reversed(columns):
            erased.rows += connection.execute(
                delete(column.table).where(column.in_(chunk))
            ).rowcount
    for chunk in chunks([customer, *conversations]):
        connection.execute(delete(identities).where(identities.c.token.in_(chunk)))
    digests = [_digest(ledger, "conversation", conversation) for conversation in conversations]
    digests.append(_digest(ledger, "customer", customer))
    upsert(connection, erasures, [{"digest": digest, "recorded_at": now} for digest in digests])
    return erased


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
