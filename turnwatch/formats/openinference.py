"""OpenInference, as Arize Phoenix's instrumentations write it."""

from __future__ import annotations

from turnwatch.formats.bodies import previous_response_id
from turnwatch.formats.parts import Json, as_dict, as_text
from turnwatch.formats.span_payloads import Recorded, chat_message, decoded, label, unflatten

_HIDDEN_PARTS = ("reasoning", "thinking")


def read(attributes: Json, span_name: str) -> Recorded | None:
    """None where the span is no model call, tool or agent of this convention."""
    sent, answer = attributes.get("input.value"), attributes.get("output.value")
    match as_text(attributes.get("openinference.span.kind")).upper():
        case "LLM":
            parameters = as_dict(decoded(attributes.get("llm.invocation_parameters")))
            return Recorded(
                "chat",
                _messages(attributes, "llm.input_messages.", "user") or sent,
                _messages(attributes, "llm.output_messages.", "assistant") or answer,
                model=label(attributes, "llm.model_name"),
                tools=[
                    decoded(tool.get("tool.json_schema"))
                    for tool in unflatten(attributes, "llm.tools.")
                ],
                continues=bool(previous_response_id(parameters)),
            )
        # The Agents SDK's handoff is a TOOL span beside its call, under another name.
        case "TOOL" if not span_name.startswith("handoff"):
            return Recorded(
                "tool",
                sent,
                answer,
                name=label(attributes, "tool.name"),
                call_id=label(attributes, "tool.id", "tool_call.id"),
            )
        case "AGENT":
            name = label(attributes, "agent.name", "graph.node.id") or span_name
            return Recorded("agent", sent, answer, name=name)
    return None


def _messages(attributes: Json, prefix: str, role: str) -> list[Json]:
    return [_message(entry, role) for entry in unflatten(attributes, prefix)]


def _message(entry: Json, role: str) -> Json:
    texts = [
        as_text(part.get("message_content.text"))
        for part in unflatten(entry, "message.contents.")
        if part.get("message_content.type") not in _HIDDEN_PARTS
    ]
    calls = [
        {
            "id": call.get("tool_call.id"),
            "name": call.get("tool_call.function.name"),
            "arguments": call.get("tool_call.function.arguments"),
        }
        for call in unflatten(entry, "message.tool_calls.")
    ]
    if name := entry.get("message.function_call_name"):
        calls.append({"name": name, "arguments": entry.get("message.function_call_arguments_json")})
    call_id = entry.get("message.tool_call_id")
    return chat_message(
        # Anthropic's results keep the role of the user message that carried them.
        "tool" if call_id and not calls else entry.get("message.role") or role,
        entry.get("message.content") or "\n".join(filter(None, texts)),
        name=entry.get("message.name"),
        tool_call_id=call_id,
        tool_calls=calls,
    )
