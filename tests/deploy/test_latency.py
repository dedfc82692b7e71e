"""The latency measure and its alert, in a real Prometheus, from claims of known ages."""

import time

import pytest

from monitoring.measures import LATENCY, recorded
from tests.support.ports import wait_until
from tests.support.programs import ROOT
from tests.support.shipping import shipment, shipping_policy

ALERT = 'ALERTS{alertname="TurnwatchVerificationSlow"}'


def confirm(served, orders, age):
    """Each order is claimed `age` seconds before its outcome comes."""
    served.send(*(shipment(str(order), timestamp=time.time() - age) for order in orders))
    outcome = {"action": "ship", "state": {"status": "shipped"}}
    served.http.post("/v1/outcomes", json=[outcome | {"entity": order} for order in orders])


def test_only_claims_over_the_limit_alert(serve, prometheus):
    served = serve(policy=shipping_policy(window="1d", latency_limit="45m"))
    confirm(served, range(1000, 1096), age=1900)
    confirm(served, range(2000, 2004), age=4000)
    server = prometheus(served.url, rule_files=[ROOT / "deploy/prometheus/rules.yml"])

    # The 95th claim of 100 is the 95th of the 96 between 30 and 60 minutes.
    estimate = pytest.approx(1800 + 1800 * 95 / 96)
    for by in ("", "action"):
        wait_until(lambda by=by: [v for _, v in server.query(recorded(LATENCY, by))] == [estimate])
    # The second sample shows that the alert has been evaluated with the first.
    wait_until(lambda: server.query(f"count_over_time({recorded(LATENCY)}[1h]) > 1"))
    assert server.query(ALERT) == []

    confirm(served, range(3000, 3002), age=4000)
    [(labels, _)] = wait_until(lambda: server.query(ALERT))
    assert (labels["action"], served.metric("turnwatch_slow_verifications_total")) == ("ship", 6)
