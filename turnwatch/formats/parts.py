"""Building the parts of a message from values of whatever type a log holds."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from turnwatch.model.events import MAX_ID_LENGTH
from turnwatch.model.messages import Part, Text, ToolCall

Json = dict[str, Any]
BlockReader = Callable[[Json], Sequence[Part]]

_encode = msgspec.json.Encoder().encode


def as_text(value: object) -> str:
    """A string as it is, nothing for null, and JSON text for the rest."""
    if type(value) is str:
        return value
    return "" if value is None else _encode(value).decode()


def as_dict(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def first_of(source: Json, *keys: str) -> Any:
    """The first of these keys that is not null: SDKs dump every field that they know."""
    for key in keys:
        if (value := source.get(key)) is not None:
            return value
    return None


def snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key)


def words(value: object) -> list[Part]:
    text = as_text(value)
    return [Text(text)] if text and not text.isspace() else []


def call(name: object, arguments: object, call_id: object) -> ToolCall:
    return ToolCall(as_text(name)[:MAX_ID_LENGTH], as_text(arguments), as_text(call_id))


def unspoken(block: Json) -> Sequence[Part]:
    """Reasoning, media and markers are known, and say nothing to the user."""
    return ()
