"""Anthropic Messages, where results sit in a user message, or a server tool's in the reply."""

from collections.abc import Sequence

from turnwatch.formats.parts import BlockReader, Json, as_dict, as_text, call, unspoken
from turnwatch.formats.results import flag_of, result
from turnwatch.model.messages import Part


def _read_call(block: Json) -> Sequence[Part]:
    return [call(block.get("name"), block.get("input"), block.get("id"))]


def _read_result(block: Json) -> Sequence[Part]:
    content = block.get("content")
    outcome = as_dict(content)
    failed = as_text(outcome.get("type")).endswith("_error") or outcome.get("return_code")
    return [result(content, block.get("tool_use_id"), flag="failed" if failed else flag_of(block))]


# Each new server tool brings a block type of its own.
RESULT_SUFFIX = "_tool_result"
BLOCKS: dict[str, BlockReader] = {
    **dict.fromkeys(("tool_use", "server_tool_use", "mcp_tool_use"), _read_call),
    **dict.fromkeys(("tool_result", RESULT_SUFFIX), _read_result),
    **dict.fromkeys(("redacted_thinking", "document", "search_result"), unspoken),
}
