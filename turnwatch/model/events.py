"""The public event: the same JSON in a file line, an HTTP body and a Kafka record."""

from typing import Annotated, Any

import msgspec
from pydantic import BaseModel, BeforeValidator, Field, JsonValue, SkipValidation, field_validator

from turnwatch.model.times import parse_time

DEFAULT_AGENT = "default"
MAX_ID_LENGTH = 256
MAX_URL_LENGTH = 2048
MAX_MESSAGES = 1_000_000
MAX_EXPECTED_STATE_BYTES = 64 * 1024


def _as_text(value: object) -> object:
    """Ids are often numbers, and a data frame writes 81 as 81.0."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if type(value) in (int, float) else value


def _as_link(value: object) -> str:
    """A link that pages must not show is no reason to leave the messages unjudged."""
    text = value.strip() if isinstance(value, str) and len(value) <= MAX_URL_LENGTH else ""
    return text if text.lower().startswith(("http://", "https://")) else ""


Name = Annotated[str, Field(max_length=MAX_ID_LENGTH), BeforeValidator(_as_text)]


class Event(BaseModel):
    """One or more messages of one conversation."""

    messages: SkipValidation[list[Any]] = Field(
        description="The provider's own messages: one, one turn, or the whole history again."
    )
    conversation_id: Name = Field(
        default="", description="Required, unless `id`, the Kafka key or a file's line gives it."
    )
    customer_id: Name = Field(
        default="", description="Links a complaint to a claim in an earlier conversation."
    )
    agent: Name = Field(default=DEFAULT_AGENT, description="The agent's name.")
    timestamp: Annotated[float | None, BeforeValidator(parse_time)] = Field(
        default=None, description="ISO 8601 or Unix time. The time of arrival when absent."
    )
    event_id: Name = Field(default="", description="A retry carries the same one.")
    first_index: int | None = Field(
        default=None,
        ge=0,
        lt=MAX_MESSAGES,
        description="The position of the first message in the conversation, from 0.",
    )
    tools: list[Any] | dict[str, Any] | None = Field(
        default=None, description="The provider's tool definitions, with any MCP annotations."
    )
    agent_version: Name = ""
    model: Name = ""
    trace_url: Annotated[str, BeforeValidator(_as_link)] = Field(
        default="", description="An http or https address. Anything else is left out."
    )
    expected_state: dict[Name, dict[str, JsonValue]] | None = Field(
        default=None, description="This task's own end state, by action."
    )
    backfill: bool = Field(default=False, description="Old traffic, which must not page.")

    @field_validator("expected_state")
    @classmethod
    def _can_be_stored(cls, state: object) -> object:
        try:
            size = len(msgspec.msgpack.encode(state))
        except OverflowError:
            raise ValueError("a number does not fit 64 bits; write it as a string") from None
        if size > MAX_EXPECTED_STATE_BYTES:
            raise ValueError(f"larger than {MAX_EXPECTED_STATE_BYTES:,} bytes")
        return state
