"""OpenAI Chat Completions, whose `role` and `content` most other formats share."""

from turnwatch.formats.parts import BlockReader, Json, as_dict, call, first_of, unspoken, words
from turnwatch.formats.payloads import decode_json
from turnwatch.formats.results import flag_of, result
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import ToolCall, ToolResult

BLOCKS: dict[str, BlockReader] = {
    "refusal": lambda block: words(block.get("refusal")),
    **dict.fromkeys(("image_url", "input_audio"), unspoken),
}


def read_calls(message: Json) -> list[ToolCall]:
    entries = message.get("tool_calls") or message.get("toolCalls") or message.get("function_call")
    if not entries:
        return []
    if type(entries) is str:  # a database's JSON column
        entries = decode_json(entries.encode()) or []
    return [_read_call(entry) for entry in (entries if type(entries) is list else [entries])]


def _read_call(entry: object) -> ToolCall:
    outer = as_dict(entry)
    function = outer.get("function") or outer.get("custom")
    if type(function) is not dict:
        function = outer
    if "name" not in function:
        raise InvalidInput("a tool call must be an object with `function.name` or `name`")
    arguments = first_of(function, "arguments", "args", "input")
    return call(function["name"], arguments, outer.get("id"))


def read_result(message: Json) -> ToolResult:
    return result(
        message.get("content"),
        first_of(message, "tool_call_id", "toolCallId", "tool_use_id", "call_id"),
        first_of(message, "name", "tool_name"),
        flag_of(message),
    )
