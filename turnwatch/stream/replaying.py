"""Listing dead letters, and sending them round again once their cause is mended."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

import msgspec
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message
from confluent_kafka import TopicPartition as Place

from turnwatch.model.errors import UserError
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.catch_up import place_of
from turnwatch.stream.clients import new_consumer
from turnwatch.stream.dead_letters import DeadLetter
from turnwatch.stream.publisher import Outgoing, Publisher, as_outgoing
from turnwatch.stream.topics import Role, prepare_topics, topic_name
from turnwatch.stream.wire import VERSION

_GROUP = "replay"


class DeadLetterBox:
    """A letter is pending until a replay or a discard moves the group's offsets past it."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._topic = prepare_topics(settings, ["events", "dead-letters"])["dead-letters"]
        self._timeout = settings.kafka_connect_timeout.total_seconds()
        self._ends: list[Place] = []

    def letters(self, *, replayed_too: bool = False) -> Iterator[DeadLetter]:
        """Those that are there now, once each: a worker that crashes may write one twice."""
        seen = set()
        for message in self._messages(replayed_too):
            letter = _decode(message)
            identity = (letter.place, letter.key, letter.arrival)
            if identity not in seen:
                seen.add(identity)
                yield letter

    def replay(self, on_gone: Callable[[DeadLetter], None]) -> int:
        """Publish the pending letters' records again, and return how many."""
        with (
            closing(new_consumer(self._settings, _GROUP)) as consumer,
            closing(Publisher(self._settings)) as publisher,
        ):
            try:
                count = publisher.publish(self._originals(consumer, on_gone))
                consumer.commit(offsets=self._ends, asynchronous=False)
            except KafkaException as error:
                raise UserError(f"cannot replay: {error.args[0].str()}") from error
        return count

    def discard(self) -> int:
        """Pass the pending letters without publishing them, and return how many."""
        count = sum(1 for _ in self.letters())
        with closing(new_consumer(self._settings, _GROUP)) as consumer:
            try:
                consumer.commit(offsets=self._ends, asynchronous=False)
            except KafkaException as error:
                raise UserError(f"cannot discard: {error.args[0].str()}") from error
        return count

    def _originals(
        self, consumer: Consumer, on_gone: Callable[[DeadLetter], None]
    ) -> Iterator[Outgoing]:
        sent = set()
        outcomes = topic_name(self._settings, "outcomes")
        for letter in self.letters():
            role: Role = "outcomes" if letter.topic == outcomes else "events"
            if letter.payload is not None:
                yield Outgoing(letter.payload, letter.key, letter.backfill, letter.arrival, role)
            elif letter.place in sent:  # one record can hold several items that failed
                continue
            elif (message := self._fetch(consumer, letter)) is not None:
                sent.add(letter.place)
                yield replace(as_outgoing(message, time.time()), role=role)
            else:
                on_gone(letter)

    def _fetch(self, consumer: Consumer, letter: DeadLetter) -> Message | None:
        if letter.topic == topic_name(self._settings, "inbox"):
            return None
        place = Place(letter.topic, letter.partition, letter.offset)
        if not consumer.list_topics(letter.topic, self._timeout).topics[letter.topic].partitions:
            return None
        oldest, end = consumer.get_watermark_offsets(place, self._timeout)
        if not oldest <= letter.offset < end:
            return None
        return next(self._read(consumer, place, letter.offset + 1), None)

    def _messages(self, replayed_too: bool) -> Iterator[Message]:
        self._ends = []
        with closing(new_consumer(self._settings, _GROUP)) as consumer:
            try:
                places = [Place(self._topic.name, n) for n in range(self._topic.partitions)]
                for place in consumer.committed(places, self._timeout):
                    _, end = consumer.get_watermark_offsets(place, self._timeout)
                    self._ends.append(Place(place.topic, place.partition, end))
                    if replayed_too or place.offset < 0:
                        place.offset = OFFSET_BEGINNING
                    yield from self._read(consumer, place, end)
            except KafkaException as error:
                raise UserError(f"cannot read {self._topic.name}: {error.args[0].str()}") from error

    def _read(self, consumer: Consumer, start: Place, end: int) -> Iterator[Message]:
        consumer.assign([start])
        while (message := consumer.poll(self._timeout)) is not None:
            error = message.error()
            if error and error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            if error or (message.offset() or 0) >= end:
                return
            yield message
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))


def _decode(message: Message) -> DeadLetter:
    try:
        letter = msgspec.json.decode(message.value() or b"", type=DeadLetter)
    except msgspec.DecodeError:
        letter = None
    if not letter or letter.version != VERSION:
        topic, partition, offset = place_of(message)
        raise UserError(f"{topic}[{partition}]@{offset} is not a dead letter in format {VERSION}")
    return letter
