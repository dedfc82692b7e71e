"""What spans record as an input or output: any provider's messages, encoded in any way."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

from turnwatch.formats.bodies import request_messages, response_messages
from turnwatch.formats.messages import MessageReader, is_message
from turnwatch.formats.parts import Json, as_dict, as_list, as_text, call, first_of
from turnwatch.formats.payloads import decode_json
from turnwatch.formats.results import flag_of, result
from turnwatch.model.errors import InvalidInput
from turnwatch.model.events import MAX_ID_LENGTH
from turnwatch.model.messages import Message, Role
from turnwatch.model.spans import SpanKind

_HIDDEN = "__REDACTED__"  # what OpenInference writes in place of content


class Recorded(NamedTuple):
    """What a convention says of a span, with its payloads still unread."""

    kind: SpanKind
    sent: Any
    answer: Any
    instructions: Any = None
    name: str = ""  # of the tool or the agent
    call_id: str = ""
    model: str = ""
    tools: Any = None
    continues: bool = False  # the provider holds the earlier messages


def decoded(value: Any) -> Any:
    """The JSON in a string, also where it was encoded twice. Other text stays as it is."""
    with suppress(InvalidInput):
        for _ in range(2):
            if isinstance(value, str) and value.lstrip().startswith(("[", "{", '"')):
                value = decode_json(value.encode())
    return None if value == _HIDDEN else value


def label(source: Json, *keys: str) -> str:
    """The first of these keys that holds an id or a name."""
    values = (source.get(key) for key in keys)
    found = (as_text(value).strip() for value in values if type(value) in (str, int))
    return next(filter(None, found), "")[:MAX_ID_LENGTH]


def read_payload(value: Any, speaker: Role) -> list[Message]:
    """Read a request (the `speaker` is the user) or an answer. Raises `InvalidInput`."""
    value = decoded(value)
    if isinstance(value, str):
        if value.lstrip().startswith(('[{"', '{"')):
            raise InvalidInput(
                "the messages are JSON that is cut short; raise the exporter's "
                "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
            )
        items = [{"role": speaker, "content": value}]
    elif is_message(value):
        items = [value]
    elif isinstance(value, dict):
        items = _find_messages(value, speaker)
    else:
        items = as_list(value)
    # LangChain lists a request's tool definitions as if they were messages.
    items = [item for item in items if "function" not in as_dict(as_dict(item).get("content"))]
    return [m for m in MessageReader().read(items) if m.parts or m.refused]


def _find_messages(body: Json, speaker: Role) -> list[Any]:
    if speaker == "user":
        return request_messages(body) or []
    if found := response_messages(body) or as_list(body.get("messages")):
        return found
    return [{**body, "role": speaker}] if first_of(body, "content", "tool_calls") else []


def chat_message(role: object, content: Any, **fields: Any) -> Json:
    """A message whose content is text, or a provider's blocks written as JSON."""
    blocks = decoded(content)
    holds_blocks = role != "tool" and as_list(blocks) and all(map(_is_block, blocks))
    if holds_blocks or blocks is None:
        content = blocks
    return {"role": role, "content": content, **fields}


def _is_block(item: object) -> bool:
    return not as_dict(item).keys().isdisjoint(("type", "text", "toolUse", "toolResult"))


def unflatten(attributes: Json, prefix: str) -> list[Json]:
    """Gather `prefix0.key` and so on into one mapping for each number, in numeric order."""
    entries: dict[int, Json] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            number, _, rest = key[len(prefix) :].partition(".")
            if number.isdecimal():
                entries.setdefault(int(number), {})[rest] = value
    return [entries[number] for number in sorted(entries)]


def read_execution(
    name: str, recorded: Recorded, error: str | None
) -> tuple[list[Message], list[Message]]:
    """A tool span's inputs and outputs. `error` is its status message if it failed."""
    arguments, value, call_id = decoded(recorded.sent), decoded(recorded.answer), recorded.call_id
    message = as_dict(value)
    message = as_dict(first_of(message, "kwargs", "data")) or message
    flag = None
    if "tool_call_id" in message and "content" in message:  # LangChain's ToolMessage
        value, flag = message["content"], flag_of(message)
        call_id = call_id or as_text(message["tool_call_id"])
    if error is not None:
        value, flag = value or error, "failed"
    elif value is None:
        flag = "unknown"
    return (
        [Message("assistant", [call(name, arguments, call_id)])],
        [Message("tool", [result(value, call_id, name, flag)])],
    )
