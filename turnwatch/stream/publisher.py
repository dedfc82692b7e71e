"""Events into Kafka, for `publish`, `serve` and the replay of dead letters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from threading import Condition, Event, Thread

from confluent_kafka import KafkaError, Message

from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.sender import RECORD_OVERHEAD, Undelivered, new_producer, produce
from turnwatch.stream.topics import Role, topic_name

BACKFILL_HEADER = "turnwatch-backfill"


@dataclass(slots=True)
class Outgoing:
    payload: bytes
    key: str  # keeps a conversation in order, and is its id if the payload names none
    backfill: bool = False
    arrival: float = 0.0  # when it first reached Kafka, if that was earlier
    role: Role = "events"


def check_size(payload: bytes, settings: KafkaSettings) -> None:
    if len(payload) > settings.kafka_max_record_bytes - RECORD_OVERHEAD:
        raise InvalidInput(
            f"its {len(payload):,} bytes are more than kafka_max_record_bytes allows"
        )


def as_outgoing(message: Message, now: float) -> Outgoing:
    """What was published, given what was consumed."""
    _, milliseconds = message.timestamp()
    headers = message.headers()
    return Outgoing(
        message.value() or b"",
        (message.key() or b"").decode(errors="backslashreplace"),
        headers is not None and BACKFILL_HEADER in dict(headers),
        min(now, milliseconds / 1000) if milliseconds > 0 else now,
    )


class _Receipts:
    """Waits for one caller's records, whatever other threads have queued."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._count = 0
        self._failure: Undelivered | None = None

    def __call__(self, error: KafkaError | None, message: Message) -> None:
        with self._changed:
            self._count += 1
            if error:
                self._failure = Undelivered(message.topic(), error)
            self._changed.notify()

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def wait_for(self, count: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._count == count or self._failure)
        self.check()


class Publisher:
    """Safe to share between threads."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        timeout_ms = int(settings.kafka_connect_timeout.total_seconds() * 1000)
        self._producer = new_producer(settings, {"message.timeout.ms": timeout_ms})
        self._closing = Event()
        self._poller = Thread(target=self._poll, name="publisher", daemon=True)
        self._poller.start()

    def publish(self, records: Iterable[Outgoing]) -> int:
        """Block until Kafka has them all, and return how many. After `Undelivered` it has some."""
        receipts, count = _Receipts(), 0
        for record in records:
            receipts.check()
            produce(
                self._producer,
                topic_name(self._settings, record.role),
                record.payload,
                key=record.key or None,
                headers={BACKFILL_HEADER: "1"} if record.backfill else {},
                timestamp=int(record.arrival * 1000),
                on_delivery=receipts,
            )
            count += 1
        receipts.wait_for(count)
        return count

    def close(self) -> None:
        self._closing.set()
        self._poller.join()
        self._producer.flush()

    def _poll(self) -> None:
        while not self._closing.is_set():
            self._producer.poll(0.1)
