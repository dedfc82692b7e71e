"""Recognising a part that spans repeat, though its id, spacing and message differ each time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol, TypeVar

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from turnwatch.detectors.calls.results import read_result
from turnwatch.detectors.memory import Deed
from turnwatch.model.messages import Message, Part, Text, ToolCall, ToolResult

KeyedMessage = tuple[Message, list[int]]


class HasCall(Protocol):
    call: ToolCall


Waiting = TypeVar("Waiting", bound=HasCall)


class OpenCall(msgspec.Struct):
    call: ToolCall
    key: int


def digest(*values: object) -> int:
    return xxh3_64_intdigest(msgspec.msgpack.encode(values))


def call_key(call: ToolCall) -> int:
    try:
        arguments = msgspec.json.encode(msgspec.json.decode(call.arguments or "{}"), order="sorted")
    except (msgspec.DecodeError, RecursionError):
        arguments = call.arguments.encode()
    return digest("call", call.name, arguments)


def text_key(message: Message, text: Text) -> int:
    return digest(message.role == "assistant", "".join(text.text.split()))


def answered_by(result: ToolResult, waiting: Sequence[Waiting]) -> Waiting | None:
    """By id, else by name, else in order: some exporters give a call and its result unlike ids."""
    if result.call_id:
        for candidate in waiting:
            if candidate.call.id == result.call_id:
                return candidate
    return next((c for c in waiting if result.name in ("", c.call.name)), None)


def with_keys(messages: Iterable[Message]) -> Iterator[KeyedMessage]:
    """A result is known by its call, since history often shortens or rewords the body."""
    waiting: list[OpenCall] = []
    for message in messages:
        keys = []
        for part in message.parts:
            if isinstance(part, Text):
                keys.append(text_key(message, part))
            elif isinstance(part, ToolCall):
                waiting.append(OpenCall(part, call_key(part)))
                keys.append(waiting[-1].key)
            elif answered := answered_by(part, waiting):
                waiting.remove(answered)
                keys.append(digest("result", answered.key))
            else:
                keys.append(digest("result", part.call_id, part.body))
        yield message, keys


def beyond(keyed: Iterable[KeyedMessage], known: Mapping[int, int]) -> list[KeyedMessage]:
    """Leave out each part as many times as it is known."""
    met: Counter[int] = Counter()
    remaining = []
    for message, keys in keyed:
        parts: list[Part] = []
        new_keys = []
        for part, key in zip(message.parts, keys, strict=True):
            met[key] += 1
            if met[key] > known.get(key, 0):
                parts.append(part)
                new_keys.append(key)
        if parts:
            remaining.append((replace(message, parts=parts), new_keys))
    return remaining


def news(keyed: list[KeyedMessage], known: Mapping[int, int]) -> list[KeyedMessage]:
    """What is not known yet. A turn in which a known result proves to be a failure is told anew."""
    turn_start = 0
    for position, (message, keys) in enumerate(keyed):
        if message.role == "user":
            turn_start = position
        if any(key in known and mark not in known for key, mark in _failures(message, keys)):
            return beyond(keyed[:turn_start], known) + keyed[turn_start:]
    return beyond(keyed, known)


def remember(keyed: Iterable[KeyedMessage], known: dict[int, int]) -> None:
    for message, keys in keyed:
        for key in (*keys, *(mark for _, mark in _failures(message, keys))):
            known[key] = known.get(key, 0) + 1


def _failures(message: Message, keys: list[int]) -> Iterator[tuple[int, int]]:
    for part, key in zip(message.parts, keys, strict=True):
        if isinstance(part, ToolResult) and reports_failure(part):
            yield key, digest("failed", key)


def reports_failure(result: ToolResult) -> bool:
    status, _ = read_result(result.body, result.flag, Deed(writes=True), "").weigh()
    return status in ("failed", "denied")
