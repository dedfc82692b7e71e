"""All that only the holder of the lease does."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from turnwatch.alerting.dispatcher import Dispatcher
from turnwatch.alerting.pager import Pager
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.positions import load_positions
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.duties import Expiring, tend_incidents
from turnwatch.pipeline.duty import Duty
from turnwatch.pipeline.health import HealthMetrics
from turnwatch.pipeline.intake import Broker
from turnwatch.pipeline.nightly import Nightly
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.reports import ReportRecording
from turnwatch.pipeline.verifying import Verifying

if TYPE_CHECKING:
    from turnwatch.pipeline.embedded import EmbeddedJudging


class Tenure:
    """Works from its creation until `stop`. `ledger` is fenced by the lease."""

    def __init__(
        self,
        ledger: Ledger,
        settings: Settings,
        policy: LivePolicy,
        health: HealthMetrics,
        broker: Broker | None,
    ) -> None:
        self.ledger = ledger
        self.embedded: EmbeddedJudging | None = None
        self.source: EmbeddedJudging | ReportRecording
        pager, dispatcher = Pager(settings), Dispatcher(ledger, settings)
        recorder = Recorder(ledger, lambda: policy.current, pager.route)
        with ExitStack() as stack:
            dispatcher.start()
            stack.callback(dispatcher.stop)
            if broker:
                self.source = ReportRecording(recorder, broker.open_feed(load_positions(ledger)))
            else:
                # With a broker, `serve` need not load the detectors.
                from turnwatch.pipeline import embedded

                self.source = self.embedded = embedded.EmbeddedJudging(
                    recorder, settings, policy, health
                )
            stack.callback(self.source.close)
            feed = broker.open_outcomes(load_positions(ledger)) if broker else None
            verifying = Verifying(recorder, feed, health.rejected.inc)
            stack.callback(verifying.close)
            self.duties = [
                Duty("recording", self.source.step, 0, health),
                Duty("incidents", partial(tend_incidents, ledger, pager), 1, health),
                Duty("retention", Expiring(ledger, settings, policy).step, 0.1, health),
                Duty("verifying", verifying.poll, 0.25, health),
                Duty("nightly", Nightly(ledger, settings, policy).step, 0.2, health),
                *([Duty("outcomes", verifying.consume, 0, health)] if feed else []),
            ]
            for duty in self.duties:
                duty.start()
                stack.callback(duty.stop)
            self.stop = stack.pop_all().close
