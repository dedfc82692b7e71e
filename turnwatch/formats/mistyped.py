"""Telling a mistyped key, whose loss would change a verdict, from one that is merely unknown."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from turnwatch.formats.parts import Json
from turnwatch.model.errors import InvalidInput

MAX_KEY_LENGTH = 40
_OTHER_NAMES = {
    "content": ("contents", "text", "message", "body", "value", "output"),
    "tool_calls": ("toolcall", "functioncalls"),
}


def fold(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def is_near_miss(key: str, field: str) -> bool:
    typed, meant = fold(key), fold(field)
    # The last letter tells `customer_ip` and `timestamps` from slips of the hand.
    return sorted(typed) == sorted(meant) or (
        typed[-1:] == meant[-1] and SequenceMatcher(None, typed, meant).ratio() >= 0.88
    )


def list_keys(document: Json) -> str:
    return ", ".join(key[:MAX_KEY_LENGTH] for key in list(document)[:8]) or "none"


def misplaced_key(message: Json, field: str) -> str | None:
    """The key that holds what the message's `content` or `tool_calls` should."""
    for key, value in message.items():
        if value and _stands_for(key[:MAX_KEY_LENGTH], field):
            return key[:MAX_KEY_LENGTH]
    return None


def refuse_misplaced(message: Json, field: str) -> None:
    if key := misplaced_key(message, field):
        raise InvalidInput(f"the message has `{key}` where `{field}` was expected")


@lru_cache(maxsize=4096)
def _stands_for(key: str, field: str) -> bool:
    return fold(key) in _OTHER_NAMES[field] or is_near_miss(key, field)
