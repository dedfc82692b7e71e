"""Internal records begin with one byte that gives their format version."""

from __future__ import annotations

from turnwatch.model.errors import UserError

VERSION = 1
_STAMP = bytes([VERSION])


def stamped(body: bytes) -> bytes:
    return _STAMP + body


def unstamped(record: bytes, place: str) -> bytes:
    """Raise `UserError` for another version: skipping the record would lose what it holds."""
    if record[:1] != _STAMP:
        raise UserError(
            f"{place} is not in format {VERSION}. A later release of turnwatch wrote it, so "
            "upgrade this one; or another program writes to turnwatch's internal topic."
        )
    return record[1:]
