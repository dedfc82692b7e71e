import pytest

from tests.support.ledgers import NOW, make_claim, totals
from tests.support.shipping import shipping_policy
from turnwatch.model.observations import Evidence
from turnwatch.model.outcomes import Outcome
from turnwatch.model.policy import Policy
from turnwatch.pipeline.recorder import Recorder


@pytest.mark.parametrize(
    ("rule", "limit"),
    [
        ({"window": "1h", "latency_limit": "10m"}, 600),
        ({"window": "30s"}, 120),
        ({"window": "15m"}, 960),
    ],
    ids=["its own", "two minutes", "the window and its last read"],
)
def test_a_claim_is_slow_only_past_its_limit(ledger, rule, limit):
    recorder = Recorder(ledger, lambda: Policy(**shipping_policy(**rule)))
    for order, latency, slow in (("1", limit, 0), ("2", limit + 1, 1)):
        claim = {"action": "ship", "verdict": "backed", "values": {"order_id": order}}
        recorder.record([make_claim(f"c-{order}", evidence=Evidence(), **claim)], NOW)
        shipped = Outcome(action="ship", entity=order, state={"status": "shipped"}, timestamp=NOW)
        recorder.record_outcomes([shipped], NOW + latency)
        assert totals(ledger)["slow_verifications"] == slow
