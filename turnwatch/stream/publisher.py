"""Events into Kafka, for `publish`, `serve` and the replay of dead letters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from threading import Event, Thread

from confluent_kafka import KafkaError, Message

from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.sender import Undelivered, new_producer, produce
from turnwatch.stream.topics import topic_name

ID_HEADER = "turnwatch-conversation-id"
BACKFILL_HEADER = "turnwatch-backfill"


@dataclass(slots=True)
class Outgoing:
    payload: bytes
    key: str  # records with one key stay in order
    fallback_id: str = ""  # the conversation id, if the payload names none
    backfill: bool = False
    arrival: float = 0.0  # when it first reached Kafka, if that was earlier


class _Receipts:
    """Waits for one caller's records, whatever other threads have queued."""

    def __init__(self, expected: int) -> None:
        self._awaited = expected
        self.failure: Undelivered | None = None
        self.done = Event()

    def __call__(self, error: KafkaError | None, message: Message) -> None:
        self._awaited -= 1
        if error:
            self.failure = Undelivered(message.topic(), error)
        if error or not self._awaited:
            self.done.set()


class Publisher:
    """Safe to share between threads."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._events = topic_name(settings, "events")
        timeout_ms = int(settings.kafka_connect_timeout.total_seconds() * 1000)
        self._producer = new_producer(settings, {"message.timeout.ms": timeout_ms})
        self._closing = Event()
        self._poller = Thread(target=self._poll, name="publisher", daemon=True)
        self._poller.start()

    def publish(self, records: Iterable[Outgoing], topic: str = "") -> None:
        """Block until Kafka has them all. After `Undelivered`, it may have some of them."""
        batch = list(records)
        receipts = _Receipts(len(batch))
        for record in batch:
            headers = {ID_HEADER: record.fallback_id} if record.fallback_id else {}
            if record.backfill:
                headers[BACKFILL_HEADER] = "1"
            produce(
                self._producer,
                topic or self._events,
                record.payload,
                key=record.key or None,
                headers=headers,
                timestamp=int(record.arrival * 1000),
                on_delivery=receipts,
            )
        if batch:
            receipts.done.wait()
        if receipts.failure:
            raise receipts.failure

    def close(self) -> None:
        self._closing.set()
        self._poller.join()
        self._producer.flush()

    def _poll(self) -> None:
        while not self._closing.is_set():
            self._producer.poll(0.1)
