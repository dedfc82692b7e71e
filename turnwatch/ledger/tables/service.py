"""What the running service keeps about itself."""

from sqlalchemy import BigInteger, Boolean, Column, Double, LargeBinary, Table, Text

from turnwatch.ledger.tables.schema import metadata, required

properties = Table(
    "properties", metadata, Column("name", Text, primary_key=True), required("value", Text)
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("labels", Text, primary_key=True),  # a JSON object
    required("value", Double),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    required("holder", Text),  # new for each tenure, so that it fences off the earlier ones
    required("expires_at", Double),
    required("has_lock", Boolean),
)

engine_state = Table(
    "engine_state",
    metadata,
    Column("key", Text, primary_key=True),  # a keyed digest, since it names the conversation
    required("sealed", LargeBinary),
)

# The ids that masking replaced, encrypted, so that the customer can still be contacted.
identities = Table(
    "identities",
    metadata,
    Column("token", Text, primary_key=True),
    required("sealed", LargeBinary),
    required("recorded_at", Double, index=True),
)

erasures = Table(
    "erasures",
    metadata,
    Column("digest", Text, primary_key=True),  # keyed, of a customer's or conversation's id
    required("recorded_at", Double),
)

# Erased conversations that the engine has yet to forget.
pending_erasures = Table(
    "pending_erasures",
    metadata,
    Column("digest", Text, primary_key=True),
    required("sealed", LargeBinary),
    required("recorded_at", Double),
)

# The latest report of each worker partition whose traffic is in the counters.
report_positions = Table(
    "report_positions",
    metadata,
    Column("source", Text, primary_key=True),
    required("position", BigInteger),
    required("recorded_at", Double),
)

# The next record to read in each partition of the observations and outcomes topics.
feed_offsets = Table(
    "feed_offsets",
    metadata,
    Column("source", Text, primary_key=True),  # with the topic's id, which a new topic changes
    required("position", BigInteger),
)
