"""OpenTelemetry's GenAI conventions: the current attributes, the numbered ones, and span events."""

from __future__ import annotations

from typing import Any

from turnwatch.formats.parts import Json, as_text, first_of
from turnwatch.formats.span_payloads import Recorded, chat_message, decoded, label, unflatten
from turnwatch.model.spans import SpanKind

_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion"), "chat"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
}
_DETAILS_EVENTS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)
_ADK = "gcp.vertex.agent."  # where Google's Agent Development Kit has its content by default
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("user", "assistant", "tool")}


def read(attributes: Json, events: list[tuple[str, Json]]) -> Recorded | None:
    """None where the span does not follow these conventions."""
    for name, details in events:
        if name in _DETAILS_EVENTS:
            attributes = attributes | details
    sent = first_of(attributes, "gen_ai.input.messages", "gen_ai.prompt", _ADK + "llm_request")
    sent = sent or _numbered(attributes, "gen_ai.prompt.", "user")
    answer = first_of(
        attributes, "gen_ai.output.messages", "gen_ai.completion", _ADK + "llm_response"
    )
    answer = answer or _numbered(attributes, "gen_ai.completion.", "assistant")
    operation = label(
        attributes, "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type"
    )
    kind = _KINDS.get(operation.lower()) if operation else _guess_kind(attributes, sent or answer)
    if kind is None:
        return None
    if kind == "tool":
        return _read_tool(attributes, dict(events))
    return Recorded(
        kind,
        sent or _request_events(events),
        answer or _choice_events(events),
        instructions=attributes.get("gen_ai.system_instructions"),
        name=label(attributes, "gen_ai.agent.name"),
        model=label(attributes, "gen_ai.response.model", "gen_ai.request.model"),
        tools=decoded(attributes.get("gen_ai.tool.definitions"))
        or unflatten(attributes, "llm.request.functions."),
        continues=any(key.startswith("gen_ai.request.previous_response") for key in attributes),
    )


def _guess_kind(attributes: Json, content: object) -> SpanKind | None:
    if "gen_ai.tool.name" in attributes:
        return "tool"
    return "chat" if content or "gen_ai.request.model" in attributes else None


def _read_tool(attributes: Json, events: dict[str, Json]) -> Recorded:
    name = label(attributes, "gen_ai.tool.name", "traceloop.entity.name")
    arguments = first_of(
        attributes, "gen_ai.tool.call.arguments", "traceloop.entity.input", _ADK + "tool_call_args"
    )
    output = first_of(
        attributes, "gen_ai.tool.call.result", "traceloop.entity.output", _ADK + "tool_response"
    )
    return Recorded(
        "tool",
        arguments or events.get("gen_ai.tool.message", {}).get("content"),
        events.get("gen_ai.choice", {}).get("message") if output is None else output,
        name=name,
        call_id=label(attributes, "gen_ai.tool.call.id"),
        tools=[{"name": name, "description": description}]
        if (description := attributes.get("gen_ai.tool.description"))
        else None,
    )


def _numbered(attributes: Json, prefix: str, role: str) -> list[Json]:
    return [
        chat_message(
            entry.get("role") or role,
            entry.get("content"),
            tool_call_id=entry.get("tool_call_id"),
            tool_calls=[
                {key.removeprefix("function."): value for key, value in call.items()}
                for call in unflatten(entry, "tool_calls.")
            ],
        )
        for entry in unflatten(attributes, prefix)
    ]


def _request_events(events: list[tuple[str, Json]]) -> list[Json]:
    return [
        _event_message(_MESSAGE_EVENTS[name], fields)
        for name, fields in events
        if name in _MESSAGE_EVENTS
    ]


def _choice_events(events: list[tuple[str, Json]]) -> list[Json]:
    for name, fields in events:
        if name == "gen_ai.choice":
            message = decoded(fields.get("message"))
            whole = isinstance(message, dict) and first_of(message, "content", "tool_calls")
            return [_event_message("assistant", message if whole else {"content": message})]
    return []


def _event_message(role: str, fields: dict[str, Any]) -> Json:
    return chat_message(
        role,
        as_text(fields.get("content")),
        tool_call_id=fields.get("id"),
        tool_calls=decoded(fields.get("tool_calls")),
    )
