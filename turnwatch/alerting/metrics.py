"""The metrics of delivery."""

from __future__ import annotations

import time
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from turnwatch.alerting.notices import DESTINATIONS
from turnwatch.alerting.outbox import backlog
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.tables.alerting import incidents
from turnwatch.model.metrics import Metric

DELIVERIES = Metric(
    "turnwatch_deliveries_total",
    "Attempts to deliver a message, by whether it was delivered, will be retried or has failed.",
    ("destination", "result"),
    zeros=[
        {"destination": destination, "result": result}
        for destination in DESTINATIONS
        for result in ("delivered", "retried", "failed")
    ],
)
PAGES = Metric(
    "turnwatch_pages_total",
    "Pages that were delivered, without updates and resolves.",
    ("destination",),
    zeros=[{"destination": destination} for destination in DESTINATIONS],
)


ALERTING_METRICS = (DELIVERIES, PAGES)


class AlertingCollector(Collector):
    """The gauges that are read from the ledger at each scrape."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = time.time()
        still_open = select(func.count()).where(
            incidents.c.closed_at.is_(None), incidents.c.scope.in_(["findings", "digest"])
        )
        with self._ledger.read() as connection:
            backlogs = {name: backlog(connection, name) for name in DESTINATIONS}
            open_incidents = connection.scalar(still_open)
        pending, age, failed = (
            GaugeMetricFamily(f"turnwatch_outbox_{name}", meaning, labels=["destination"])
            for name, meaning in (
                ("pending", "Messages that wait to be delivered."),
                ("oldest_pending_age_seconds", "How long the oldest of them has waited."),
                ("failed", "Messages that were given up, until `turnwatch alerts retry`."),
            )
        )
        for name, waiting in backlogs.items():
            pending.add_metric([name], waiting.pending)
            age.add_metric([name], max(0, now - (waiting.oldest_queued_at or now)))
            failed.add_metric([name], waiting.failed)
        yield from (pending, age, failed)
        yield GaugeMetricFamily("turnwatch_open_incidents", "Open incidents.", open_incidents)
