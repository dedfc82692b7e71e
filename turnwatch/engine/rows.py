"""The engine's state as small versioned rows, which its runner keeps wherever it likes."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache
from hashlib import blake2b
from struct import Struct
from typing import Any, TypeVar, cast

from msgspec import msgpack
from pydantic import TypeAdapter

from turnwatch.model.errors import UserError
from turnwatch.model.observations import Observation, Observed

FORMAT_VERSION = 1
MAX_ROW_BYTES = 256 * 1024
_HEADER = Struct(">BH")  # the format version, and how many more rows continue the value

T = TypeVar("T")
Load = Callable[[str], bytes | None]
Changes = dict[str, bytes | None]


def row_key(prefix: str, name: str) -> str:
    """A name may be long, or be someone's e-mail address, so a key holds only its hash."""
    return f"{prefix}/{blake2b(name.encode(errors='surrogatepass'), digest_size=16).hexdigest()}"


@cache
def _observations() -> TypeAdapter[Observation]:
    return TypeAdapter(Observation)


def _encode_observation(observation: Observed) -> str:
    return observation.model_dump_json()


@cache
def _decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(kind, dec_hook=lambda _, text: _observations().validate_json(text))


encode = msgpack.Encoder(enc_hook=_encode_observation).encode


def decode(data: bytes, kind: type[T]) -> T:
    value: T = _decoder(cast("Hashable", kind)).decode(data)
    return value


class Rows:
    """The saved rows, with the changes that are not saved yet laid over them.

    A large value continues in further rows. They are known, and so replaced or deleted with it,
    once the value has been read or written.
    """

    def __init__(self, load: Load) -> None:
        self._load = load
        self._changes: Changes = {}
        self._continuations: dict[str, int] = {}

    def get(self, key: str, kind: type[T]) -> T | None:
        row = self._read(key)
        if row is None:
            return None
        version, more = _HEADER.unpack_from(row)
        if version != FORMAT_VERSION:
            raise UserError(
                f"conversation state has format {version}, and this release reads format "
                f"{FORMAT_VERSION}; upgrade turnwatch"
            )
        if more:
            self._continuations[key] = more
        rows = [row, *(self._read(f"{key}+{n}") or b"" for n in range(more))]
        return decode(b"".join(row[_HEADER.size :] for row in rows), kind)

    def require(self, key: str, kind: type[T]) -> T:
        value = self.get(key, kind)
        if value is None:
            raise UserError(f"conversation state is incomplete: the row {key} is missing")
        return value

    def put(self, key: str, value: object) -> int:
        """Return the value's size in bytes."""
        data = encode(value)
        more = (len(data) - 1) // MAX_ROW_BYTES
        self.delete(key)
        header = _HEADER.pack(FORMAT_VERSION, more)
        self._changes[key] = header + data[:MAX_ROW_BYTES]
        for n in range(more):
            start = (n + 1) * MAX_ROW_BYTES
            self._changes[f"{key}+{n}"] = header + data[start : start + MAX_ROW_BYTES]
        if more:
            self._continuations[key] = more
        return len(data)

    def delete(self, key: str) -> None:
        self._changes[key] = None
        for n in range(self._continuations.pop(key, 0)):
            self._changes[f"{key}+{n}"] = None

    def take_changes(self) -> Changes:
        changes, self._changes = self._changes, {}
        return changes

    def _read(self, key: str) -> bytes | None:
        return self._changes[key] if key in self._changes else self._load(key)
