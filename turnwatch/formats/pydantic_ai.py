"""Pydantic AI's message history: requests and responses, whose parts have a `part_kind`."""

from turnwatch.formats.parts import Json, as_dict, as_list, as_text

_STATUSES = {"failed": "error", "retried": "error", "denied": "denied", "skipped": "denied"}


def unwrap(item: Json) -> Json | None:
    if item.get("kind") not in ("request", "response") or "parts" not in item:
        return None
    parts = [as_dict(part) for part in as_list(item["parts"])]
    role = "assistant" if item["kind"] == "response" else "system"
    if any(part.get("part_kind") == "user-prompt" for part in parts):
        role = "user"
    return {"role": role, "parts": [block for part in parts for block in _blocks(part, role)]}


def _blocks(part: Json, role: str) -> list[Json]:
    kind, content = as_text(part.get("part_kind")), part.get("content")
    ids = {"id": part.get("tool_call_id"), "name": part.get("tool_name")}
    if kind.endswith("tool-call"):
        return [{"type": "tool_call", "arguments": part.get("args"), **ids}]
    if kind.endswith("tool-return") or (kind == "retry-prompt" and ids["name"]):
        outcome = "retried" if kind == "retry-prompt" else as_text(part.get("outcome"))
        status = "incomplete" if outcome == "interrupted" else _STATUSES.get(outcome)
        return [{"type": "tool_call_response", "response": content, "status": status, **ids}]
    if kind in ("text", "user-prompt") or (kind == "system-prompt" and role == "system"):
        texts = [text for text in as_list(content) or [content] if isinstance(text, str)]
        return [{"type": "text", "text": text} for text in texts]
    return []
