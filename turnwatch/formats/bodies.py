"""Finding the messages in a provider's request body, its response body, or the two together."""

from typing import Any

from turnwatch.formats.messages import is_message
from turnwatch.formats.parts import Json, as_dict, as_list, first_of
from turnwatch.formats.payloads import decode_json
from turnwatch.model.errors import InvalidInput

_RESPONSE_KEYS = frozenset(("response", "output", "choices", "candidates"))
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


def request_messages(body: Json) -> list[Any] | None:
    if (messages := body.get("messages")) is not None:
        return messages if type(messages) is list else as_messages(messages)
    if state := as_dict(first_of(body, "request", "values", "channel_values")):
        return request_messages(state)
    sent = first_of(body, "contents", "input", "events")
    if isinstance(sent, str) and ("model" in body or isinstance(body.get("output"), list)):
        return [{"role": "user", "content": sent}]
    return sent if isinstance(sent, list) else None


def response_messages(body: Json) -> list[Any]:
    if _RESPONSE_KEYS.isdisjoint(body):
        return []
    if response := as_dict(body.get("response")):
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


def continues_a_response(body: Json) -> bool:
    """The provider holds the earlier messages, and the request only points to them."""
    if body.get("previous_response_id") or body.get("previous_interaction_id"):
        return True
    return "request" in body and continues_a_response(as_dict(body["request"]))


def find_messages(payload: object) -> list[Any] | None:
    """The provider messages in a list, a lone message or a body. None where there are none."""
    if isinstance(payload, list):
        return payload if any(map(is_message, payload)) else None
    if is_message(payload):
        return [payload]
    body = as_dict(payload)
    return [*(request_messages(body) or []), *response_messages(body)] or None
