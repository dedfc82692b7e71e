"""What reviewers decided, and the actions that they hold."""

from sqlalchemy import Column, Double, Table, Text

from turnwatch.ledger.tables.schema import metadata, required

reviews = Table(
    "reviews",
    metadata,
    Column("finding_id", Text, primary_key=True),
    required("conversation_id", Text, index=True),
    required("decision", Text),  # confirmed or dismissed
    required("reviewer", Text),
    required("recorded_at", Double, index=True),
    Column("body", Text),  # the note, masked
)

holds = Table(
    "holds",
    metadata,
    Column("agent", Text, primary_key=True),
    Column("action", Text, primary_key=True),
    required("reason", Text),
    required("created_by", Text),
    required("created_at", Double),
    required("expires_at", Double),
)
