"""What the detectors remember of one conversation."""

from __future__ import annotations

from msgspec import Struct


class Call(Struct, array_like=True):
    name: str


class Memory(Struct, omit_defaults=True):
    """Bounded, but for `earlier`, which is only ever appended to, so it can be stored in pages."""

    earlier: list[Call] = []
    gap: bool = False
