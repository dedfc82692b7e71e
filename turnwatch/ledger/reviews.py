"""Reviewers' decisions."""

from __future__ import annotations

from collections.abc import Iterator

from prometheus_client.metrics_core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection, func, select

from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.statements import upsert
from turnwatch.ledger.tables.observations import findings
from turnwatch.ledger.tables.review import reviews
from turnwatch.model.observations import Finding


def save_review(
    connection: Connection, finding: Finding, decision: str, reviewer: str, note: str, now: float
) -> None:
    place = {"finding_id": finding.id, "conversation_id": finding.conversation_id}
    upsert(
        connection,
        reviews,
        [place | {"decision": decision, "reviewer": reviewer, "recorded_at": now, "body": note}],
    )


def precision_by_severity(connection: Connection) -> dict[str, dict[str, float]]:
    severity = (
        select(findings.c.severity).where(findings.c.id == reviews.c.finding_id).scalar_subquery()
    )
    decided = select(severity.label("severity"), reviews.c.decision).subquery()
    counts: dict[str, dict[str, float]] = {}
    for name, decision, count in connection.execute(
        select(decided.c.severity, decided.c.decision, func.count()).group_by(*decided.c)
    ):
        if name:
            counts.setdefault(name, {"confirmed": 0, "dismissed": 0})[decision] = count
    return {
        name: n | {"precision": n["confirmed"] / sum(n.values())}
        for name, n in sorted(counts.items())
    }


class ReviewCollector(Collector):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def collect(self) -> Iterator[GaugeMetricFamily]:
        decided = GaugeMetricFamily(
            "turnwatch_reviewed_findings",
            "Findings with a review.",
            labels=["severity", "decision"],
        )
        precision = GaugeMetricFamily(
            "turnwatch_reviewed_precision",
            "Confirmed findings over reviewed ones.",
            labels=["severity"],
        )
        with self._ledger.read() as connection:
            for severity, counts in precision_by_severity(connection).items():
                precision.add_metric([severity], counts.pop("precision"))
                for decision, count in counts.items():
                    decided.add_metric([severity, decision], count)
        yield from (decided, precision)
