"""Settings for conversation state."""

from datetime import timedelta

from pydantic import Field

from turnwatch.model.configuration import Duration, Section


class EngineSettings(Section):
    verdict_wait: Duration = Field(
        timedelta(seconds=2),
        description="How long a verdict that the next message could overturn is held.",
    )
    reorder_wait: Duration = Field(
        timedelta(seconds=10),
        description="How long an event waits for the messages before its `first_index`.",
    )
    trace_wait: Duration = Field(
        timedelta(seconds=6), description="How long a trace that has ended waits for late spans."
    )
    trace_timeout: Duration = Field(
        timedelta(minutes=5), description="How long a trace waits for its root span."
    )
    conversation_idle: Duration = Field(
        timedelta(days=1),
        description="After this long without an event, a conversation's receipts are forgotten.",
    )
    conversation_retention: Duration = Field(
        timedelta(days=90),
        description="How long an idle conversation's message hashes are kept, so that it resumes "
        "at the right position.",
    )
    max_conversation_messages: int = Field(
        50_000, ge=1, description="An event that makes a conversation longer is rejected."
    )
    cached_conversations: int = Field(
        5_000, ge=1, description="How many conversations a process keeps decoded in memory."
    )
