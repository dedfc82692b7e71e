"""The Vercel AI SDK's model messages, UI messages and UI stream chunks."""

from collections.abc import Sequence

from turnwatch.formats.parts import (
    BlockReader,
    Json,
    as_dict,
    as_text,
    call,
    first_of,
    unspoken,
    words,
)
from turnwatch.formats.results import flag_of, result
from turnwatch.model.messages import Part, Status

UI_TOOL_PREFIX = "tool-"
UI_DATA_PREFIX = "data-"

_OUTPUT_FLAGS: dict[str, Status | None] = {
    **dict.fromkeys(("text", "json", "content")),
    "error-text": "failed",
    "error-json": "failed",
    "execution-denied": "denied",
}
_STATE_FLAGS: dict[str, Status | None] = {
    "output-available": None,
    "result": None,
    "output-error": "failed",
    "output-denied": "denied",
}
_MARKERS = (
    *("start", "finish", "abort", "start-step", "finish-step", "step-start", "message-metadata"),
    *("text-start", "text-end", "reasoning-start", "reasoning-delta", "reasoning-end"),
    *("tool-input-start", "tool-input-delta", "tool-input-end", "raw"),
    *("tool-approval-request", "tool-approval-response"),
    *("source", "source-url", "source-document", "redacted-reasoning", UI_DATA_PREFIX),
)


def _read_call(part: Json) -> Sequence[Part]:
    name = part.get("toolName") or as_text(part.get("type")).removeprefix(UI_TOOL_PREFIX)
    return [call(name, first_of(part, "input", "args"), part.get("toolCallId"))]


def _read_result(part: Json) -> Sequence[Part]:
    output, flag = first_of(part, "output", "result"), flag_of(part)
    typed = as_dict(output)
    kind = as_text(typed.get("type"))
    if kind in _OUTPUT_FLAGS and ("value" in typed or kind == "execution-denied"):
        output, flag = first_of(typed, "value", "reason"), _OUTPUT_FLAGS[kind]
    return [result(output, part.get("toolCallId"), part.get("toolName"), flag)]


def _read_ui_output(part: Json) -> Sequence[Part]:
    state = as_text(part.get("state") or part.get("type")).removeprefix(UI_TOOL_PREFIX)
    if state not in _STATE_FLAGS:
        return ()
    flag = "unfinished" if part.get("preliminary") else _STATE_FLAGS[state]
    body = first_of(part, "errorText", "output", "result")
    return [result(body, part.get("toolCallId"), flag=flag)]


def _read_ui_tool(part: Json) -> Sequence[Part]:
    part = as_dict(part.get("toolInvocation")) or part
    if part.get("state") in ("input-streaming", "partial-call"):
        return ()
    return [*_read_call(part), *_read_ui_output(part)]


def _delta(chunk: Json) -> str:
    return as_text(first_of(chunk, "delta", "text"))


BLOCKS: dict[str, BlockReader] = {
    **dict.fromkeys(("tool-call", "tool-input-available"), _read_call),
    "tool-result": _read_result,
    "tool-error": lambda part: [result(part.get("error"), part.get("toolCallId"), flag="failed")],
    **dict.fromkeys((UI_TOOL_PREFIX, "dynamic-tool", "tool-invocation"), _read_ui_tool),
    **{f"tool-output-{state}": _read_ui_output for state in ("available", "error", "denied")},
    "text-delta": lambda chunk: words(_delta(chunk)),
    "tool-input-error": lambda chunk: [
        *_read_call(chunk),
        result(chunk.get("errorText"), chunk.get("toolCallId"), flag="failed"),
    ],
    **dict.fromkeys(_MARKERS, unspoken),
}


def chunk_id(item: Json) -> object:
    """The id of a text that comes in deltas, or of a UI message that is saved again as it grows."""
    is_reply = "parts" in item and item.get("role") == "assistant"
    return item.get("id") if is_reply or item.get("type") == "text-delta" else None


def merge_chunks(chunks: list[Json]) -> Json:
    if "parts" in chunks[-1]:
        return chunks[-1]
    return {"type": "text-delta", "delta": "".join(map(_delta, chunks))}
