"""Decoded state, of which only the most recently used stays in memory."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Cache(Generic[T]):
    """A value is encoded only when it has changed, and only once it is saved or pushed out."""

    def __init__(
        self, size: int, load: Callable[[str], T | None], save: Callable[[str, T], object]
    ) -> None:
        self._size = size
        self._load = load
        self._save = save
        self._values: OrderedDict[str, T] = OrderedDict()
        self._changed: dict[str, T] = {}

    def get(self, key: str) -> T | None:
        """Changes to the value must be followed by `put`, before the next `get`."""
        if key in self._values:
            self._values.move_to_end(key)
            return self._values[key]
        value = self._load(key)
        if value is not None:
            self._keep(key, value)
        return value

    def put(self, key: str, value: T) -> None:
        self._changed[key] = value
        self._keep(key, value)

    def drop(self, key: str) -> None:
        self._values.pop(key, None)
        self._changed.pop(key, None)

    def save(self) -> None:
        for key, value in self._changed.items():
            self._save(key, value)
        self._changed.clear()

    def _keep(self, key: str, value: T) -> None:
        self._values[key] = value
        if len(self._values) > self._size:
            oldest, _ = self._values.popitem(last=False)
            if oldest in self._changed:
                self._save(oldest, self._changed.pop(oldest))
