"""Finding the messages in a provider's request body, its response body, or the two together."""

from typing import Any

from turnwatch.formats.messages import is_message
from turnwatch.formats.mistyped import MAX_KEY_LENGTH
from turnwatch.formats.parts import Json, as_dict, as_list, as_text, first_of
from turnwatch.formats.payloads import decode_json
from turnwatch.model.errors import InvalidInput

_RESPONSE_KEYS = frozenset(("response", "output", "choices", "candidates"))
_MAX_INSTRUCTIONS = 20_000
_SEARCH_DEPTH, _SEARCH_WIDTH = 4, 30
_REFUSED = ("guardrail_intervened", "content_filtered", "content_filter", "SAFETY")


def as_messages(value: object) -> list[Any]:
    """A list of messages from a list, a lone message, or JSON text as a database exports it."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        value = decode_json(value.encode())
    if isinstance(value, list):
        return value
    if is_message(value):
        return [value]
    raise InvalidInput("messages: expected an array of messages")


def _inner_request(body: Json) -> Json:
    """A log keeps the request under a key, as a batch file and LangGraph's state do."""
    inner = first_of(body, "request", "body", "params", "values", "channel_values")
    return as_dict(inner or as_dict(body.get("input")).get("inputBodyJson"))


def _inner_response(body: Json) -> Json:
    inner = as_dict(body.get("response") or as_dict(body.get("output")).get("outputBodyJson"))
    return as_dict(inner.get("body")) or inner


def request_messages(body: Json) -> list[Any] | None:
    if (messages := body.get("messages")) is not None:
        return messages if type(messages) is list else as_messages(messages)
    if (inner := _inner_request(body)) and (messages := request_messages(inner)) is not None:
        return messages
    sent = first_of(body, "contents", "input", "events", "history")
    if isinstance(sent, str) and ("model" in body or isinstance(body.get("output"), list)):
        return [{"role": "user", "content": sent}]
    return sent if isinstance(sent, list) else None


def response_messages(body: Json) -> list[Any]:
    if _RESPONSE_KEYS.isdisjoint(body):
        return []
    if response := _inner_response(body):
        if is_message(response):
            return [response]
        return as_list(response.get("messages")) or response_messages(response)
    output = body.get("output")
    if isinstance(output, list):
        return output
    # Of several choices, the first is taken to be the one that the user saw.
    choice = as_dict(next(iter(as_list(first_of(body, "choices", "candidates"))), output))
    message = first_of(choice, "message", "content")
    if not isinstance(message, dict):
        return []
    reason = first_of(choice, "finish_reason", "finishReason") or body.get("stopReason")
    marks = {"stop_reason": "refusal"} if reason in _REFUSED else {}
    return [{**message, "role": message.get("role") or "assistant", **marks}]


def previous_response_id(body: Json) -> str:
    """Where there is one, the provider holds the earlier messages, and the request lacks them."""
    bodies = (body, _inner_request(body), _inner_response(body))
    ids = (first_of(each, "previous_response_id", "previous_interaction_id") for each in bodies)
    return as_text(next(filter(None, ids), None))


def response_id(body: Json) -> str:
    return as_text((_inner_response(body) or body).get("id"))


def instructions(body: Json) -> str:
    """The system prompt, where the provider keeps it apart from the messages."""
    request = _inner_request(body) or body
    prompt = first_of(request, "system", "instructions", "systemInstruction", "system_instruction")
    blocks = as_list(as_dict(prompt).get("parts", prompt)) or [prompt]
    texts = (as_dict(block).get("text", block) for block in blocks)
    return "\n".join(text for text in texts if isinstance(text, str))[:_MAX_INSTRUCTIONS]


def suggest_path(value: object, path: str = "") -> str | None:
    """Where an envelope of unknown shape seems to have its messages."""
    if path.count(".") > _SEARCH_DEPTH:
        return None
    if isinstance(value, list) and value and is_message(value[0]):
        return path[1:]
    if isinstance(value, dict):
        children = list(value.items())[:_SEARCH_WIDTH]
        found = (suggest_path(child, f"{path}.{key[:MAX_KEY_LENGTH]}") for key, child in children)
        return next(filter(None, found), None)
    return None
