"""Claims that await the system of record, what it said, and the nightly reports."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text

from turnwatch.ledger.tables.schema import metadata, partial_index, required

checks = Table(
    "checks",
    metadata,
    Column("id", Text, primary_key=True),  # one for each deed, however often it is claimed
    required("claim_id", Text, index=True),
    required("conversation_id", Text, index=True),
    required("agent", Text),
    required("action", Text),
    required("tool", Text),
    required("entity_key", Text, index=True),  # a keyed digest of the action and the entity
    required("has_receipt", Boolean),
    required("timestamp", Double, index=True),
    required("deadline", Double),
    required("status", Text),  # pending, verified, mismatched or unverifiable
    required("cause", Text),
    required("attempts", Integer),
    Column("next_at", Double),
    Column("settled_at", Double),
    required("mismatch_id", Text),
    required("duplicate_id", Text),
    required("recorded_at", Double, index=True),
    Column("body", Text),  # encrypted: the values, the expected state and the state last read
    partial_index("ix_checks_due", "next_at", where="next_at IS NOT NULL"),
    partial_index("ix_checks_pending", "action", where="status = 'pending'"),
    partial_index("ix_checks_with_text", "recorded_at", where="body IS NOT NULL"),
)

outcomes = Table(
    "outcomes",
    metadata,
    Column("id", Text, primary_key=True),
    required("entity_key", Text, index=True),
    required("action", Text),
    required("timestamp", Double),
    required("recorded_at", Double, index=True),
    Column("body", Text),  # encrypted
    Index("ix_outcomes_latest", "action", "timestamp"),
    partial_index("ix_outcomes_with_text", "recorded_at", where="body IS NOT NULL"),
)

nightly_reports = Table(
    "nightly_reports",
    metadata,
    Column("name", Text, primary_key=True),
    required("ran_at", Double),
    required("summary", Text),  # JSON with counts, and no transcript text
)
