"""How far a consumer has caught up, as a time: it has read all that Kafka held back then."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from confluent_kafka import IsolationLevel, KafkaError, KafkaException, Message, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from turnwatch.model.errors import UserError

Partition = tuple[str, int]
_SAMPLE_SECONDS = 0.35
_STALE_SECONDS = 10.0
_MAX_SAMPLES = 1000
# After an outage, the event that a verdict waits for may be one that its producer is retrying.
_OUTAGE_SECONDS = 5.0
_GRACE_SECONDS = 5.0
_FORBIDDEN = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)


class CatchUp:
    """Samples where each partition ends, without blocking. A broker that is away stops time."""

    def __init__(self, admin: AdminClient) -> None:
        self._admin = admin
        self._asked_at = self._trusted_from = 0.0
        self._asked: dict[TopicPartition, Future[Any]] = {}
        self._samples: dict[Partition, deque[tuple[float, int]]] = {}
        self._ends: dict[Partition, tuple[float, int]] = {}
        self._positions: dict[Partition, int] = {}
        self._fetched: dict[Partition, int] = {}
        self.complete_until: dict[Partition, float] = {}

    def follow(self, partitions: Iterable[Partition]) -> None:
        """Start over with these partitions."""
        self.complete_until = dict.fromkeys(partitions, 0.0)
        self._samples = {key: deque(maxlen=_MAX_SAMPLES) for key in self.complete_until}
        self._ends, self._positions, self._fetched = {}, {}, {}

    def fetched(self, messages: list[Message]) -> list[Message]:
        """Note the offsets in what a consumer returned, and return the records among it."""
        records = []
        for message in messages:
            error = message.error()
            if error is None:
                records.append(message)
            elif error.fatal() or error.code() in _FORBIDDEN:
                raise UserError(f"cannot read from Kafka: {error.str()}")
            elif error.code() != KafkaError._PARTITION_EOF:
                continue
            topic, partition, offset = place_of(message)
            if (topic, partition) in self._samples:
                self._fetched[topic, partition] = offset + (error is None)
        return records

    def settle(self, now: float) -> None:
        """Call it when all that was fetched has been dealt with."""
        self._positions.update(self._fetched)
        self._sample(now)
        for key, samples in self._samples.items():
            while samples and samples[0][1] <= self._positions.get(key, -1):
                self.complete_until[key] = samples.popleft()[0]

    def offsets(self) -> list[TopicPartition]:
        return [TopicPartition(*key, offset) for key, offset in self._positions.items()]

    def lag(self, now: float) -> int | None:
        """Records that are not dealt with yet, or None while that is unknown."""
        lag = 0
        for key in self.complete_until:
            sampled_at, end = self._ends.get(key, (0.0, 0))
            position = self._positions.get(key)
            if position is None or now - sampled_at > _STALE_SECONDS:
                return None
            lag += max(0, end - position)
        return lag

    def _sample(self, now: float) -> None:
        if not all(answer.done() for answer in self._asked.values()):
            return
        is_trusted = self._asked_at >= self._trusted_from
        if self._asked and is_trusted and now - self._asked_at > _OUTAGE_SECONDS:
            self._trusted_from = now + _GRACE_SECONDS
        for asked, answer in self._asked.items():
            key = (asked.topic, asked.partition)
            if isinstance(answer.exception(), KafkaException):
                self._trusted_from = now + _GRACE_SECONDS
            elif key in self._samples:
                self._ends[key] = (self._asked_at, answer.result().offset)
                # Under a long backlog the oldest samples are the ones that can be reached.
                if is_trusted and len(self._samples[key]) < _MAX_SAMPLES:
                    self._samples[key].append(self._ends[key])
        self._asked = {}
        if self._samples and abs(now - self._asked_at) >= _SAMPLE_SECONDS:
            self._asked_at = now
            latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
            self._asked = self._admin.list_offsets(
                {TopicPartition(*key): latest for key in self._samples},
                isolation_level=IsolationLevel.READ_COMMITTED,
                request_timeout=5,
            )


def place_of(message: Message) -> tuple[str, int, int]:
    return message.topic() or "", message.partition() or 0, message.offset() or 0
