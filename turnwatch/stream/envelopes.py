"""The inbox's records. Faust costs far more a record than a byte, so items travel in bulk."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Raw, Struct, msgpack
from xxhash import xxh3_64_intdigest

from turnwatch.engine.engine import routing_key
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Segment
from turnwatch.model.spans import Span
from turnwatch.stream.sender import RECORD_OVERHEAD, Sender
from turnwatch.stream.topics import Topic
from turnwatch.stream.wire import stamped, unstamped

Item = Segment | Span
_TARGET_BYTES = 256 * 1024


class Origin(Struct, array_like=True, frozen=True, gc=False):
    """The partition that items came from. Within one, offsets only rise."""

    topic: str
    topic_id: str
    partition: int

    @property
    def key(self) -> str:
        return f"{self.topic_id}:{self.partition}"


class Parcel(Struct, array_like=True, gc=False):
    offset: int
    part: int  # one record can hold many spans
    item: Raw


class Mark(Struct, array_like=True, gc=False):
    """All that these partitions of a topic held at `until` is in the inbox, ahead of this mark."""

    topic: str
    width: int  # the topic's partitions, also those that other workers read
    partitions: list[int]
    until: float


class Envelope(Struct, array_like=True, gc=False):
    sent_at: float
    runs: list[tuple[Origin, list[Parcel]]]
    marks: Sequence[Mark]  # one for each source topic, or none


_encode = msgpack.Encoder().encode
_decode_envelope = msgpack.Decoder(Envelope).decode
_decode_item = msgpack.Decoder(Item).decode


def open_envelope(record: bytes, place: str) -> Envelope:
    return _decode_envelope(unstamped(record, place))


def open_parcel(parcel: Parcel) -> Item:
    item: Item = _decode_item(parcel.item)
    return item


class Router:
    """Sends each item to the inbox partition that owns its conversation or trace, in order."""

    def __init__(self, sender: Sender, inbox: Topic, max_record_bytes: int) -> None:
        self._sender = sender
        self._inbox = inbox
        self._max_item_bytes = max_record_bytes - RECORD_OVERHEAD
        self._runs: dict[int, dict[Origin, list[Parcel]]] = defaultdict(lambda: defaultdict(list))
        self._sizes: dict[int, int] = defaultdict(int)

    def add(self, origin: Origin, offset: int, part: int, item: Item, now: float) -> None:
        """Raise `InvalidInput` if no record can hold the item."""
        packed = _encode(item)
        if len(packed) > self._max_item_bytes:
            raise InvalidInput(
                f"the event takes {len(packed):,} bytes, more than kafka_max_record_bytes allows"
            )
        partition = xxh3_64_intdigest(routing_key(item).encode()) % self._inbox.partitions
        if self._sizes[partition] and self._sizes[partition] + len(packed) > _TARGET_BYTES:
            self._send(partition, now, ())
        self._runs[partition][origin].append(Parcel(offset, part, Raw(packed)))
        self._sizes[partition] += len(packed)

    def dispatch(self, now: float, marks: Sequence[Mark] = ()) -> None:
        """Hand all that was added to the sender. Marks go to every partition."""
        for partition in range(self._inbox.partitions) if marks else list(self._runs):
            self._send(partition, now, marks)

    def _send(self, partition: int, now: float, marks: Sequence[Mark]) -> None:
        envelope = Envelope(now, list(self._runs.pop(partition, {}).items()), marks)
        self._sizes[partition] = 0
        self._sender.send(self._inbox.name, stamped(_encode(envelope)), partition=partition)
