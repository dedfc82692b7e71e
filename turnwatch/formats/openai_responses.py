"""OpenAI Responses and the Agents SDK, where a call or a result is an item of its own."""

from collections.abc import Sequence

from turnwatch.formats.parts import (
    BlockReader,
    Json,
    as_dict,
    as_list,
    as_text,
    call,
    first_of,
    unspoken,
    words,
)
from turnwatch.formats.results import flag_of, result
from turnwatch.model.messages import Part

_RUN_BY_THE_CALLER = ("function", "custom_tool", "shell", "local_shell", "apply_patch", "computer")
_HOSTED = ("web_search", "file_search", "code_interpreter", "image_generation")


def _read_call(item: Json) -> Sequence[Part]:
    name = item.get("name") or item["type"].removesuffix("_call")
    arguments = first_of(item, "arguments", "input", "action", "operation", "queries", "code")
    return [call(name, arguments, first_of(item, "call_id", "callId", "id"))]


def _read_output(item: Json) -> Sequence[Part]:
    output = item.get("output")
    # `status` describes the item, except that `failed` does describe the tool.
    failed = flag_of(item) == "failed" or any(
        outcome.get("type") == "timeout" or outcome.get("exit_code")
        for outcome in (as_dict(as_dict(run).get("outcome")) for run in as_list(output))
    )
    call_id = first_of(item, "call_id", "callId", "id")
    return [result(output, call_id, flag="failed" if failed else None)]


def _read_call_with_result(item: Json) -> Sequence[Part]:
    error = item.get("error")
    body = error or first_of(item, "output", "outputs", "results")
    if body is None and item.get("status") is None:
        return _read_call(item)
    if body is None:
        body = {"status": as_text(item["status"])}
    flag = "failed" if error else flag_of(item)
    return [*_read_call(item), result(body, first_of(item, "call_id", "id"), flag=flag)]


BLOCKS: dict[str, BlockReader] = {
    **dict.fromkeys(("input_text", "output_text"), lambda block: words(block.get("text"))),
    "refusal": lambda block: words(block.get("refusal")),
    **{f"{tool}_call": _read_call for tool in _RUN_BY_THE_CALLER},
    **{f"{tool}_call_output": _read_output for tool in _RUN_BY_THE_CALLER},
    "function_call_result": _read_output,  # the JavaScript Agents SDK's name
    **{f"{tool}_call": _read_call_with_result for tool in ("mcp", *_HOSTED)},
    **dict.fromkeys(("input_image", "input_file", "item_reference", "compaction"), unspoken),
    **dict.fromkeys(("mcp_list_tools", "mcp_approval_request", "mcp_approval_response"), unspoken),
}
