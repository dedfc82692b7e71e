"""A tool's result, taken out of the content blocks or the MCP result that wrap it."""

import re
from contextlib import suppress

from turnwatch.formats.parts import Json, as_dict, as_list, as_text, first_of
from turnwatch.formats.payloads import decode_json
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Status, ToolResult

MCP_KEYS = {
    *("content", "structuredContent", "isError", "resultType", "task", "_meta"),
    *("structured_content", "is_error", "result_type", "meta", "inputRequests", "requestState"),
}
_MAY_BE_WRAPPED = re.compile(
    rf'\{{\s*"(?:{"|".join(sorted(MCP_KEYS))}|jsonrpc)"|(?:\[\s*)?\{{\s*"type": ?"text"'
)
_TEXT_BLOCKS = ("text", "input_text", "output_text", None)
_MEDIA_BLOCKS = (
    *("image", "input_image", "image_url", "image-data", "image-url", "audio", "media"),
    *("input_file", "file-data", "file-url", "tool_reference"),
)
_AGENTS_SDK_FAILED = "An error occurred while running the tool"
_AGENTS_SDK_DENIED = "Tool execution was not approved"


def result(
    value: object, call_id: object, name: object = None, flag: Status | None = None
) -> ToolResult:
    """A flag of success is never passed on: it proves nothing, and only some formats have one."""
    if type(value) is not str or _MAY_BE_WRAPPED.match(value):
        value, inner_flag = _unwrap(value)
        flag = flag or inner_flag
    if value.startswith((_AGENTS_SDK_FAILED, _AGENTS_SDK_DENIED)):
        flag = "denied" if value.startswith(_AGENTS_SDK_DENIED) else "failed"
    return ToolResult(value, as_text(call_id), as_text(name), flag)


def flag_of(source: Json) -> Status | None:
    """Read `is_error` and `status`, which most formats spell alike."""
    status = source.get("status")
    if first_of(source, "is_error", "isError") in (True, "true", "True"):
        return "failed"
    if status is None:
        return None
    status = as_text(status).lower()
    if status in ("error", "failed"):
        return "failed"
    if status == "denied":
        return "denied"
    return "unfinished" if status in ("running", "in_progress", "calling", "incomplete") else None


def is_mcp_result(value: Json) -> bool:
    return value.keys() <= MCP_KEYS and (
        isinstance(value.get("content"), list)
        or "taskId" in as_dict(value.get("task"))
        or first_of(value, "structuredContent", "resultType") is not None
    )


def _unwrap(original: object) -> tuple[str, Status | None]:
    value = original
    if isinstance(value, str):
        with suppress(InvalidInput):
            value = decode_json(value.encode())
    if isinstance(value, dict):
        if "jsonrpc" in value:
            error = value.get("error")
            return (as_text({"error": error}), "failed") if error else _unwrap(value.get("result"))
        if is_mcp_result(value):
            return _read_mcp_result(value)
        value = [value] if value.keys() == {"type", "text"} else value
    texts = [_block_text(block) for block in as_list(value)]
    if not texts or None in texts:
        return as_text(original), None
    text = "\n".join(filter(None, texts))
    # The text may be a wrapped result in its turn. It is shorter each time, so this ends.
    return _unwrap(text) if _MAY_BE_WRAPPED.match(text) else (text, None)


def _read_mcp_result(value: Json) -> tuple[str, Status | None]:
    text, flag = _unwrap(value.get("content") or None)
    structured = first_of(value, "structuredContent", "structured_content")
    # Servers put a plain return value under `result`, and the text then says the same.
    if structured and not (text and as_dict(structured).keys() == {"result"}):
        text = as_text(structured)
    if value.get("task") or first_of(value, "resultType", "result_type") not in (None, "complete"):
        return text or as_text(value), "unfinished"
    return text, flag_of(value) or flag


def _block_text(block: object) -> str | None:
    """None where this is data, such as a row with a `text` column, and not a content block."""
    if not isinstance(block, dict):
        return None
    kind = block.get("type")
    if kind in _MEDIA_BLOCKS:
        return f"[{kind}]"
    if kind == "resource_link" or (kind == "resource" and "resource" in block):
        resource = as_dict(block.get("resource")) or block
        return as_text(first_of(resource, "text", "uri"))
    if len(block) != 1 if kind is None else "status" in block:
        return None
    value = first_of(block, "text", "json") if kind in _TEXT_BLOCKS else None
    return None if value is None else as_text(value)
