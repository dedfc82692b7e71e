"""What workers write to the observations topic, and how `serve` reads it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec
from pydantic import TypeAdapter

from turnwatch.model.counts import Counts
from turnwatch.model.observations import Observation
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.catch_up import place_of
from turnwatch.stream.feed import Feed
from turnwatch.stream.topics import topic_name
from turnwatch.stream.wire import stamped, unstamped

_OBSERVATIONS = TypeAdapter(list[Observation])
_TARGET_BYTES = 256 * 1024


@dataclass(slots=True)
class Report:
    """The outcome of one envelope. After a worker's crash, the same report can come again."""

    source: str  # names the inbox partition
    position: int  # rises within a source; add `counts` only when it does
    observations: list[Observation]
    counts: dict[str, Counts]  # by agent
    judged_until: float  # the source has reported on all events that reached Kafka before this


class _Record(msgspec.Struct):
    source: str
    position: int
    observations: msgspec.Raw
    counts: dict[str, Counts]
    judged_until: float


_DECODER = msgspec.json.Decoder(_Record)


def encode_report(report: Report) -> Iterator[bytes]:
    """Records of bounded size. The last one carries the position, counts and time."""
    *others, last = _in_pieces(report.observations)
    records = [_Record(report.source, -1, piece, {}, 0.0) for piece in others]
    records.append(
        _Record(report.source, report.position, last, report.counts, report.judged_until)
    )
    return (stamped(msgspec.json.encode(record)) for record in records)


def _in_pieces(observations: list[Observation]) -> list[msgspec.Raw]:
    encoded = _OBSERVATIONS.dump_json(observations)
    if len(encoded) <= _TARGET_BYTES or len(observations) == 1:
        return [msgspec.Raw(encoded)]
    step = max(1, len(observations) * _TARGET_BYTES // (2 * len(encoded)))
    starts = range(0, len(observations), step)
    return [piece for start in starts for piece in _in_pieces(observations[start : start + step])]


class ReportFeed:
    """A `Feed` of reports, which also tells how far the workers have come."""

    def __init__(self, settings: KafkaSettings, positions: Mapping[str, int]) -> None:
        self._feed = Feed(settings, topic_name(settings, "observations"), positions)
        self._reported: dict[int, float] = {}
        self.judged_until = 0.0  # all events that reached Kafka before this are committed

    def poll(self, timeout: float = 0.1) -> list[Report]:
        """Until `commit`, it returns the same reports again, or raises the same error."""
        reports = []
        for message in self._feed.poll(timeout):
            topic, partition, offset = place_of(message)
            body = unstamped(message.value() or b"", f"{topic}[{partition}]@{offset}")
            record = _DECODER.decode(body)
            observations = _OBSERVATIONS.validate_json(bytes(record.observations))
            reports.append(
                Report(
                    record.source, record.position, observations, record.counts, record.judged_until
                )
            )
            self._reported[partition] = max(self._reported.get(partition, 0), record.judged_until)
        return reports

    def commit(self) -> None:
        self._feed.commit()
        reported = (self._reported.get(number, 0.0) for number in range(self._feed.partitions))
        self.judged_until = min(reported, default=0.0)

    @property
    def positions(self) -> Mapping[str, int]:
        return self._feed.positions

    def close(self) -> None:
        self._feed.close()
