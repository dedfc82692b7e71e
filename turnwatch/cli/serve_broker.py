"""Kafka as the broker of `serve`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from turnwatch.engine.engine import routing_key
from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings import Settings
from turnwatch.pipeline.intake import Record, Rejections, TryLater
from turnwatch.stream.outcomes import OutcomeFeed
from turnwatch.stream.publisher import Outgoing, Publisher, check_size
from turnwatch.stream.reports import ReportFeed
from turnwatch.stream.sender import Undelivered
from turnwatch.stream.topic_changes import apply_changes
from turnwatch.stream.topics import prepare_topics

_REQUESTS_AT_ONCE = 64


class KafkaBroker:
    def __init__(self, settings: Settings) -> None:
        apply_changes(settings, prepare_topics(settings))
        self._settings = settings
        self._publisher = Publisher(settings)
        self._waiters = ThreadPoolExecutor(_REQUESTS_AT_ONCE, "publish")

    def submit(self, records: Sequence[Record]) -> Future[Rejections]:
        return self._waiters.submit(self._publish, records)

    def open_feed(self, positions: Mapping[str, int]) -> ReportFeed:
        return ReportFeed(self._settings, positions)

    def open_outcomes(self, positions: Mapping[str, int]) -> OutcomeFeed:
        return OutcomeFeed(self._settings, positions)

    def close(self) -> None:
        self._waiters.shutdown()
        self._publisher.close()

    def _publish(self, records: Sequence[Record]) -> Rejections:
        accepted, rejections = [], []
        for position, record in enumerate(records):
            try:
                check_size(record.payload, self._settings)
            except InvalidInput as error:
                rejections.append((position, str(error)))
                continue
            if record.items:
                accepted.append(Outgoing(record.payload, routing_key(record.items[0])))
        try:
            self._publisher.publish(accepted)
        except Undelivered as error:
            raise TryLater(str(error)) from error
        return rejections
