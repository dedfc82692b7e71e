"""The one message model, to which every format is mapped."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

Role = Literal["user", "assistant", "tool", "system"]
Status = Literal["succeeded", "failed", "denied", "unfinished", "partial", "unknown"]


class Text(Struct, tag="text", array_like=True, gc=False):
    """Words that the other side can read. Reasoning is left out."""

    text: str


class ToolCall(Struct, tag="call", array_like=True, gc=False):
    name: str
    arguments: str = ""  # JSON text where the provider's arguments are structured
    id: str = ""


class ToolResult(Struct, tag="result", array_like=True, gc=False):
    """Answers the open call with its id; without one, the oldest open call of its name."""

    body: str  # JSON text where the provider's result is structured
    call_id: str = ""
    name: str = ""
    flag: Status | None = None  # what the provider's own error flag or state says


Part = Text | ToolCall | ToolResult


class Message(Struct, array_like=True, gc=False):
    """One item of the input, so that positions are the input's own. It may have no parts.

    The role is `user` only where the human speaks, which starts a turn. A provider's user message
    that only carries results is `tool`; one that a program wrote is `system`.
    """

    role: Role
    parts: list[Part]
    refused: bool = False  # the provider marked it as a refusal
    from_subagent: bool = False


class ToolSpec(Struct, array_like=True, gc=False):
    name: str
    description: str = ""
    read_only: bool | None = None  # from annotations, where they say


class Segment(Struct, tag="segment", omit_defaults=True):
    """An event once it is read: a run of one conversation's messages, with its envelope."""

    conversation_id: str
    messages: list[Message]
    timestamp: float  # event time in Unix seconds: arrival when absent, and never after arrival
    agent: str = ""
    customer_id: str = ""
    event_id: str = ""
    first_index: int | None = None
    tools: list[ToolSpec] = []
    agent_version: str = ""
    model: str = ""
    trace_url: str = ""
    expected_state: dict[str, dict[str, Any]] = {}  # this task's own end state, by action
    history_omitted: bool = False  # earlier messages exist and are not in this segment
    backfill: bool = False
