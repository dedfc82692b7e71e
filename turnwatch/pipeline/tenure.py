"""All that only the holder of the lease does."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING

from turnwatch.alerting.dispatcher import Dispatcher
from turnwatch.alerting.pager import Pager
from turnwatch.ledger.ledger import Ledger
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.duties import DUTIES, Holder
from turnwatch.pipeline.duty import Duty
from turnwatch.pipeline.health import HealthMetrics
from turnwatch.pipeline.intake import Broker
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.reports import ReportRecording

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
                self.source = ReportRecording(recorder, broker.open_feed())
            else:
                # With a broker, `serve` need not load the detectors.
                from turnwatch.pipeline import embedded

                self.source = self.embedded = embedded.EmbeddedJudging(
                    recorder, settings, policy, health
                )
            stack.callback(self.source.close)
            holder = Holder(
                ledger, settings, policy, recorder, pager, broker, self._judged_until, stack
            )
            self.duties = [Duty("recording", self.source.step, 0, health)]
            for name, pause, make_step in DUTIES:
                if step := make_step(holder):
                    self.duties.append(Duty(name, step, pause, health))
            for duty in self.duties:
                duty.start()
                stack.callback(duty.stop)
            self.stop = stack.pop_all().close

    def _judged_until(self) -> float:
        return self.source.judged_until
