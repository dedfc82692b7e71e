"""Settings for how events are read."""

from typing import Literal

from pydantic import ByteSize, Field

from turnwatch.model.configuration import Section

FormatName = Literal[
    "auto",
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
    "bedrock",
    "langchain",
    "vercel-ai",
    "pydantic-ai",
    "claude-code",
    "mcp",
    "otel-genai",
    "openinference",
    "langfuse",
]


class InputSettings(Section):
    input_format: FormatName = Field(
        default="auto", description="Read this format alone, and reject any other (`--format`)."
    )
    max_event_bytes: ByteSize = Field(
        default=ByteSize(32 * 2**20),
        ge=1024,
        le=2**30,
        description="The largest record, after decompression, such as `32MiB`.",
    )
    field_messages: str = Field(
        default="", description="Where your own envelope has its messages, such as `data.turns`."
    )
    field_conversation_id: str = Field(
        default="", description="Where your own envelope has the conversation's id."
    )
    field_customer_id: str = Field(
        default="", description="Where your own envelope has the customer's id."
    )
    field_agent: str = Field(
        default="", description="Where your own envelope has the agent's name."
    )
    field_timestamp: str = Field(default="", description="Where your own envelope has the time.")
