"""All that only the holder of the lease does."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from turnwatch.alerting.dispatcher import Dispatcher
from turnwatch.alerting.pager import Pager
from turnwatch.alerting.retention import prune
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.retention import expire, oldest_kept
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.duty import Duty
from turnwatch.pipeline.health import HealthMetrics
from turnwatch.pipeline.intake import Broker
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.reports import ReportRecording

if TYPE_CHECKING:
    from turnwatch.pipeline.embedded import EmbeddedJudging

_SWEEP_SECONDS = 300.0


class Tenure:
    """`ledger` is fenced: once the lease has passed on, nothing here can write."""

    def __init__(
        self,
        ledger: Ledger,
        settings: Settings,
        policy: LivePolicy,
        health: HealthMetrics,
        broker: Broker | None,
    ) -> None:
        self.ledger = ledger
        self._settings = settings
        self._policy = policy
        self._pager = Pager(settings)
        self._dispatcher = Dispatcher(ledger, settings)
        recorder = Recorder(ledger, lambda: policy.current, self._pager.route)
        self.embedded: EmbeddedJudging | None = None
        self.source: EmbeddedJudging | ReportRecording
        if broker:
            self.source = ReportRecording(recorder, broker.open_feed())
        else:
            # With a broker, `serve` need not load the detectors.
            from turnwatch.pipeline import embedded

            self.source = self.embedded = embedded.EmbeddedJudging(
                recorder, settings, policy, health
            )
        self._sweep: Iterator[int] = iter(())
        self._sweep_at = 0.0
        self.duties = [
            Duty("recording", self.source.step, 0, health),
            Duty("incidents", self._tend_incidents, 1, health),
            Duty("retention", self._expire_some, 0.1, health),
        ]

    def start(self) -> None:
        self._dispatcher.start()
        for duty in self.duties:
            duty.start()

    def stop(self) -> None:
        for duty in self.duties:
            duty.stop()
        self.source.close()
        self._dispatcher.stop()

    def _tend_incidents(self) -> None:
        with self.ledger.begin() as connection:
            self._pager.tick(connection, time.time())

    def _expire_some(self) -> None:
        now, policy = time.time(), self._policy.current
        if next(self._sweep, None) is None and now >= self._sweep_at:
            self._sweep = expire(self.ledger, self._settings, policy, now)
            self._sweep_at = now + _SWEEP_SECONDS
            with self.ledger.begin() as connection:
                prune(connection, oldest_kept(self._settings, policy, now))
