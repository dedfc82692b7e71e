"""`serve` without its HTTP: the lease, the policy, the duties and the metrics."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Self

from prometheus_client import CollectorRegistry
from prometheus_client.metrics_core import Metric as Family

from turnwatch.alerting.pager import Pager
from turnwatch.ledger.counters import read_samples
from turnwatch.ledger.lease import Lease
from turnwatch.ledger.ledger import Ledger, LedgerUnavailable
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.duty import Duty
from turnwatch.pipeline.exported import DURABLE_METRICS, LEDGER_COLLECTORS
from turnwatch.pipeline.exposition import families
from turnwatch.pipeline.health import HealthMetrics
from turnwatch.pipeline.intake import Broker, Record, Rejections, TryLater
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.tenure import Tenure
from turnwatch.verification.metrics import verification_gauges
from turnwatch.verification.verifiers import Verifiers

logger = logging.getLogger(__name__)

_STANDING_BY = "this serve is standing by; another holds the lease"


class Service:
    """Runs while it is entered. With a broker, workers judge; without one, it does."""

    def __init__(
        self, ledger: Ledger, settings: Settings, policy: LivePolicy, broker: Broker | None = None
    ) -> None:
        self.ledger = ledger
        self.settings = settings
        self.policy = policy
        self.registry = CollectorRegistry(auto_describe=False)
        self.health = HealthMetrics(self.registry)
        self.pager = Pager(settings)
        self.recorder = Recorder(ledger, lambda: policy.current, self.pager.route)
        self.verifiers = Verifiers()  # for the gate
        self._broker = broker
        lease_seconds = settings.lease_duration.total_seconds()
        self._lease = Lease(ledger, lease_seconds)
        self._tenure: Tenure | None = None
        self._ledger_fault = ""
        self._duties = [
            Duty("lease", self._keep_lease, min(1, lease_seconds / 4), self.health),
            Duty("policy", policy.refresh, 0.5, self.health),
        ]
        self.health.active.set_function(lambda: self._tenure is not None)
        self.health.ledger_up.set_function(lambda: not self._ledger_fault)
        self.health.policy_valid.set_function(lambda: not policy.error)
        self.health.lag.set_function(self._lag)
        self.registry.register(self)

    def __enter__(self) -> Self:
        try:
            self._keep_lease()
        except BaseException:
            self._lease.release()
            raise
        if not self._tenure:
            logger.info(_STANDING_BY)
        for duty in self._duties:
            duty.start()
        return self

    def __exit__(self, *_: object) -> None:
        for duty in self._duties:
            duty.stop()
        self._end_tenure()
        self._lease.release()
        self.verifiers.close()

    def submit(self, records: Sequence[Record]) -> Future[Rejections]:
        """Done once the records are durable. Raises, or fails with, `TryLater`."""
        if self._broker:
            return self._broker.submit(records)
        if (tenure := self._tenure) and tenure.embedded:
            return tenure.embedded.submit(records)
        raise TryLater(_STANDING_BY)

    def faults(self) -> list[str]:
        """What a restart might mend."""
        duties = self._duties + (tenure.duties if (tenure := self._tenure) else [])
        return [f"the {duty.name} duty is failing or hung" for duty in duties if not duty.is_up]

    def obstacles(self) -> list[str]:
        """Why events would not be taken now."""
        if self._broker:
            return self.faults()
        return self.faults() + list(
            filter(None, [self._ledger_fault, "" if self._tenure else _STANDING_BY])
        )

    def collect(self) -> Iterator[Family]:
        """Only the active process exports what the ledger counts, so a sum has it once."""
        if self._tenure:
            with suppress(LedgerUnavailable):
                with self.ledger.read() as connection:
                    samples = read_samples(connection)
                    yield from verification_gauges(connection, self.policy.current)
                actions = [rule.name for rule in self.policy.current.actions]
                yield from families(DURABLE_METRICS, samples, actions)
                for collector in LEDGER_COLLECTORS:
                    yield from collector(self.ledger).collect()

    def _lag(self) -> float:
        tenure = self._tenure
        return max(time.time() - tenure.source.judged_until, 0) if tenure else 0

    def _keep_lease(self) -> None:
        try:
            fenced = self._lease.renew(time.time())
        except LedgerUnavailable as error:
            self._ledger_fault = str(error)
            raise
        self._ledger_fault = ""
        if self._tenure and self._tenure.ledger is not fenced:
            logger.warning("another serve has taken over")
            self._end_tenure()
        if fenced and not self._tenure:
            self._tenure = Tenure(fenced, self.settings, self.policy, self.health, self._broker)
            logger.info("this serve is the active one")

    def _end_tenure(self) -> None:
        tenure, self._tenure = self._tenure, None
        if tenure:
            tenure.stop()
