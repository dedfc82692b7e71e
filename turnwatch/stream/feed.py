"""One reader of a whole topic, whose caller keeps the positions beside what it made of them."""

from __future__ import annotations

import logging
import time
from collections.abc import Mapping
from contextlib import suppress

from confluent_kafka import OFFSET_BEGINNING, KafkaException, Message, TopicPartition
from confluent_kafka.admin import AdminClient

from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.catch_up import CatchUp, place_of
from turnwatch.stream.clients import client_config, new_consumer
from turnwatch.stream.topics import Topic, describe_topics

logger = logging.getLogger(__name__)

_BATCH_RECORDS = 200
_LOOK_UP_SECONDS = 30.0
_ANSWER_SECONDS = 2.0


class Feed:
    """Delivers each record from `positions` on, and all of a partition that they do not name.

    It joins no group, so it starts at once after a crash, and the caller must see to it that only
    one is open. One thread calls the methods; any thread may read the properties.
    """

    def __init__(self, settings: KafkaSettings, topic: str, positions: Mapping[str, int]) -> None:
        self._topic = Topic(topic, id="", partitions=0)
        self._consumer = new_consumer(settings, "serve")
        self._admin = AdminClient(client_config(settings))
        self._catch_up = CatchUp(self._admin)
        self._looked_up_at = 0.0
        self._batch: list[Message] = []
        self._start = dict(positions)
        self.positions: dict[str, int] = {}  # just past what was polled, where they have moved

    def poll(self, timeout: float = 0.1) -> list[Message]:
        """The same batch comes back until it is committed, so a failure skips nothing."""
        if not self._batch:
            self._catch_up.settle(time.time())
            self._follow_topic()
            self._batch = self._catch_up.fetched(self._consumer.consume(_BATCH_RECORDS, timeout))
            for _, partition, offset in map(place_of, self._batch):
                self.positions[_source(self._topic, partition)] = offset + 1
        return self._batch

    def commit(self) -> None:
        """Say that all that was polled is durable elsewhere. It does not block."""
        self._batch = []
        self._catch_up.settle(time.time())

    def close(self) -> None:
        self._consumer.close()

    @property
    def partitions(self) -> int:
        return self._topic.partitions

    @property
    def complete_until(self) -> float:
        """All that the topic held at this time is committed."""
        return min(self._catch_up.complete_until.values(), default=0.0)

    def _follow_topic(self) -> None:
        if self.partitions and time.time() - self._looked_up_at < _LOOK_UP_SECONDS:
            return
        self._looked_up_at, name = time.time(), self._topic.name
        try:
            topic = describe_topics(self._admin, [name], _ANSWER_SECONDS)[name]
        except KafkaException:
            return
        if topic != self._topic:
            self._consumer.assign([self._resume(topic, n) for n in range(topic.partitions)])
            self._catch_up.follow((name, n) for n in range(topic.partitions))
            self._topic = topic

    def _resume(self, topic: Topic, number: int) -> TopicPartition:
        """From a position that Kafka no longer has, the consumer goes to the oldest record."""
        position = (self._start | self.positions).get(_source(topic, number), OFFSET_BEGINNING)
        place = TopicPartition(topic.name, number, position)
        if position != OFFSET_BEGINNING:
            with suppress(KafkaException):  # one partition that is away must not hold up the rest
                oldest, _ = self._consumer.get_watermark_offsets(place, _ANSWER_SECONDS) or (0, 0)
                if (lost := oldest - position) > 0:
                    logger.error("%d records of %s[%d] expired unread", lost, topic.name, number)
        return place


def _source(topic: Topic, partition: int) -> str:
    return f"{topic.name}:{topic.id}:{partition}"
