"""LangChain and LangGraph messages: flat, under `data`, or as a serialised constructor."""

from typing import Any

from turnwatch.formats.parts import Json, as_dict, as_list, as_text

_KINDS = ("human", "ai", "tool", "system", "function", "chat", "remove")


def unwrap(item: Json) -> Json | None:
    kind = _kind(item).removesuffix("chunk").removesuffix("message")
    if kind not in _KINDS:
        return None
    fields = _fields(item)
    extra = as_dict(fields.get("additional_kwargs"))
    # The provider's copy also has the calls that could not be parsed, and so never ran.
    calls = fields.get("tool_calls") or (
        not fields.get("invalid_tool_calls") and extra.get("tool_calls")
    )
    return {
        "function_call": extra.get("function_call"),
        "refusal": extra.get("refusal"),
        "stop_reason": as_dict(fields.get("response_metadata")).get("stop_reason"),
        **fields,
        "role": {"chat": fields.get("role"), "remove": "system"}.get(kind, kind),
        "tool_calls": calls,
    }


def chunk_id(item: Json) -> object:
    return _fields(item).get("id") if _kind(item) == "aimessagechunk" else None


def merge_chunks(chunks: list[Json]) -> Json:
    texts: list[str] = []
    pieces: dict[str, list[Json]] = {}
    for fields in map(_fields, chunks):
        content: Any = fields.get("content")
        if isinstance(content, list):
            blocks = map(as_dict, content)
            texts += [as_text(block.get("text")) for block in blocks if block.get("type") == "text"]
        else:
            texts.append(as_text(content))
        streamed = fields.get("tool_call_chunks") or fields.get("tool_calls")
        for piece in map(as_dict, as_list(streamed)):
            index = piece.get("index")
            pieces.setdefault(as_text(piece.get("id") if index is None else index), []).append(
                piece
            )
    calls = [
        {key: "".join(as_text(piece.get(key)) for piece in run) for key in ("id", "name", "args")}
        for run in pieces.values()
    ]
    return {"type": "ai", "content": "".join(texts), "tool_calls": calls}


def _kind(item: Json) -> str:
    path = as_list(item.get("id")) if "lc" in item else None
    return as_text(path[-1] if path else item.get("type")).lower()


def _fields(item: Json) -> Json:
    return as_dict(item.get("kwargs") or item.get("data")) or item
