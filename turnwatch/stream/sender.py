"""A producer whose failures cannot go unnoticed."""

from __future__ import annotations

from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from turnwatch.model.errors import UserError
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.clients import client_config

# Room for a record's key and headers, and for the batch around it.
RECORD_OVERHEAD = 65_536


class Undelivered(UserError):
    """Kafka may not have a record. Do not acknowledge or commit what it came from."""

    def __init__(self, topic: str | None, error: KafkaError) -> None:
        super().__init__(f"Kafka did not take a record for {topic}: {error.str()}")
        self.error = error


def new_producer(settings: KafkaSettings, overrides: dict[str, Any]) -> Producer:
    return Producer(
        client_config(settings)
        | {
            "enable.idempotence": True,
            "compression.type": "lz4",
            "linger.ms": 2,
            "message.max.bytes": settings.kafka_max_record_bytes,
            "queue.buffering.max.kbytes": 65_536 + settings.kafka_max_record_bytes // 1024,
            # The same keys go to the same partitions as with Java's producer.
            "partitioner": "murmur2_random",
        }
        | overrides
    )


def produce(producer: Producer, topic: str, value: bytes | None, **fields: Any) -> None:
    """Queue a record, blocking while the queue is full."""
    while True:
        try:
            producer.produce(topic, value, **fields)
            return
        except BufferError:
            producer.poll(0.05)
        except KafkaException as error:
            raise Undelivered(topic, error.args[0]) from error


class Sender:
    """Sends in order and retries through an outage. After one failure every `flush` fails."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._failure: Undelivered | None = None
        self._producer = new_producer(
            settings,
            {
                "message.timeout.ms": 0,
                # Readers skip by the highest offset seen, so no record may pass one that failed.
                "enable.gapless.guarantee": True,
                "delivery.report.only.error": True,
                "on_delivery": self._note_failure,
            },
        )

    def send(self, topic: str, value: bytes, **fields: Any) -> None:
        produce(self._producer, topic, value, **fields)

    def flush(self) -> None:
        """Block until Kafka has everything sent so far, or raise `Undelivered`."""
        self._producer.flush()
        if self._failure:
            raise self._failure

    def _note_failure(self, error: KafkaError, message: Message) -> None:
        self._failure = self._failure or Undelivered(message.topic(), error)
