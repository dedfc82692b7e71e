"""One conversation's state, and the rows that hold it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from turnwatch.detectors.memory import Call, Memory
from turnwatch.engine.alignment import History
from turnwatch.engine.holding import Held
from turnwatch.engine.rows import Rows
from turnwatch.engine.timeline import Timeline

_PAGE_SIZES = {"digests": 128, "events": 128, "calls": 8}

T = TypeVar("T")


class Early(Struct, array_like=True, order=True):
    """An event that waits, in a row of its own, for the messages before it."""

    first_index: int
    number: int
    size: int
    due: float


class Conversation(Struct, omit_defaults=True, dict=True):
    memory: Memory = field(default_factory=Memory)
    late_memory: Memory | None = None  # of messages that came after their gap was given up
    envelope: dict[str, str] = {}  # what later events need not say again

    history: History = field(default_factory=History)
    events: list[int] = []  # a fingerprint of each event that had an `event_id`
    replaced: list[int] = []  # fingerprints of the latest messages that others took the place of
    last_parts: int = 0  # how many parts the last message had
    last_observed: int = -1  # the highest message index that any observation has
    shift: int = 0  # message index minus position

    held: dict[str, Held] = {}
    early: list[Early] = []  # sorted
    early_count: int = 0
    timeline: Timeline | None = None

    counted: bool = False
    last_seen: float = 0.0
    wakes_at: float | None = None
    expires_at: float = 0.0
    expired: bool = False  # only the hashes are left

    pages: dict[str, int] = {}  # how many of each list's pages are stored
    rewritten_from: int | None = None  # the first position that has changed in stored pages

    @cached_property
    def known_events(self) -> set[int]:
        return set(self.events)

    def mark_rewritten(self, position: int) -> None:
        if self.rewritten_from is None or position < self.rewritten_from:
            self.rewritten_from = position


class ConversationRows:
    """A list that grows is kept as full pages, each written once, and a tail in the main row."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def load(self, key: str) -> Conversation | None:
        conversation = self._rows.get(key, Conversation)
        if conversation and conversation.pages:
            pages = conversation.pages
            conversation.history.digests[:0] = self._load_pages(key, pages, "digests", list[int])
            conversation.events[:0] = self._load_pages(key, pages, "events", list[int])
            conversation.memory.earlier[:0] = self._load_pages(key, pages, "calls", list[Call])
        return conversation

    def save(self, key: str, conversation: Conversation) -> None:
        pages, history, memory = conversation.pages, conversation.history, conversation.memory
        if conversation.rewritten_from is not None:
            self.drop_pages(key, pages, "digests", conversation.rewritten_from)
            conversation.rewritten_from = None
        tails = replace(
            conversation,
            history=replace(
                history, digests=self._save_pages(key, pages, "digests", history.digests)
            ),
            events=self._save_pages(key, pages, "events", conversation.events),
            memory=replace(memory, earlier=self._save_pages(key, pages, "calls", memory.earlier)),
        )
        self._rows.put(key, tails)

    def delete(self, key: str, conversation: Conversation) -> None:
        for name in _PAGE_SIZES:
            self.drop_pages(key, conversation.pages, name)
        self._rows.delete(key)

    def drop_pages(self, key: str, pages: dict[str, int], name: str, from_item: int = 0) -> None:
        stored = pages.pop(name, 0)
        kept = min(stored, from_item // _PAGE_SIZES[name])
        for number in range(kept, stored):
            self._rows.delete(f"{key}/{name}/{number}")
        if kept:
            pages[name] = kept

    def _load_pages(
        self, key: str, pages: dict[str, int], name: str, kind: type[list[T]]
    ) -> list[T]:
        return [
            item
            for number in range(pages.get(name, 0))
            for item in self._rows.require(f"{key}/{name}/{number}", kind)
        ]

    def _save_pages(
        self, key: str, pages: dict[str, int], name: str, items: Sequence[T]
    ) -> list[T]:
        size = _PAGE_SIZES[name]
        full = len(items) // size
        for number in range(pages.get(name, 0), full):
            self._rows.put(f"{key}/{name}/{number}", items[number * size : (number + 1) * size])
            pages[name] = full
        return list(items[full * size :])
