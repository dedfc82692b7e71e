import json
import time
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.ledgers import make_claim
from tests.support.shipping import shipping_policy
from tests.support.workers import run_command
from turnwatch.ledger.ledger import Ledger
from turnwatch.model.observations import Evidence
from turnwatch.model.policy import Policy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.verifying import Verifying
from turnwatch.verification import patience, verifiers
from turnwatch.verification.reconciliation import Reconciliation, reconcile


class Shop:
    """A ledger of claims whose windows have ended, and the orders that they are about."""

    def __init__(self, ledger, orders):
        self.ledger, self.orders = ledger, orders
        rules = shipping_policy(orders.verifiers["http"], failed_state={"status": "cancelled"})
        self.policy = Policy(**rules)
        self.recorder = Recorder(ledger, lambda: self.policy)

    def claim(self, statuses):
        claims = []
        for order, status in enumerate(statuses):
            self.orders.set(str(order), status)
            about = {"action": "ship", "verdict": "backed", "values": {"order_id": str(order)}}
            when = time.time() - 60
            claims.append(make_claim(f"c-{order}", timestamp=when, evidence=Evidence(), **about))
        self.recorder.record(claims, time.time())

    def settle(self):
        with closing(Verifying(self.recorder, None, print)) as verifying:
            verifying.poll()

    def reconcile(self, between_steps=lambda: None):
        report = Reconciliation(0, time.time())
        with closing(verifiers.Verifiers()) as asked:
            for _ in reconcile(self.ledger, self.policy, asked, report):
                between_steps()
        return report


@pytest.fixture
def shop(tmp_path, orders):
    with Ledger.open(Settings(data_dir=tmp_path)) as ledger:
        yield Shop(ledger, orders)


def kinds(report):
    return Counter(found.kind for found in report.discrepancies)


@pytest.mark.parametrize(("status", "bad"), [(500, 4), (503, 4), (500, 100)])
def test_orders_that_cannot_be_read_hide_no_other(shop, orders, status, bad):
    shop.claim(["shipped"] * 180 + ["accepted"] * 20)
    orders.errors = {str(order): status for order in range(bad)}
    assert kinds(shop.reconcile()) == {"unverifiable": bad, "mismatched": 20}
    assert len(orders.paths) == 200


def test_a_short_outage_is_waited_out(shop, orders):
    shop.claim(["shipped"] * 60 + ["accepted"] * 10)
    orders.down = True
    assert kinds(shop.reconcile(lambda: setattr(orders, "down", False))) == {"mismatched": 10}


def test_a_verifier_that_stays_down_rests_and_is_given_up(shop, orders, monkeypatch):
    now = time.monotonic()
    clock = SimpleNamespace(time=time.time, monotonic=lambda: now + len(slept) * 0.05)
    clock.sleep = (slept := []).append
    for module in (verifiers, patience):
        monkeypatch.setattr(module, "time", clock)
    shop.claim(["shipped"] * 200)
    orders.down = True
    assert kinds(shop.reconcile()) == {"unverifiable": 200}
    assert sum(slept) == pytest.approx(20, abs=1)
    assert len(orders.paths) < 50


def test_a_failed_state_after_verification_is_a_drift_that_pages_nobody(shop, orders):
    shop.claim(["shipped"])
    shop.settle()
    orders.set("0", "cancelled")
    report = shop.reconcile()
    assert (kinds(report), report.changed) == ({"drifted": 1}, [])


@pytest.mark.parametrize("policy", [None, shipping_policy()], ids=["no policy", "no verifier"])
def test_the_stored_cause_stands_when_nothing_is_read(shop, orders, tmp_path, policy):
    shop.claim(["shipped"])
    orders.down = True
    shop.settle()
    (path := tmp_path / "policy.yaml").write_text(json.dumps(policy))
    settings = {"data_dir": tmp_path} | ({"policy": path} if policy else {})
    run = run_command(settings, "reconcile", "--output", "json")
    [found] = json.loads(run.stdout)["discrepancies"]
    assert (found["kind"], found["cause"]) == ("unverifiable", "verifier_down")
    assert ("give --policy" in run.stderr) == (policy is None)


def test_a_verifiers_unset_variable_is_an_error(shop, tmp_path):
    policy = shipping_policy({"sql": {"url": "${UNSET_ORDERS_URL}", "query": "SELECT 1"}})
    (path := tmp_path / "policy.yaml").write_text(json.dumps(policy))
    run = run_command({"data_dir": tmp_path}, "reconcile", "--policy", path)
    assert (run.returncode, "UNSET_ORDERS_URL" in run.stderr) == (2, True)
