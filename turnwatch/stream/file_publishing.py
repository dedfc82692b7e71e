"""Files to Kafka, such that workers find what `scan` finds, under the same ids."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from turnwatch.engine.engine import routing_key
from turnwatch.formats.files import FileRecord, Rejection
from turnwatch.formats.records import RecordReader
from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings import Settings
from turnwatch.stream.publisher import Outgoing, Publisher, check_size


def publish_records(
    records: Iterable[FileRecord | Rejection],
    settings: Settings,
    on_rejection: Callable[[Rejection], None],
    *,
    backfill: bool,
) -> int:
    """Return how many were published, once Kafka has them all. Unreadable ones are left out."""
    reader = RecordReader(settings)

    def readable() -> Iterable[Outgoing]:
        for record in records:
            if isinstance(record, Rejection):
                on_rejection(record)
                continue
            try:
                check_size(record.payload, settings)
                items = reader.read(
                    record.payload, arrival=time.time(), fallback_id=record.fallback_id
                )
            except InvalidInput as error:
                on_rejection(Rejection(record.place, str(error)))
                continue
            if items:
                yield Outgoing(record.payload, routing_key(items[0]), backfill)

    publisher = Publisher(settings)
    try:
        return publisher.publish(readable())
    finally:
        publisher.close()
