"""What passes between the HTTP API, the judging of events and a broker."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol

from turnwatch.model.counts import Counts
from turnwatch.model.errors import UserError
from turnwatch.model.messages import Segment
from turnwatch.model.observations import Observed
from turnwatch.model.outcomes import Outcome
from turnwatch.model.spans import Span

# The position of a record in its request, and the cause; one entry for each item that failed.
Rejections = list[tuple[int, str]]


class TryLater(UserError):
    """The records were not taken, and their sender must send them again."""


@dataclass(slots=True)
class Record:
    payload: bytes
    items: Sequence[Segment | Span]


class Report(Protocol):
    @property
    def source(self) -> str: ...
    @property
    def position(self) -> int: ...
    @property
    def observations(self) -> Sequence[Observed]: ...
    @property
    def counts(self) -> Mapping[str, Counts]: ...


class ReportFeed(Protocol):
    """The workers' reports, each at least once."""

    @property
    def judged_until(self) -> float: ...
    @property
    def positions(self) -> Mapping[str, int]:
        """Where to open the next feed, once what was polled is recorded."""

    def poll(self, timeout: float) -> Sequence[Report]: ...
    def commit(self) -> None: ...
    def close(self) -> None: ...


class OutcomeFeed(Protocol):
    """The outcomes that are pushed to the broker, each at least once."""

    @property
    def complete_until(self) -> float: ...

    @property
    def positions(self) -> Mapping[str, int]:
        """Where to open the next feed, once `consume` has returned."""

    def consume(
        self,
        read: Callable[[bytes, float], Sequence[Outcome]],
        record: Callable[[list[Outcome]], object],
    ) -> int: ...

    def close(self) -> None: ...


class Broker(Protocol):
    def submit(self, records: Sequence[Record]) -> Future[Rejections]:
        """Done once the broker has the records. Fails with `TryLater`."""

    def open_feed(self, positions: Mapping[str, int]) -> ReportFeed: ...

    def open_outcomes(self, positions: Mapping[str, int]) -> OutcomeFeed: ...
