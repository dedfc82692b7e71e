"""Deadlines in rows, which a restarted engine finds without reading any conversation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from math import inf, log2

from msgspec import Struct

from turnwatch.engine.rows import Rows

_PAGE_ENTRIES = 64
_QUEUES_PER_DOUBLING = 4

Entry = tuple[float, str]  # when it is due, and the key of its subject


class _Queue(Struct, array_like=True):
    next_due: float
    taken: int = 0
    added: int = 0


class Deadlines:
    """Waits of about the same length end in the order in which they began.

    So each length has a first-in, first-out queue, of which only the two ends are ever touched.
    A deadline is never early, and late by at most a fifth of its wait.
    """

    def __init__(self, rows: Rows, name: str) -> None:
        self._rows = rows
        self._key = f"q/{name}"
        self._pages: dict[str, list[Entry]] = {}
        self._unsaved_pages: dict[str, list[Entry]] = {}
        self._changed = False

    @cached_property
    def _queues(self) -> dict[int, _Queue]:
        return self._rows.get(self._key, dict[int, _Queue]) or {}

    def add(self, key: str, due: float, now: float) -> None:
        length = int(log2(max(due - now, 0.05)) * _QUEUES_PER_DOUBLING)
        queue = self._queues.get(length) or self._queues.setdefault(length, _Queue(due))
        page_key = self._page_key(length, queue.added)
        if queue.added % _PAGE_ENTRIES == 0:
            self._pages[page_key] = []
        page = self._unsaved_pages[page_key] = self._page(page_key)
        page.append((due, key))
        queue.added += 1
        self._changed = True
        if len(page) == _PAGE_ENTRIES:
            self._rows.put(page_key, self._unsaved_pages.pop(page_key))
            del self._pages[page_key]

    def take_due(self, now: float = inf) -> Iterator[Entry]:
        """Deadlines may be added meanwhile, and the iterator need not be exhausted."""
        while self._queues:
            length = min(self._queues, key=lambda n: (self._queues[n].next_due, n))
            if self._queues[length].next_due > now:
                return
            yield self._take(length)

    def any_pending(self) -> bool:
        return bool(self._queues)

    def save(self) -> None:
        for page_key, page in self._unsaved_pages.items():
            self._rows.put(page_key, page)
        self._unsaved_pages.clear()
        if self._changed and self._queues:
            self._rows.put(self._key, self._queues)
        elif self._changed:
            self._rows.delete(self._key)
        self._changed = False

    def _take(self, length: int) -> Entry:
        queue = self._queues[length]
        page_key = self._page_key(length, queue.taken)
        entry = self._page(page_key)[queue.taken % _PAGE_ENTRIES]
        queue.taken += 1
        self._changed = True
        if queue.taken == queue.added or queue.taken % _PAGE_ENTRIES == 0:
            del self._pages[page_key]
            self._unsaved_pages.pop(page_key, None)
            self._rows.delete(page_key)
        if queue.taken == queue.added:
            del self._queues[length]
        else:
            page = self._page(self._page_key(length, queue.taken))
            queue.next_due = page[queue.taken % _PAGE_ENTRIES][0]
        return entry

    def _page_key(self, length: int, entry_number: int) -> str:
        return f"{self._key}/{length}/{entry_number // _PAGE_ENTRIES}"

    def _page(self, page_key: str) -> list[Entry]:
        if page_key not in self._pages:
            self._pages[page_key] = self._rows.require(page_key, list[Entry])
        return self._pages[page_key]
