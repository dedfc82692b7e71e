"""A worker's own health. What it finds is counted by `serve`, in the ledger."""

from __future__ import annotations

import time
from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from turnwatch.model.policy.live import LivePolicy
from turnwatch.stream.intake import Intake
from turnwatch.stream.judging import Judging
from turnwatch.stream.partition import Outlets


class WorkerCollector(Collector):
    """A gauge whose value is unknown is left out."""

    def __init__(
        self, intake: Intake, judging: Judging, outlets: Outlets, policy: LivePolicy
    ) -> None:
        self._intake, self._judging, self._outlets, self._policy = intake, judging, outlets, policy

    def collect(self) -> Iterator[Metric]:
        intake, now = self._intake, time.time()
        partitions = self._judging.partitions
        clock = min((partition.progress.clock for partition in partitions), default=0)
        counters = {
            "records": ("Records read from the source topics.", intake.records),
            "dead_letters": (
                "Records that could not be judged.",
                intake.dead_letters.count + self._outlets.dead_letters.count,
            ),
            "lost_records": (
                "Inbox records that Kafka deleted before they were judged.",
                self._judging.lost_envelopes,
            ),
        }
        gauges = {
            "source_lag_records": ("Source records not yet read.", intake.catch_up.lag(now)),
            "delay_seconds": (
                "How long ago the last moment is up to which every event has been judged.",
                now - clock if clock else None,
            ),
            "partitions": ("Inbox partitions that this worker is judging.", len(partitions)),
            "policy_valid": ("0 while the policy file is invalid.", int(not self._policy.error)),
        }
        for name, (meaning, count) in counters.items():
            yield CounterMetricFamily(f"turnwatch_worker_{name}", meaning, count)
        for name, (meaning, level) in gauges.items():
            yield GaugeMetricFamily(f"turnwatch_worker_{name}", meaning, level)
