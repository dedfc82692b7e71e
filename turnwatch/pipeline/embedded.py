"""Judging inside `serve`, with no broker.

The requests that wait are judged together and commit in one transaction with the engine's state,
so an acknowledged event is judged, and one that was refused has left no trace.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Condition

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from turnwatch.detectors.judge import Judge
from turnwatch.engine.engine import Engine
from turnwatch.engine.output import Output
from turnwatch.ledger.counters import Tally
from turnwatch.ledger.engine_state import has_state, load_row, save_rows
from turnwatch.ledger.erasure import awaiting_the_engine, mark_forgotten
from turnwatch.ledger.ledger import LedgerUnavailable
from turnwatch.model.errors import InvalidInput, UserError
from turnwatch.model.messages import Segment
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.model.spans import Span
from turnwatch.pipeline.health import HealthMetrics
from turnwatch.pipeline.intake import Record, Rejections, TryLater
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.traffic import count_traffic

logger = logging.getLogger(__name__)

_ADVANCE_SECONDS = 0.25
# After an outage, the event that a verdict waits for may be one that its sender is retrying.
_GRACE_SECONDS = 5.0


@dataclass(slots=True)
class _Request:
    records: Sequence[Record]
    done: Future[Rejections] = field(default_factory=Future)


class _Poison(Exception):
    """Judging this item raised, so the engine's state is in doubt."""

    def __init__(self, item: Segment | Span) -> None:
        self.item = item


class EmbeddedJudging:
    """One thread calls `step`; any may `submit`."""

    def __init__(
        self,
        recorder: Recorder,
        settings: Settings,
        policy: LivePolicy,
        health: HealthMetrics,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._clock = clock
        self._recorder = recorder
        self._ledger = recorder.ledger
        self._settings = settings
        self._policy = policy
        self._health = health
        self._judged_by = policy.current
        self._engine = Engine(Judge(self._judged_by), settings, self._load)
        self._reader: Connection
        self._waiting: list[_Request] = []
        self._arrived = Condition()
        self._closed = False
        with self._ledger.read() as connection:
            self._advance_at = self._clock() + _GRACE_SECONDS * has_state(connection)
        self.judged_until = self._clock()

    def submit(self, records: Sequence[Record]) -> Future[Rejections]:
        """Done once they are durable. Cancelling it in time withdraws the records."""
        request = _Request(records)
        with self._arrived:
            if self._closed:
                raise TryLater("this serve is no longer the active one")
            self._waiting.append(request)
            self._arrived.notify()
        return request.done

    def step(self) -> None:
        with self._arrived:
            self._arrived.wait_for(lambda: self._waiting, _ADVANCE_SECONDS)
            requests, now = self._take_waiting(), self._clock()
        if requests:
            self._answer(requests, now)
        self.judged_until = now
        if now >= self._advance_at:
            self._advance_at = now + _ADVANCE_SECONDS
            self._advance(now)

    def close(self) -> None:
        with self._arrived:
            self._closed = True
            for request in self._take_waiting():
                request.done.set_exception(TryLater("this serve is no longer the active one"))

    def _take_waiting(self) -> list[_Request]:
        requests, self._waiting = self._waiting, []
        taken = [request for request in requests if request.done.set_running_or_notify_cancel()]
        if len(taken) < len(requests):
            self._advance_at = self._clock() + _GRACE_SECONDS
        return taken

    def _answer(self, requests: Sequence[_Request], now: float) -> None:
        try:
            answers = self._judge(requests, now)
        except Exception as error:
            cause = str(error) if isinstance(error, UserError) else "recording failed; see the log"
            for request in requests:
                request.done.set_exception(TryLater(cause))
            raise
        for request, rejections in zip(requests, answers, strict=True):
            request.done.set_result(rejections)

    def _judge(self, requests: Sequence[_Request], now: float) -> list[Rejections]:
        poisons: set[int] = set()
        while True:
            try:
                with self._round(now):
                    return [self._apply(request.records, now, poisons) for request in requests]
            except _Poison as poison:
                logger.error("a record was rejected: judging it failed", exc_info=poison.__cause__)
                poisons.add(id(poison.item))

    def _apply(self, records: Sequence[Record], now: float, poisons: Collection[int]) -> Rejections:
        rejections = []
        for position, record in enumerate(records):
            for item in record.items:
                try:
                    if id(item) in poisons:
                        raise InvalidInput("turnwatch failed to judge this record; see its log")
                    self._engine.apply(item, now)
                except InvalidInput as error:
                    rejections.append((position, str(error)))
                except (UserError, SQLAlchemyError):
                    raise
                except Exception as error:
                    raise _Poison(item) from error
        return rejections

    def _advance(self, now: float) -> None:
        with self._round(now) as forgotten:
            erased = awaiting_the_engine(self._ledger, self._reader)
            for conversation_id in erased.values():
                self._engine.erase(conversation_id)
            forgotten += erased
            self._engine.advance(now)

    @contextmanager
    def _round(self, now: float) -> Iterator[list[str]]:
        """Commit what the block did to the engine, or go back to the saved state."""
        if self._judged_by is not self._policy.current:
            self._judged_by = self._policy.current
            self._engine.judge = Judge(self._judged_by)
        forgotten: list[str] = []
        try:
            with self._ledger.read() as connection:
                # No transaction stays open on the database while the detectors run.
                self._reader = connection.execution_options(isolation_level="AUTOCOMMIT")
                yield forgotten
                outputs = list(self._outputs(now))
                rows = self._engine.take_changes()
            if rows or forgotten or any(output.observations for output in outputs):
                self._commit(outputs, rows, forgotten, now)
        except Exception as error:
            self._engine = Engine(self._engine.judge, self._settings, self._load)
            if isinstance(error, LedgerUnavailable):
                self._advance_at = self._clock() + _GRACE_SECONDS
            raise

    def _outputs(self, now: float) -> Iterator[Output]:
        while True:
            output = self._engine.take_output()
            yield output
            if not output.forwarded:
                return
            for item in output.forwarded:
                try:
                    self._engine.apply(item, now)
                except InvalidInput as error:
                    output.rejected.append((item, error))

    def _commit(
        self, outputs: list[Output], rows: dict[str, bytes | None], forgotten: list[str], now: float
    ) -> None:
        traffic = Tally()
        for output in outputs:
            count_traffic(traffic, output.counts, now)
        with self._ledger.begin() as connection:
            self._recorder.record_in(
                connection, (o for out in outputs for o in out.observations), now
            )
            self._ledger.counters.save(connection, traffic)
            save_rows(self._ledger.keys, connection, rows)
            mark_forgotten(connection, forgotten)
        for _, error in (rejected for output in outputs for rejected in output.rejected):
            self._health.rejected.inc()
            logger.warning("a buffered record was rejected: %s", error)

    def _load(self, key: str) -> bytes | None:
        return load_row(self._ledger.keys, self._reader, key)
