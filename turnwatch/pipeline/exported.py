"""The metrics that `serve` reads from the ledger."""

from __future__ import annotations

from collections.abc import Callable

from prometheus_client.registry import Collector

from turnwatch.alerting.metrics import ALERTING_METRICS, AlertingCollector
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.metrics import LEDGER_METRICS
from turnwatch.ledger.reviews import ReviewCollector
from turnwatch.pipeline.traffic import TRAFFIC_METRICS
from turnwatch.verification.metrics import VERIFICATION_METRICS

# Counted with `Ledger.counters`, in the transaction of the rows that they count.
DURABLE_METRICS = [
    *TRAFFIC_METRICS,
    *LEDGER_METRICS,
    *ALERTING_METRICS,
    *VERIFICATION_METRICS,
]
# Worked out by a query at each scrape.
LEDGER_COLLECTORS: list[Callable[[Ledger], Collector]] = [
    AlertingCollector,
    ReviewCollector,
]
