"""The metrics of one `serve` process, which a standby exports too."""

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector


class HealthMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        def counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(f"turnwatch_{name}", description, labels, registry=registry)

        def gauge(name: str, description: str, *labels: str) -> Gauge:
            return Gauge(f"turnwatch_{name}", description, labels, registry=registry)

        ProcessCollector(registry=registry)
        self.accepted = counter("accepted_records_total", "Records accepted over HTTP.")
        self.rejected = counter("rejected_records_total", "Records that could not be read.")
        self.deferred = counter("deferred_requests_total", "Requests answered with 503.")
        self.duty_failures = counter("duty_failures_total", "Failed rounds of a duty.", "duty")
        self.duty_up = gauge("duty_up", "0 once a duty has failed or hung for a minute.", "duty")
        self.active = gauge("active", "1 while this process holds the lease.")
        self.ledger_up = gauge("ledger_up", "Whether the ledger took the last write.")
        self.policy_valid = gauge("policy_valid", "0 while the policy file is invalid.")
        self.lag = gauge("lag_seconds", "How long the oldest event has waited to be recorded.")
