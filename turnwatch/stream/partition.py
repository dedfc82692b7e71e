"""One inbox partition's engine. Given the same checkpoint and envelopes, it does the same again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct, msgpack

from turnwatch.detectors.judge import Judge
from turnwatch.engine.engine import Engine
from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings import Settings
from turnwatch.stream.checkpoints import Rows
from turnwatch.stream.dead_letters import DeadLetterWriter
from turnwatch.stream.envelopes import Envelope, Origin, Parcel, Router, open_envelope, open_parcel
from turnwatch.stream.poison import PoisonGuard
from turnwatch.stream.reports import Report, encode_report
from turnwatch.stream.sender import Sender
from turnwatch.stream.topics import Topic, topic_name
from turnwatch.stream.wire import stamped, unstamped

_PROGRESS_KEY = b"!progress"
_REPORT_SECONDS = 1.0
_IDLE_CHECKPOINT_ENVELOPES = 200


class Progress(Struct):
    """Saved with the rows, so that it always describes them."""

    inbox_id: str
    next_offset: int = 0
    applied: dict[str, tuple[int, int]] = {}  # the last offset and part, by origin
    marks: dict[str, dict[int, float]] = {}  # by source topic and partition
    clock: float = 0.0  # intake has caught up to this time on every source partition


@dataclass
class Outlets:
    """What a worker's partitions share."""

    settings: Settings
    inbox: Topic
    sender: Sender
    router: Router
    dead_letters: DeadLetterWriter
    guard: PoisonGuard


class Partition:
    def __init__(
        self,
        number: int,
        load: Callable[[bytes], bytes | None],
        judge: Judge,
        outlets: Outlets,
        cache_size: int,
    ) -> None:
        self._outlets = outlets
        self._origin = Origin(outlets.inbox.name, outlets.inbox.id, number)
        self._observations = topic_name(outlets.settings, "observations")
        self.engine = Engine(
            judge, outlets.settings, lambda key: load(key.encode()), cache_size=cache_size
        )
        self.progress = Progress(outlets.inbox.id)
        if saved := load(_PROGRESS_KEY):
            place = f"partition {number} of {topic_name(outlets.settings, 'state')}"
            self.progress = msgpack.decode(unstamped(saved, place), type=Progress)
        if self.progress.inbox_id != outlets.inbox.id:
            self.progress.inbox_id, self.progress.next_offset = outlets.inbox.id, 0
        self._saved_offset = self.progress.next_offset
        self._reported_clock = 0.0

    def process(self, record: bytes) -> None:
        """Judge the envelope at `progress.next_offset`, and hand its results to the sender."""
        offset = self.progress.next_offset
        envelope = open_envelope(record, f"{self._origin.topic}[{self._origin.partition}]@{offset}")
        for origin, parcels in envelope.runs:
            applied = self.progress.applied.get(origin.key, (-1, 0))
            for parcel in parcels:
                # An intake that crashed before it committed sends its last records again.
                if (parcel.offset, parcel.part) > applied:
                    self._apply(origin, parcel, envelope.sent_at)
                    applied = (parcel.offset, parcel.part)
            self.progress.applied[origin.key] = applied
        if envelope.marks:
            self._advance(envelope)
        self._emit(offset, envelope.sent_at)
        self.progress.next_offset = offset + 1

    def take_checkpoint(self, *, final: bool) -> Rows:
        """The rows to save, once the sender has delivered. Empty when it is not worth it."""
        rows = {key.encode(): row for key, row in self.engine.take_changes().items()}
        unsaved = self.progress.next_offset - self._saved_offset
        if rows or unsaved >= (1 if final else _IDLE_CHECKPOINT_ENVELOPES):
            rows[_PROGRESS_KEY] = stamped(msgpack.encode(self.progress))
            self._saved_offset = self.progress.next_offset
        return rows

    def _apply(self, origin: Origin, parcel: Parcel, now: float) -> None:
        item = open_parcel(parcel)
        try:
            self._outlets.guard.run(origin, parcel.offset, self.engine.apply, item, now)
        except InvalidInput as error:
            self._outlets.dead_letters.reject_item(origin, parcel.offset, item, error)

    def _advance(self, envelope: Envelope) -> None:
        known = self.progress.marks
        for mark in envelope.marks:
            times = known.setdefault(mark.topic, {})
            for partition in mark.partitions:
                times[partition] = max(times.get(partition, 0.0), mark.until)
        clock = min(known[m.topic].get(n, 0.0) for m in envelope.marks for n in range(m.width))
        if clock > self.progress.clock:
            self.progress.clock = clock
            self.engine.advance(clock)

    def _emit(self, offset: int, now: float) -> None:
        outlets, clock = self._outlets, self.progress.clock
        output = self.engine.take_output()
        rejected = list(output.rejected)
        for part, trace in enumerate(output.forwarded):
            try:
                outlets.router.add(self._origin, offset, part, trace, now)
            except InvalidInput as error:
                rejected.append((trace, error))
        outlets.router.dispatch(now)
        for item, cause in rejected:
            outlets.dead_letters.reject_item(self._origin, offset, item, cause)
        if output.observations or output.counts or clock >= self._reported_clock + _REPORT_SECONDS:
            self._reported_clock = clock
            report = Report(self._origin.key, offset, output.observations, output.counts, clock)
            for record in encode_report(report):
                outlets.sender.send(self._observations, record, partition=self._origin.partition)
