"""The spans of the Vercel AI SDK's own telemetry, which keeps its content under `ai.*`."""

from turnwatch.formats.parts import Json, as_dict, as_list
from turnwatch.formats.span_payloads import Recorded, decoded, label


def read(attributes: Json) -> Recorded | None:
    """None where the span is no model call or tool of this SDK."""
    operation = label(attributes, "ai.operationId")
    if operation == "ai.toolCall":
        return Recorded(
            "tool",
            attributes.get("ai.toolCall.args"),
            attributes.get("ai.toolCall.result"),
            name=label(attributes, "ai.toolCall.name"),
            call_id=label(attributes, "ai.toolCall.id"),
        )
    if not operation.endswith((".doGenerate", ".doStream")):
        return None
    calls = as_list(decoded(attributes.get("ai.response.toolCalls")))
    content = [
        {"type": "text", "text": attributes.get("ai.response.text")},
        *({**as_dict(call), "type": "tool-call"} for call in calls),
    ]
    return Recorded(
        "chat",
        attributes.get("ai.prompt.messages"),
        [{"role": "assistant", "content": content}],
        name=label(attributes, "ai.telemetry.functionId"),
        model=label(attributes, "ai.model.id"),
        tools=[decoded(tool) for tool in as_list(attributes.get("ai.prompt.tools"))],
    )
