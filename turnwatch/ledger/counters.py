"""Metrics that live in the ledger, so that they commit with their rows and survive a restart."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, select

from turnwatch.ledger.statements import upsert
from turnwatch.ledger.tables.service import counters
from turnwatch.model.metrics import LabelCaps, Metric

Sample = tuple[str, dict[str, str], float]


class Tally:
    """What one transaction adds. Label values are given in the order of `Metric.labels`."""

    def __init__(self) -> None:
        self.sums: dict[tuple[Metric, str, tuple[str, ...]], float] = defaultdict(float)

    def add(self, metric: Metric, *labels: str, amount: float = 1) -> None:
        self.sums[metric, "", labels] += amount

    def set(self, gauge: Metric, *labels: str, value: float) -> None:
        self.sums[gauge, "", labels] = value

    def observe(self, histogram: Metric, *labels: str, value: float) -> None:
        for bound in (*histogram.buckets, float("inf")):
            self.sums[histogram, "_bucket", (*labels, bucket_label(bound))] += value <= bound
        self.sums[histogram, "_count", labels] += 1
        self.sums[histogram, "_sum", labels] += value


def bucket_label(bound: float) -> str:
    return str(float(bound)).replace("inf", "+Inf")


class Counters:
    def __init__(self, *, enabled: bool) -> None:
        self._enabled = enabled
        self._caps: LabelCaps | None = None

    def add(self, connection: Connection, metric: Metric, *labels: str, amount: float = 1) -> None:
        tally = Tally()
        tally.add(metric, *labels, amount=amount)
        self.save(connection, tally)

    def save(self, connection: Connection, tally: Tally) -> None:
        if not self._enabled or not tally.sums:
            return
        caps = self._caps = self._caps or _stored_caps(connection)
        sums: list[dict[str, Any]] = []
        gauges: list[dict[str, Any]] = []
        for (metric, suffix, values), value in tally.sums.items():
            names = (*metric.labels, "le") if suffix == "_bucket" else metric.labels
            labels = {name: caps.admit(name, v) for name, v in zip(names, values, strict=True)}
            row = {
                "name": metric.name + suffix,
                "labels": json.dumps(labels),
                "value": float(value),
            }
            (gauges if metric.kind == "gauge" else sums).append(row)
        upsert(connection, counters, sums, add=["value"])
        upsert(connection, counters, gauges)


def read_samples(connection: Connection) -> list[Sample]:
    rows = connection.execute(select(counters))
    return [(name, json.loads(labels), value) for name, labels, value in rows]


def _stored_caps(connection: Connection) -> LabelCaps:
    caps = LabelCaps()
    for _, labels, _ in read_samples(connection):
        for label, value in labels.items():
            caps.admit(label, value)
    return caps
