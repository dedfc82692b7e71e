"""Reading the fields around the messages: the contract's, their synonyms, or a team's own."""

import re
from functools import lru_cache
from typing import Any

from turnwatch.formats.mistyped import MAX_KEY_LENGTH, fold, is_near_miss
from turnwatch.formats.parts import Json, as_dict
from turnwatch.model.errors import InvalidInput
from turnwatch.model.events import Event
from turnwatch.model.settings.input import InputSettings

_SYNONYMS = {
    "conversation_id": ("conversation", "session_id", "thread_id", "chat_id", "custom_id"),
    "customer_id": ("customer", "user_id", "safety_identifier", "user"),
    "agent": ("agent_name", "agent_id", "app_name"),
    "timestamp": ("created_at", "created", "time", "ts", "last_update_time"),
    "model": ("model_id", "model_version"),
    "tools": ("tool_config", "functions"),
}
_NESTS = (
    "request",
    "response",
    "metadata",
    "requestMetadata",
    "config",
    "configurable",
    "body",
    "params",
)
_FOUND_IN_NESTS = ("conversation_id", "customer_id", "agent", "timestamp", "model", "tools")
# Without one of these an event still reads, but means something else.
_GUARDED = (
    *("messages", "conversation_id", "customer_id", "agent", "timestamp", "event_id"),
    *("first_index", "expected_state", "backfill"),
)
_MAPPABLE = ("messages", "conversation_id", "customer_id", "agent", "timestamp")
_HAS_A_DATE = re.compile(r"^\d{8}|\d[-/.]\d\d?[-/.]\d|[A-Za-z]{3}.*\d{4}")
_CONTRACT, _ID, _SYNONYM, _MISTYPED = 0, 1, 2, 100


_MEANINGS = {
    **{
        fold(synonym): (field, _SYNONYM + order)
        for field, synonyms in _SYNONYMS.items()
        for order, synonym in enumerate(synonyms)
    },
    **{fold(field): (field, _CONTRACT) for field in Event.model_fields},
    "id": ("conversation_id", _ID),
}


@lru_cache(maxsize=4096)
def _meaning(key: str) -> tuple[str, int] | None:
    """The field that a key gives, and its rank among the keys that may give it."""
    near_misses = ((field, _MISTYPED) for field in _GUARDED if is_near_miss(key, field))
    return _MEANINGS.get(fold(key)) or next(near_misses, None)


def find_fields(document: Json, *, id_is_conversation: bool, is_nested: bool = False) -> Json:
    """The contract's fields that this document gives, not yet validated. Null means absent."""
    fields: Json = {}
    ranks: dict[str, int] = {}
    nests = []
    for key, value in document.items():
        if value is None or value == "":
            continue
        if key in _NESTS:
            nests.append(as_dict(value))
        elif meaning := _meaning(key[:MAX_KEY_LENGTH]):
            field, rank = meaning
            if rank == _ID and not id_is_conversation:
                continue
            if rank == _MISTYPED:
                value = Mistyped(key)
            elif is_nested or rank != _CONTRACT or field == "model":
                value = _loosely(field, value)
            if value is not None and rank < ranks.get(field, _MISTYPED + 1):
                fields[field], ranks[field] = value, rank
    for nest in nests:
        inner = find_fields(nest, id_is_conversation=False, is_nested=True)
        for field in _FOUND_IN_NESTS:
            if field in inner and field not in fields:
                fields[field] = inner[field]
    return fields


def _loosely(field: str, value: Any) -> Any:
    """A key outside the contract may mean something else, so a value that does not fit is none."""
    if field == "tools":
        return value if isinstance(value, list) or "tools" in as_dict(value) else None
    if isinstance(value, dict):
        value = value.get("id")
    if type(value) not in (str, int, float):
        return None
    # Read as a date, a `time` of 3.2 seconds would make the event too old to page at once.
    return None if field == "timestamp" and not _HAS_A_DATE.search(str(value)[:100]) else value


class Mistyped:
    """Stands in for a field that only a near miss of its key would give."""

    def __init__(self, key: str) -> None:
        self.key = key


def refuse_mistyped(fields: Json) -> None:
    for field, value in fields.items():
        if type(value) is Mistyped:
            raise InvalidInput(
                f"unknown key {value.key[:MAX_KEY_LENGTH]!r} (did you mean {field}?)"
            )


class FieldMapping:
    """The `field_*` settings: dotted paths or JSON pointers into a team's own envelope."""

    def __init__(self, settings: InputSettings) -> None:
        paths = {field: getattr(settings, f"field_{field}") for field in _MAPPABLE}
        self.paths: dict[str, str] = {field: path for field, path in paths.items() if path}
        self._steps = {field: _split(path) for field, path in self.paths.items()}

    def find_fields(self, document: Json) -> Json:
        found = {field: _follow(document, steps) for field, steps in self._steps.items()}
        return {field: value for field, value in found.items() if value not in (None, "")}


def _split(path: str) -> list[str]:
    if path.startswith("/"):
        return [step.replace("~1", "/").replace("~0", "~") for step in path[1:].split("/")]
    return re.findall(r"[^.\[\]]+", path.removeprefix("$."))


def _follow(value: Any, steps: list[str]) -> Any:
    for step in steps:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = as_dict(value).get(step)
    return value
