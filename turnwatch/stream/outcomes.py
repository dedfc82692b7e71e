"""The topic on which systems of record say what really happened. `serve` reads it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.dead_letters import DeadLetterWriter
from turnwatch.stream.feed import Feed
from turnwatch.stream.publisher import as_outgoing
from turnwatch.stream.sender import Sender
from turnwatch.stream.topics import topic_name

T = TypeVar("T")


class OutcomeFeed:
    """Each record at least once. One thread calls the methods."""

    def __init__(self, settings: KafkaSettings, positions: Mapping[str, int]) -> None:
        self._feed = Feed(settings, topic_name(settings, "outcomes"), positions)
        self._sender = Sender(settings)
        self._dead_letters = DeadLetterWriter(settings, self._sender)

    def consume(
        self, read: Callable[[bytes, float], Sequence[T]], record: Callable[[list[T]], object]
    ) -> int:
        """Wait briefly for a batch, `read` each payload with its arrival time, and `record` all.

        A payload for which `read` raises `InvalidInput` becomes a dead letter; return how many.
        If `record` raises, the next call has the same batch.
        """
        outcomes: list[T] = []
        rejected, now = [], time.time()
        for message in self._feed.poll():
            if message.value() is None:  # a tombstone
                continue
            published = as_outgoing(message, now)
            try:
                outcomes += read(published.payload, published.arrival)
            except InvalidInput as error:
                rejected.append((message, published, error))
        if outcomes:
            record(outcomes)
        for rejection in rejected:
            self._dead_letters.reject_record(*rejection)
        self._sender.flush()
        self._feed.commit()
        return len(rejected)

    @property
    def complete_until(self) -> float:
        """All that the topic held at this time has been recorded. It stands still in an outage."""
        return self._feed.complete_until

    @property
    def positions(self) -> Mapping[str, int]:
        return self._feed.positions

    def close(self) -> None:
        self._feed.close()
