"""One reader of a whole topic, which commits only when its caller has."""

from __future__ import annotations

import time

from confluent_kafka import KafkaException, Message, TopicPartition
from confluent_kafka.admin import AdminClient

from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.catch_up import CatchUp
from turnwatch.stream.clients import client_config, new_consumer

_BATCH_RECORDS = 200
_COMMIT_SECONDS = 1.0
_LOOK_UP_SECONDS = 30.0


class Feed:
    """Delivers each record at least once, from where the last feed of this name committed.

    It joins no group, so it starts at once after a crash, and the caller must see to it that only
    one is open. One thread calls the methods; any thread may read the properties.
    """

    def __init__(self, settings: KafkaSettings, topic: str, name: str = "serve") -> None:
        self._topic = topic
        self._consumer = new_consumer(settings, name)
        self._admin = AdminClient(client_config(settings))
        self._catch_up = CatchUp(self._admin)
        self._looked_up_at = self._committed_at = 0.0
        self._batch: list[Message] = []
        self.partitions = 0

    def poll(self, timeout: float = 0.1) -> list[Message]:
        """The same batch comes back until it is committed, so a failure skips nothing."""
        if not self._batch:
            self._catch_up.settle(time.time())
            self._find_partitions()
            self._batch = self._catch_up.fetched(self._consumer.consume(_BATCH_RECORDS, timeout))
        return self._batch

    def commit(self) -> None:
        """Say that all that was polled is durable elsewhere. It does not block."""
        now = time.time()
        self._batch = []
        self._catch_up.settle(now)
        if now - self._committed_at >= _COMMIT_SECONDS:
            self._committed_at = now
            self._store_offsets()

    def close(self) -> None:
        self._store_offsets()
        self._consumer.close()

    @property
    def complete_until(self) -> float:
        """All that the topic held at this time is committed."""
        return min(self._catch_up.complete_until.values(), default=0.0)

    def _store_offsets(self) -> None:
        if offsets := self._catch_up.offsets():
            self._consumer.commit(offsets=offsets, asynchronous=True)

    def _find_partitions(self) -> None:
        if self.partitions and time.time() - self._looked_up_at < _LOOK_UP_SECONDS:
            return
        self._looked_up_at = time.time()
        try:
            found = len(self._admin.list_topics(self._topic, 2).topics[self._topic].partitions)
        except KafkaException:
            return
        if found > self.partitions:
            self._store_offsets()
            self._consumer.assign([TopicPartition(self._topic, n) for n in range(found)])
            self._catch_up.follow((self._topic, n) for n in range(found))
            self.partitions = found
