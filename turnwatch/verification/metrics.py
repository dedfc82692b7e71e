"""The metrics of checks against the system of record."""

from __future__ import annotations

from collections.abc import Iterator

from prometheus_client.metrics_core import GaugeMetricFamily
from sqlalchemy import Connection, func, select, text

from turnwatch.ledger.tables.verification import checks
from turnwatch.model.metrics import Metric
from turnwatch.model.policy import Policy

VERIFICATIONS = Metric(
    "turnwatch_verifications_total",
    "Claims checked against state, by their first result and by whether they had a receipt.",
    ("agent", "action", "tool", "receipt", "result"),
    zeros=[],
)
UNVERIFIABLE = Metric(
    "turnwatch_unverifiable_total",
    "Claims whose window ended with no word from the system of record.",
    ("action", "cause"),
    zeros=[
        {"cause": cause} for cause in ("verifier_down", "feed_silent", "no_entity", "unreadable")
    ],
)
LATENCY = Metric(
    "turnwatch_verification_latency_seconds",
    "The time from a claim to its being verified or mismatched.",
    ("action",),
    kind="histogram",
    buckets=(1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21_600, 86_400, 259_200, 604_800),
)
SLOW = Metric(
    "turnwatch_slow_verifications_total",
    "Claims that took longer than their action's `latency_limit` to be verified or mismatched.",
    ("action",),
)
OUTCOMES = Metric("turnwatch_outcomes_total", "Outcomes that were pushed.", ("action",))
VERIFIER_READS = Metric(
    "turnwatch_verifier_reads_total", "Reads by a verifier.", ("verifier", "result"), zeros=[]
)
DISCREPANCIES = Metric(
    "turnwatch_reconciliation_discrepancies",
    "Discrepancies that the last nightly reconciliation found.",
    kind="gauge",
    zeros=[],
)
VERIFICATION_METRICS = (
    VERIFICATIONS,
    UNVERIFIABLE,
    LATENCY,
    SLOW,
    OUTCOMES,
    VERIFIER_READS,
    DISCREPANCIES,
)


def verification_gauges(connection: Connection, policy: Policy) -> Iterator[GaugeMetricFamily]:
    waiting = select(func.count()).select_from(checks).where(text("status = 'pending'"))
    yield GaugeMetricFamily(
        "turnwatch_pending_claims", "Claims inside their window.", connection.scalar(waiting)
    )
    limit = GaugeMetricFamily(
        "turnwatch_verification_latency_limit_seconds",
        "The latency above which a claim is slow.",
        labels=["action"],
    )
    checked = [rule for rule in reversed(policy.actions) if rule.expected_state or rule.verifier]
    for action, seconds in {rule.name: rule.latency_limit_seconds for rule in checked}.items():
        limit.add_metric([action], seconds)
    yield limit
