"""What judging emitted, at its highest revision.

`timestamp` is event time and `recorded_at` the ledger's clock. `body` is the whole observation as
masked JSON, and null once its text has expired. `terms` is the JSON that joins need, and stays.
"""

from __future__ import annotations

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from turnwatch.ledger.tables.schema import metadata, partial_index, required


def _observed(table: str) -> list[Any]:
    return [
        Column("id", Text, primary_key=True),
        required("revision", Integer),
        required("conversation_id", Text, index=True),
        required("message_index", BigInteger),
        required("customer_id", Text),
        required("agent", Text),
        required("timestamp", Double),
        required("recorded_at", Double, index=True),
        required("backfill", Boolean),
        Index(f"ix_{table}_customer", "customer_id", "timestamp"),
    ]


def _judged() -> list[Any]:
    return [required("action", Text), required("reason", Text), required("tool", Text)]


def _body(table: str) -> list[Any]:
    # Last, so that SQLite reads the other columns without following the long value's pages.
    return [
        Column("body", Text),
        partial_index(f"ix_{table}_with_text", "recorded_at", where="body IS NOT NULL"),
    ]


claims = Table(
    "claims",
    metadata,
    *_observed("claims"),
    *_judged(),
    required("verdict", Text),
    required("receipt_id", Text),
    required("critical", Boolean),
    required("read_back", Boolean),
    required("terms", Text),
    *_body("claims"),
    Index("ix_claims_timestamp", "timestamp"),
)

findings = Table(
    "findings",
    metadata,
    *_observed("findings"),
    *_judged(),
    required("kind", Text),
    required("severity", Text),
    required("claim_id", Text, index=True),
    required("withdrawn", Boolean),
    *_body("findings"),
    Index("ix_findings_timestamp", "timestamp"),
    Index("ix_findings_severity", "severity", "timestamp"),
    Index("ix_findings_kind", "kind", "timestamp"),
    Index("ix_findings_agent", "agent", "action", "timestamp"),
)

complaints = Table(
    "complaints",
    metadata,
    *_observed("complaints"),
    required("finding_id", Text),  # of its repeat_contact, should a claim match
    required("terms", Text),
    *_body("complaints"),
)

writes = Table(
    "writes", metadata, *_observed("writes"), required("action", Text), required("tool", Text)
)

unchecked = Table("unchecked", metadata, *_observed("unchecked"), required("reason", Text))

customer_links = Table(
    "customer_links",
    metadata,
    Column("digest", Text, primary_key=True),  # keyed, since the link's id hashes the customer's
    required("conversation_id", Text, index=True),
    required("customer_id", Text, index=True),
    required("recorded_at", Double, index=True),
)

claim_hours = Table(
    "claim_hours",
    metadata,
    Column("hour", BigInteger, primary_key=True),  # its first second, in event time
    Column("agent", Text, primary_key=True),
    Column("action", Text, primary_key=True),
    Column("verdict", Text, primary_key=True),
    required("claims", BigInteger),
    required("recorded_at", Double),
)

OBSERVATION_TABLES = (claims, findings, complaints, writes, unchecked)
