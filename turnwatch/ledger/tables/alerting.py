"""Incidents, the outbox and mutes. They name findings by id, and hold no transcript text."""

from sqlalchemy import BigInteger, Column, Double, Integer, Table, Text

from turnwatch.ledger.tables.schema import metadata, partial_index, required

# SQLite numbers the rows only of a key whose type is exactly INTEGER.
_SERIAL = BigInteger().with_variant(Integer, "sqlite")

incidents = Table(
    "incidents",
    metadata,
    Column("id", Text, primary_key=True),
    required("key", Text),
    required("scope", Text),  # findings; or flood, trickle or digest, with no agent, kind or action
    required("severity", Text),
    required("agent", Text),
    required("kind", Text),
    required("action", Text),
    required("findings", BigInteger),
    required("covered_by", Text),  # the flood or trickle that speaks for it
    required("opened_at", Double, index=True),
    required("last_finding_at", Double),
    required("due_at", Double),
    Column("closed_at", Double),
    required("closed_because", Text),
    required("closed_by", Text),
    required("state", Text),  # the whole `Incident`, as JSON
    partial_index("ix_incidents_open_key", "key", where="closed_at IS NULL"),
    partial_index("ix_incidents_open_due", "due_at", where="closed_at IS NULL"),
)

incident_findings = Table(
    "incident_findings",
    metadata,
    Column("finding_id", Text, primary_key=True),
    required("incident_id", Text, index=True),
    required("cover_id", Text, index=True),  # the flood or trickle that also counts it
    required("severity", Text),
    required("recorded_at", Double, index=True),
)

trends = Table(
    "trends",
    metadata,
    Column("key", Text, primary_key=True),
    required("state", Text),
    required("recorded_at", Double, index=True),
)

outbox = Table(
    "outbox",
    metadata,
    Column("position", _SERIAL, primary_key=True),
    required("id", Text),
    required("destination", Text),
    required("type", Text),
    required("incident_id", Text, index=True),
    required("finding_id", Text, index=True),
    required("notice", Text),
    required("status", Text),  # pending, delivered or failed
    required("queued_at", Double, index=True),
    required("attempts", Integer),
    required("next_attempt_at", Double),
    Column("delivered_at", Double),
    required("error", Text),
    required("thread", Text),
    partial_index("ix_outbox_pending", "destination", "position", where="status = 'pending'"),
    partial_index("ix_outbox_failed", "destination", where="status = 'failed'"),
)

mutes = Table(
    "mutes",
    metadata,
    Column("id", Text, primary_key=True),
    required("agent", Text),
    required("action", Text),
    required("tool", Text),
    required("reason", Text),
    required("created_by", Text),
    required("created_at", Double),
    required("expires_at", Double),
)
