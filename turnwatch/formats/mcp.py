"""Model Context Protocol traffic: JSON-RPC requests and responses, and bare results."""

from turnwatch.formats.parts import Json, as_dict
from turnwatch.formats.results import MCP_KEYS, is_mcp_result


def unwrap(item: Json) -> Json | None:
    if "jsonrpc" not in item:
        # `content` alone could as well be a reply that has lost its role.
        if item.keys().isdisjoint(("isError", "resultType", "structuredContent")):
            return None
        return {"role": "tool", "content": {key: item[key] for key in item if key in MCP_KEYS}}
    if item.get("method") == "tools/call":
        call = {**as_dict(item.get("params")), "id": item.get("id")}
        return {"role": "assistant", "tool_calls": [call]}
    answer = as_dict(item.get("result"))
    is_tool_result = "content" in answer or answer.get("resultType") != "complete"
    if item.get("error") or (is_tool_result and is_mcp_result(answer)):
        return {"role": "tool", "tool_call_id": item.get("id"), "content": item}
    return {"role": "system", "content": None}
