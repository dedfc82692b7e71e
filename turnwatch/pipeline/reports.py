"""Recording what the workers report."""

from __future__ import annotations

import time
from collections.abc import Sequence

from sqlalchemy import Connection, select

from turnwatch.ledger.counters import Tally
from turnwatch.ledger.positions import save_positions
from turnwatch.ledger.statements import upsert
from turnwatch.ledger.tables.service import report_positions
from turnwatch.pipeline.intake import Report, ReportFeed
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.traffic import count_traffic


class ReportRecording:
    """One thread calls `step`. A batch that fails is kept, and is tried again."""

    def __init__(self, recorder: Recorder, feed: ReportFeed) -> None:
        self._recorder = recorder
        self._feed = feed
        self._batch: Sequence[Report] = ()
        self._opened_at = time.time()

    @property
    def judged_until(self) -> float:
        return self._feed.judged_until or self._opened_at

    def step(self) -> None:
        self._batch = self._batch or self._feed.poll(0.1)
        if self._batch:
            now = time.time()
            with self._recorder.ledger.begin() as connection:
                observations = (o for report in self._batch for o in report.observations)
                self._recorder.record_in(connection, observations, now)
                self._count_once(connection, now)
                save_positions(connection, self._feed.positions)
            self._batch = ()
            self._feed.commit()

    def close(self) -> None:
        self._feed.close()

    def _count_once(self, connection: Connection, now: float) -> None:
        counted = {row.source: row.position for row in connection.execute(select(report_positions))}
        traffic, moved = Tally(), {}
        for report in self._batch:
            if report.position > counted.get(report.source, -1):
                counted[report.source] = moved[report.source] = report.position
                count_traffic(traffic, report.counts, now)
        self._recorder.ledger.counters.save(connection, traffic)
        rows = [{"source": s, "position": at, "recorded_at": now} for s, at in moved.items()]
        upsert(connection, report_positions, rows)
