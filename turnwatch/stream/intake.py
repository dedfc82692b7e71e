"""Reads the source topics in batches, and re-keys what it finds into the inbox."""

from __future__ import annotations

import logging
import time
from contextlib import suppress
from threading import Event

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition
from confluent_kafka.admin import AdminClient

from turnwatch.formats.records import RecordReader
from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings import Settings
from turnwatch.stream.catch_up import CatchUp, place_of
from turnwatch.stream.clients import client_config, new_consumer
from turnwatch.stream.dead_letters import DeadLetterWriter
from turnwatch.stream.envelopes import Mark, Origin, Router
from turnwatch.stream.poison import PoisonGuard
from turnwatch.stream.publisher import Outgoing, as_outgoing
from turnwatch.stream.sender import Sender
from turnwatch.stream.topics import Topic, describe_topics, source_topics

logger = logging.getLogger(__name__)

_BATCH_RECORDS = 2000
_BATCH_SECONDS = 0.1
_COMMIT_SECONDS = 1.0
_REPEAT_MARKS_SECONDS = 2.0
_DESCRIBE_SECONDS = 30.0


class Intake:
    """An offset is committed only once its items, or its dead letter, have been delivered."""

    def __init__(self, settings: Settings, inbox: Topic, guard: PoisonGuard) -> None:
        self._settings = settings
        self._guard = guard
        self._sender = Sender(settings)
        self._router = Router(self._sender, inbox, settings.kafka_max_record_bytes)
        self._admin = AdminClient(client_config(settings))
        self._consumer = new_consumer(settings, "intake")
        self._topics: dict[str, Topic] = {}
        self._last_read: dict[tuple[str, int], tuple[Origin, int]] = {}
        self._marks: list[Mark] = []
        self._described_at = self._marked_at = self._committed_at = 0.0
        self.reader = RecordReader(settings)
        self.dead_letters = DeadLetterWriter(settings, self._sender)
        self.catch_up = CatchUp(self._admin)
        self.records = 0
        self.active_at = time.monotonic()

    def run(self, stopping: Event) -> None:
        """Block until `stopping` is set and all that was read is delivered and committed."""
        self._describe_topics()
        self._consumer.subscribe(
            list(self._topics),
            on_assign=self._on_assign,
            on_revoke=self._on_revoke,
            on_lost=lambda *_: self.catch_up.follow(()),
        )
        while not stopping.is_set():
            self._read_batch()
            self.active_at = time.monotonic()
        self._consumer.close()

    def _read_batch(self) -> None:
        messages = self.catch_up.fetched(self._consumer.consume(_BATCH_RECORDS, _BATCH_SECONDS))
        now = time.time()
        for message in messages:
            self._route(message, now)
        self.records += len(messages)
        self.catch_up.settle(now)
        self._router.dispatch(now, self._new_marks(now))
        self._sender.flush()
        if abs(now - self._committed_at) >= _COMMIT_SECONDS:
            self._committed_at = now
            self._commit(wait=False)
        if abs(now - self._described_at) >= _DESCRIBE_SECONDS:
            self._describe_topics()

    def _route(self, message: Message, now: float) -> None:
        if message.value() is None:  # a tombstone
            return
        origin, offset = self._origin_of(message)
        record = as_outgoing(message, now)
        try:
            self._guard.run(origin, offset, self._read, origin, offset, record, now)
        except InvalidInput as error:
            self.dead_letters.reject_record(message, record, error)

    def _read(self, origin: Origin, offset: int, record: Outgoing, now: float) -> None:
        items = self.reader.read(
            record.payload, arrival=record.arrival, fallback_id=record.key, backfill=record.backfill
        )
        for part, item in enumerate(items):
            self._router.add(origin, offset, part, item, now)

    def _origin_of(self, message: Message) -> tuple[Origin, int]:
        topic, partition, offset = place_of(message)
        origin, last_offset = self._last_read.get((topic, partition), (None, -1))
        if offset <= last_offset:
            # If the topic was made anew, its records must not pass for ones already applied.
            self._describe_topics()
        if origin is None or origin.topic_id != self._topics[topic].id:
            origin = Origin(topic, self._topics[topic].id, partition)
        self._last_read[topic, partition] = origin, offset
        return origin, offset

    def _new_marks(self, now: float) -> list[Mark]:
        times = self.catch_up.complete_until
        marks = []
        for name, topic in self._topics.items():
            own = [number for source, number in times if source == name]
            until = min((times[name, number] for number in own), default=0.0)
            marks.append(Mark(name, topic.partitions, own, until))
        is_news = marks != self._marks or abs(now - self._marked_at) >= _REPEAT_MARKS_SECONDS
        if not times or not is_news:
            return []
        self._marks, self._marked_at = marks, now
        return marks

    def _describe_topics(self) -> None:
        while True:
            try:
                self._topics = describe_topics(self._admin, source_topics(self._settings))
            except KafkaException as error:
                logger.warning("waiting for the source topics: %s", error.args[0].str())
                time.sleep(2)
            else:
                self._described_at = time.time()
                return

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._describe_topics()
        if self._settings.kafka_start == "latest":
            for name in self._settings.kafka_topics:
                _skip_history(consumer, self._topics[name])
        self.catch_up.follow((each.topic, each.partition) for each in partitions)

    def _on_revoke(self, *_: object) -> None:
        self._commit(wait=True)
        self.catch_up.follow(())

    def _commit(self, *, wait: bool) -> None:
        """A commit that fails only causes a redelivery, which the inbox's readers skip."""
        if offsets := self.catch_up.offsets():
            with suppress(KafkaException):
                self._consumer.commit(offsets=offsets, asynchronous=not wait)  # type: ignore[call-overload]


def _skip_history(consumer: Consumer, topic: Topic) -> None:
    """Commit the end of a topic that is new to the group.

    Kafka's own `auto.offset.reset=latest` would skip again after a crash before the first commit,
    and would skip the start of every partition that is added later.
    """
    partitions = [TopicPartition(topic.name, number) for number in range(topic.partitions)]
    if all(each.offset < 0 for each in consumer.committed(partitions, 30)):
        for each in partitions:
            each.offset = consumer.get_watermark_offsets(each, 30)[1]
        consumer.commit(offsets=partitions, asynchronous=False)
