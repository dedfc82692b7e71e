"""Keeps one record from stopping a worker over and over.

An exception is easy to catch. A crash in native code, the out-of-memory killer or a hang is not, so
the record in hand is noted in a mapped file, which the next process reads.
"""

from __future__ import annotations

import mmap
import struct
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

from turnwatch.engine.failures import as_invalid_input
from turnwatch.model.errors import InvalidInput, UserError
from turnwatch.stream.envelopes import Origin

P = ParamSpec("P")
T = TypeVar("T")

STRIKES = 3  # fewer would blame a slow record for two unlucky kills
_REMEMBERED = 300
_ENTRY = struct.Struct("24sqq")
_EMPTY = bytes(_ENTRY.size)


class PoisonGuard:
    """One for each thread. The file holds the record in hand, and then those of past deaths."""

    def __init__(self, path: Path) -> None:
        past = path.read_bytes() if path.exists() else b""
        entries = [past[at : at + _ENTRY.size] for at in range(0, len(past), _ENTRY.size)]
        deaths = [entry for entry in entries if entry != _EMPTY][:_REMEMBERED]
        self._poisoned = {entry for entry in deaths if deaths.count(entry) >= STRIKES}
        path.write_bytes(_EMPTY + b"".join(deaths))
        with path.open("r+b") as file:
            self._in_hand = mmap.mmap(file.fileno(), _ENTRY.size)

    def run(
        self, origin: Origin, offset: int, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Raise `InvalidInput` if the work fails, or has already ended the process too often."""
        entry = _ENTRY.pack(origin.topic_id.encode(), origin.partition, offset)
        if entry in self._poisoned:
            raise InvalidInput(f"a worker died {STRIKES} times while it handled this record")
        self._in_hand[:] = entry
        try:
            return work(*args, **kwargs)
        except UserError:
            raise
        except Exception as error:
            raise as_invalid_input(error) from None
        finally:
            self._in_hand[:] = _EMPTY
