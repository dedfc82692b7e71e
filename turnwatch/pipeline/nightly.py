"""Once a day, `serve` reconciles the trailing window and replays the last day."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from sqlalchemy import Connection, select, update

from turnwatch.ledger.counters import Tally
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.statements import chunks, upsert
from turnwatch.ledger.tables.verification import checks, nightly_reports
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.replay import Replay, replay
from turnwatch.verification.metrics import DISCREPANCIES
from turnwatch.verification.reconciliation import Reconciliation, reconcile
from turnwatch.verification.verifiers import Verifiers

logger = logging.getLogger(__name__)

_DAY = 86_400.0
_SLICE_SECONDS = 0.2
_FIRST_START = "first_start"


class Nightly:
    """`step` does a slice of the work, so that it neither holds up a stop nor hogs the process."""

    def __init__(self, ledger: Ledger, settings: Settings, policy: LivePolicy) -> None:
        self._ledger, self._settings, self._policy = ledger, settings, policy
        self._work: Iterator[None] = iter(())
        self._ran_at: float | None = None

    def step(self, now: float | None = None) -> None:
        started = time.monotonic()
        for _ in self._work:
            if time.monotonic() - started > _SLICE_SECONDS:
                return
        now = now or time.time()
        offset = self._settings.nightly_hour * 3600
        if self._last_run(now) < (now - offset) // _DAY * _DAY + offset:
            self._ran_at, self._work = None, self._run(now)

    def _last_run(self, now: float) -> float:
        if self._ran_at is None:
            with self._ledger.begin() as connection:
                reports = latest_reports(connection)
                if not reports:
                    _save(connection, _FIRST_START, now, {})
            last = reports.get("replay") or reports.get(_FIRST_START)
            self._ran_at = last["ran_at"] if last else now
        return self._ran_at

    def _run(self, now: float) -> Iterator[None]:
        ledger, policy = self._ledger, self._policy.current
        report = Reconciliation(now - self._settings.reconcile_window.total_seconds(), now)
        with closing(Verifiers()) as verifiers:
            yield from reconcile(ledger, policy, verifiers, report)
        found = len(report.discrepancies)
        with ledger.begin() as connection:
            for chunk in chunks(report.changed):  # the verifying duty pages or clears them
                connection.execute(update(checks).where(checks.c.id.in_(chunk)).values(next_at=now))
            _save(
                connection,
                "reconciliation",
                now,
                {"discrepancies": found, "groups": report.groups()[:100]},
            )
            tally = Tally()
            tally.set(DISCREPANCIES, value=found)
            ledger.counters.save(connection, tally)
        replayed = Replay(now - _DAY, now)
        yield from replay(ledger, policy, replayed)
        with ledger.begin() as connection:
            _save(connection, "replay", now, replayed.summary())
        logger.info(
            "nightly: %d discrepancies; replay would change %d verdicts", found, replayed.changed
        )


def latest_reports(connection: Connection) -> dict[str, dict[str, Any]]:
    rows = connection.execute(select(nightly_reports))
    return {row.name: json.loads(row.summary) | {"ran_at": row.ran_at} for row in rows}


def _save(connection: Connection, name: str, now: float, summary: dict[str, Any]) -> None:
    upsert(
        connection, nightly_reports, [{"name": name, "ran_at": now, "summary": json.dumps(summary)}]
    )
