"""Records that could not be judged, with their cause and place. They are JSON, for any tool."""

from __future__ import annotations

import logging
import time

import msgspec
from confluent_kafka import Message

from turnwatch.engine.engine import routing_key
from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.catch_up import place_of
from turnwatch.stream.envelopes import Item, Origin
from turnwatch.stream.publisher import Outgoing
from turnwatch.stream.sender import Sender
from turnwatch.stream.topics import topic_name
from turnwatch.stream.wire import VERSION

logger = logging.getLogger(__name__)

_WHOLE_BYTES = 512 * 1024
_EXCERPT_BYTES = 2048
_LOG_SECONDS = 10.0


class DeadLetter(msgspec.Struct, omit_defaults=True):
    version: int
    cause: str
    topic: str
    partition: int
    offset: int
    rejected_at: float
    key: str = ""
    size: int | None = None
    excerpt: str = ""
    payload: bytes | None = None  # base64. Without it, a replay reads the source topic again
    backfill: bool = False
    arrival: float = 0.0

    @property
    def place(self) -> str:
        return f"{self.topic}[{self.partition}]@{self.offset}"


class DeadLetterWriter:
    """A letter is durable once its sender has been flushed."""

    def __init__(self, settings: KafkaSettings, sender: Sender) -> None:
        self._topic = topic_name(settings, "dead-letters")
        self._sender = sender
        self._logged_at = 0.0
        self.count = 0

    def reject_record(self, message: Message, record: Outgoing, cause: InvalidInput) -> None:
        letter = _letter(*place_of(message), record.key, cause)
        letter.size = len(record.payload)
        letter.excerpt = record.payload[:_EXCERPT_BYTES].decode(errors="replace")
        letter.payload = record.payload if letter.size <= _WHOLE_BYTES else None
        letter.backfill, letter.arrival = record.backfill, record.arrival
        self._send(letter)

    def reject_item(self, origin: Origin, offset: int, item: Item, cause: InvalidInput) -> None:
        self._send(_letter(origin.topic, origin.partition, offset, routing_key(item), cause))

    def _send(self, letter: DeadLetter) -> None:
        self._sender.send(self._topic, msgspec.json.encode(letter), key=letter.place)
        self.count += 1
        if letter.rejected_at - self._logged_at >= _LOG_SECONDS:
            self._logged_at = letter.rejected_at
            # A cause can name a record's keys, so it stays out of the log.
            logger.warning(
                "%s was not judged; `turnwatch dead-letters list` shows why", letter.place
            )


def _letter(topic: str, partition: int, offset: int, key: str, cause: InvalidInput) -> DeadLetter:
    text = str(cause)[:_EXCERPT_BYTES].encode(errors="replace").decode()
    return DeadLetter(VERSION, text, topic, partition, offset, time.time(), key[:_EXCERPT_BYTES])
