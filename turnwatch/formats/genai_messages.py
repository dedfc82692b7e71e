"""The parts of an OpenTelemetry GenAI message. LangChain's standard blocks are spelled alike."""

from collections.abc import Sequence

from turnwatch.formats.parts import BlockReader, Json, call, first_of, unspoken
from turnwatch.formats.results import flag_of, result
from turnwatch.model.messages import Part


def _read_call(part: Json) -> Sequence[Part]:
    arguments = first_of(part, "arguments", "args", "server_tool_call")
    return [call(part.get("name"), arguments, part.get("id"))]


def _read_response(part: Json) -> Sequence[Part]:
    body = first_of(part, "response", "result", "server_tool_call_response", "output")
    return [result(body, first_of(part, "tool_call_id", "id"), part.get("name"), flag_of(part))]


BLOCKS: dict[str, BlockReader] = {
    **dict.fromkeys(("tool_call", "server_tool_call"), _read_call),
    **dict.fromkeys(
        ("tool_call_response", "server_tool_call_response", "server_tool_result"), _read_response
    ),
    **dict.fromkeys(("blob", "uri", "invalid_tool_call", "non_standard"), unspoken),
}
